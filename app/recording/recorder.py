"""The recording API, which `foveate record` also uses."""

import threading
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..calibration.profile import read_profile_header
from ..capture.camera import Camera
from ..capture.selection import select_source
from ..capture.simulated import SimulatedParticipant
from ..capture.source import FrameSource
from ..core.clock import MAX_FRAME_GAP_S
from ..core.errors import FoveateError, describe_error
from ..core.screen import ASSUMED_SCREEN_MM, Screen
from ..session.directory import check_unused_directory
from ..session.images import fit_to_screen, read_image_size
from ..session.schema import FINISHED, STOPPED, EventKind, Rectangle
from ..tracking.live import LivePipeline
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult
from ..tracking.tracker import Tracker
from .options import RecordingOptions
from .protocol import Block, check_source_sees_blocks, play_blocks
from .scenes import Scene
from .session_recorder import RecordingSummary, SessionRecorder

POLL_INTERVAL_S = 0.01


def resolve_screen_size_mm(
    screen_mm: tuple[float, float] | None, profile: str | PathLike[str] | None
) -> tuple[float, float]:
    return screen_mm or (read_profile_header(Path(profile)).setup.screen_mm if profile else ASSUMED_SCREEN_MM)


class _FrameGate:
    """Blocks a pipeline on a simulated clock after each frame, until `advance_frame` is called."""

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._is_blocked = False
        self._is_disabled = False

    def block_pipeline(self) -> None:
        with self._condition:
            self._is_blocked = True
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._is_disabled or not self._is_blocked)

    def advance_frame(self) -> None:
        with self._condition:
            self._condition.wait_for(lambda: self._is_disabled or self._is_blocked)
            self._is_blocked = False
            self._condition.notify_all()
            self._condition.wait_for(lambda: self._is_disabled or self._is_blocked)

    def disable(self) -> None:
        with self._condition:
            self._is_disabled = True
            self._condition.notify_all()


class Recorder:
    """Records a session on background threads, for the duration of a `with` block.

    `source` is a camera's name, a video's path or "demo", and defaults to the default camera. The screen's size is
    `screen_mm`, or else the profile's. Other keywords are the fields of `RecordingOptions`. If the camera or the disk
    fails, the data so far is kept, and the next call or the end of the block raises FoveateError.

    A source on a simulated clock delivers one frame per scene of `scenes` or `run`.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        source: str | PathLike[str] | FrameSource | None = None,
        screen_mm: tuple[float, float] | None = None,
        profile: str | PathLike[str] | None = None,
        model: str | PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        self.path = Path(path)
        self.options = RecordingOptions(**options)
        check_unused_directory(self.path)
        size_mm = resolve_screen_size_mm(screen_mm, profile)
        if source is None or isinstance(source, str | PathLike):
            source = select_source(str(source) if source else None, Screen(*size_mm))
        self.source = source
        self.screen_assumed = not (screen_mm or profile or isinstance(source, SimulatedParticipant))
        self.tracker = Tracker(size_mm, profile, camera=source.camera, model=model)
        self.tracker.state = self.tracker.state.with_camera_position(self.options.camera_mm)
        self.header_fields: dict[str, Any] = {"screen_assumed": self.screen_assumed}
        self.ending = FINISHED  # the name of the end event, unless an exception or a failure ends the recording
        self.summary: RecordingSummary | None = None  # set when the `with` block ends
        self._source_ended = threading.Event()
        self._error_message = ""
        self._frame_gate = None if source.clock.is_realtime else _FrameGate()

    def __enter__(self) -> Self:
        """Return once the first frame has been tracked."""
        self.session_recorder = SessionRecorder(
            self.path, self.tracker, self.source, self.options, **self.header_fields
        )
        self._pipeline = LivePipeline(self.source, lambda: self.tracker, self._handle_end)
        self._pipeline.add_sink(self._add_result, on_error=self._handle_end)
        self._pipeline.add_capture_sink(self.session_recorder.add_captured_frame, on_error=self._handle_end)
        self._pipeline.start()
        try:
            while not self.session_recorder.has_started and self.is_recording():
                self._source_ended.wait(POLL_INTERVAL_S)
        except BaseException:
            self._close(STOPPED)
            raise
        return self

    def __exit__(
        self, error_type: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None:
            self._close(self.ending)
            self.is_recording()
        else:
            self._close(describe_error(error) if isinstance(error, FoveateError) else STOPPED)

    def is_recording(self) -> bool:
        """False once a video source has ended. Raises FoveateError if the camera or the disk has failed."""
        if error_message := self.session_recorder.writer.error_message or self._error_message:
            raise FoveateError(error_message)
        return not self._source_ended.is_set()

    @property
    def latest(self) -> GazeSample | None:
        """The latest sample, timed by `time.perf_counter`; None if frames have stopped arriving."""
        samples = self.session_recorder.recent_samples
        sample = samples[-1] if self.is_recording() and samples else None
        return sample if sample and self.source.clock.now_s() - sample.time_s < MAX_FRAME_GAP_S else None

    def mark(self, text: object, time_s: float | None = None, origin: str = "python") -> None:
        """Add a marker, now or at a time of `time.perf_counter`."""
        self.is_recording()
        self.session_recorder.log_event(EventKind.MARKER, str(text), time_s, origin=origin)

    def stimulus(
        self,
        name: str,
        picture: str | PathLike[str] | None = None,
        place: Rectangle | None = None,
        condition: str | None = None,
    ) -> None:
        """Log the onset of a stimulus. The image `picture` is centered and fits the screen, unless `place` is given."""
        onset_s = self.source.clock.now_s()
        self.is_recording()
        file_name = None
        if picture:
            size_px = read_image_size(Path(picture))
            place = place or fit_to_screen(self.tracker.screen, size_px)
            file_name = self.session_recorder.snapshot_image(Path(picture))
        self.session_recorder.log_event(
            EventKind.STIMULUS, str(name), onset_s, file=file_name, screen_rect=place, condition=condition
        )

    def blank(self) -> None:
        """Log the offset of the stimulus."""
        self.session_recorder.log_event(EventKind.BLANK)

    def scenes(self, blocks: Sequence[Block], paced: bool = False) -> Iterator[Scene]:
        """Run `blocks`, for a caller that draws each scene before taking the next. `paced` sleeps between scenes."""
        check_source_sees_blocks(self.source, blocks)
        for scene in play_blocks(blocks, self.session_recorder):
            if not self.is_recording():
                return
            yield scene
            if self._frame_gate:
                self._frame_gate.advance_frame()
            elif paced:
                self._source_ended.wait(POLL_INTERVAL_S)

    def run(self, *blocks: Block) -> None:
        """Run `blocks` without drawing them: free viewing, or any block for the simulated participant."""
        if isinstance(self.source, Camera) and any(block.needs_display for block in blocks):
            raise FoveateError(
                "run() draws nothing, so the participant would not see the targets; draw scenes() instead"
            )
        for _ in self.scenes(blocks, paced=True):
            pass

    def _add_result(self, result: FrameResult) -> None:
        self.session_recorder.add_result(result)
        if self._frame_gate:
            self._frame_gate.block_pipeline()

    def _handle_end(self, error_message: str) -> None:
        self._error_message = self._error_message or error_message
        self._source_ended.set()
        if self._frame_gate:
            self._frame_gate.disable()

    def _close(self, ending: str) -> None:
        if self._frame_gate:
            self.session_recorder.stop_accepting_frames()
            self._frame_gate.disable()
        self._pipeline.stop()
        self.summary = self.session_recorder.close(self._error_message or ending)
