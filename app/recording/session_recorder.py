"""The pipeline sink that records a session. The window, `foveate record` and `Recorder` all use it."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..calibration.profile import Profile
from ..capture.camera import Camera
from ..capture.simulated import SimulatedParticipant
from ..capture.source import Frame, FrameSource
from ..core import power
from ..core.errors import FoveateError
from ..session.directory import check_unused_directory
from ..session.file_names import PROFILE
from ..session.images import escape_surrogates, read_image_bytes
from ..session.schema import MAX_LINE_BYTES, Event, EventKind
from ..targets.timeline import Timeline
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult, Sink
from .headers import build_header
from .options import RecordingOptions
from .participant_input import ParticipantInput
from .writer import SessionWriter, Target

if TYPE_CHECKING:
    from ..streaming.lsl import LslOutput
    from ..tracking.tracker import Tracker
    from .lsl_inlets import LslInlets

RECENT_SAMPLE_COUNT = 600
MAX_EVENT_TEXT_LENGTH = MAX_LINE_BYTES // 10  # JSON escapes a character with up to six bytes
EVENT_TIME_MARGIN_S = 60.0  # a time further outside the recording is on another clock


@dataclass(frozen=True)
class RecordingSummary:
    path: Path
    frame_count: int  # 0 if no session was stored
    valid_count: int
    dropped_count: int
    notes: tuple[str, ...]  # non-fatal errors
    error_message: str  # why writing failed; empty if it did not

    def format_counts(self) -> str:
        return f"{self.frame_count:,} frames, {self.valid_count:,} with gaze, {self.dropped_count:,} dropped."


class SessionRecorder:
    """Subscribe `add_result` to a pipeline's results, and `add_captured_frame` to its captured frames.

    The constructor and `close` can block for seconds. No other method waits for the disk.
    """

    def __init__(
        self, path: Path, tracker: Tracker, source: FrameSource, options: RecordingOptions, **header_fields: Any
    ) -> None:
        self.path = path
        self.tracker = tracker
        self.source = source
        self.options = options
        self.clock = source.clock
        self.recent_samples: deque[GazeSample] = deque(maxlen=RECENT_SAMPLE_COUNT)
        self.pending_inputs: deque[ParticipantInput] = deque()
        self.has_stimuli = False
        self._timeline: Timeline | None = None
        self._timeline_sink: Sink | None = None
        self._stimulus_names: dict[bytes | Path, str] = {}
        self._profile_count = 1
        self._end_s = 0.0
        self._notes: list[str] = []
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._lsl_output: LslOutput | None = None
        self._lsl_inlets: LslInlets | None = None
        self.resources = ExitStack()  # closed before the session's last writes
        header = build_header(tracker, options, simulated=isinstance(source, SimulatedParticipant), **header_fields)
        check_unused_directory(path)
        if options.lsl_markers or options.lsl_reference:
            from . import lsl_inlets  # LSL uses the network, so it is imported only on request

            self._lsl_inlets = lsl_inlets.LslInlets(options, header, self.clock)
        if options.lsl:
            from ..streaming import lsl

            self._lsl_output = lsl.LslOutput(source.camera, self.clock)
            self.resources.callback(self._lsl_output.close)
        self.writer = SessionWriter(path, header, options.video, self.clock)
        if tracker.profile:
            self.writer.add_profile(PROFILE, tracker.profile)
        if self._lsl_inlets:
            self._lsl_inlets.start(self)
            self.resources.callback(self._lsl_inlets.close)
        if isinstance(source, Camera):
            threading.Thread(target=self._keep_display_awake, daemon=True).start()

    @property
    def has_started(self) -> bool:
        return self.writer.frame_count > 0

    def add_captured_frame(self, frame: Frame) -> None:
        with self._lock:
            if not self._closed.is_set():
                self.writer.add_captured_frame(frame, self._get_target(frame))

    def add_result(self, result: FrameResult) -> None:
        with self._lock:
            if self._closed.is_set():
                return
            if self._lsl_output:
                self._lsl_output.publish(result)
            self.recent_samples.append(result.sample)
            self.writer.add_sample(result.frame, result.sample, self._get_target(result.frame))
            if self._timeline_sink:
                self._timeline_sink(result)

    def log_event(self, kind: EventKind, name: str = "", time_s: float | None = None, **fields: Any) -> None:
        """`time_s` is on `clock`, and defaults to now. `fields` are further fields of `Event`."""
        if self._closed.is_set() or self.writer.error_message:
            raise FoveateError(self.writer.error_message or f"{self.path}: the recording has ended")
        if len(name) > MAX_EVENT_TEXT_LENGTH:
            raise FoveateError(f"a {kind}'s text exceeds the limit of {MAX_EVENT_TEXT_LENGTH:,} characters")
        try:
            time_s = self.clock.now_s() if time_s is None else time_s
            event = Event(time_s=time_s, kind=kind, name=escape_surrogates(name), **fields)
        except ValueError as error:
            raise FoveateError(f"a {kind} needs valid text and finite numbers, not {name[:40]!r}") from error
        if not self.is_plausible_time(event.time_s):
            raise FoveateError(
                f"{kind} {name[:40]!r}: time_s {event.time_s:.3f} is outside the recording; "
                f"it must be a time of time.perf_counter, which is now {self.clock.now_s():.3f}"
            )
        self.has_stimuli |= kind is EventKind.STIMULUS
        self.writer.add_event(event)

    def add_input(self, participant_input: ParticipantInput) -> None:
        """Log a key press or a click as a marker, and append it to `pending_inputs`."""
        text, point = participant_input.marker_text, participant_input.point
        self.log_event(
            EventKind.MARKER, text, participant_input.time_s, origin="mouse" if point else "key", point=point
        )
        self.pending_inputs.append(participant_input)

    def take_input(self, names: Collection[str]) -> ParticipantInput | None:
        """Remove the pending inputs up to the first with one of `names`, and return that."""
        while self.pending_inputs:
            if (participant_input := self.pending_inputs.popleft()).name in names:
                return participant_input
        return None

    def is_plausible_time(self, time_s: float) -> bool:
        now_s = self.clock.now_s()
        start_s = now_s if self.writer.origin_s is None else self.writer.origin_s
        return start_s - EVENT_TIME_MARGIN_S <= time_s <= now_s + EVENT_TIME_MARGIN_S

    def add_note(self, note: str) -> None:
        """Log `note` as a warning for the experimenter. Duplicates are ignored."""
        if note not in self._notes:
            self._notes.append(note)
            self.writer.add_event(Event(time_s=self.clock.now_s(), kind=EventKind.NOTE, name=escape_surrogates(note)))

    def snapshot_image(self, path: Path) -> str:
        """Copy an image that the caller may rewrite or delete afterwards. Returns its file name in the session."""
        content = read_image_bytes(path)
        return self._add_stimulus_file(hashlib.sha256(content).digest(), path.suffix, lambda: content)

    def copy_image(self, path: Path) -> str:
        """Copy an image in the background. Returns its file name in the session."""
        return self._add_stimulus_file(path, path.suffix, lambda: read_image_bytes(path))

    def follow_timeline(self, timeline: Timeline | None, sink: Sink | None = None) -> None:
        """Store the timeline's target with each frame. `sink` receives each result until the next call."""
        with self._lock:
            self._timeline = timeline or self._timeline  # frames in the pipeline still need their targets
            self._timeline_sink = sink
        if timeline and isinstance(self.source, SimulatedParticipant):
            self.source.follow_timeline(timeline)

    def switch_profile(self, profile: Profile) -> str:
        """Track with `profile` from now on. Returns its file name in the session."""
        self._profile_count += 1
        self.tracker.state = self.tracker.state.with_profile(profile)
        name = f"profile-{self._profile_count}.npz"
        self.writer.add_profile(name, profile)
        return name

    def stop_accepting_frames(self) -> None:
        """End the recording now, without waiting for the disk. `close` must follow."""
        with self._lock:
            if not self._closed.is_set():
                self._end_s = self.clock.now_s()
                self._closed.set()

    def close(self, ending: str) -> RecordingSummary:
        self.stop_accepting_frames()
        if self._timeline and isinstance(self.source, SimulatedParticipant):
            self.source.follow_timeline(None)
        self.resources.close()
        writer = self.writer
        if writer.discarded_video_frame_count and not writer.error_message:
            self.add_note(f"The face video lacks {writer.discarded_video_frame_count:,} frames: encoding was too slow.")
        writer.close(escape_surrogates(ending), self._end_s)
        counts = writer.frame_count, writer.valid_count, writer.dropped_count
        return RecordingSummary(self.path, *counts, tuple(self._notes), writer.error_message)

    def _get_target(self, frame: Frame) -> Target | None:
        return self._timeline.get_target(frame.time_s) if self._timeline else None

    def _add_stimulus_file(self, key: bytes | Path, suffix: str, read_content: Callable[[], bytes]) -> str:
        if key not in self._stimulus_names:
            self._stimulus_names[key] = f"{len(self._stimulus_names) + 1:04}{suffix.lower()}"
            self.writer.add_stimulus(self._stimulus_names[key], read_content)
        return self._stimulus_names[key]

    def _keep_display_awake(self) -> None:
        with power.keep_display_awake():
            self._closed.wait()
