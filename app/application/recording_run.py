"""One recording in the window, from the ready prompt to the saved session."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from ..core.errors import FoveateError, describe_error
from ..recording.options import RecordingOptions
from ..recording.participant_input import ParticipantInput
from ..recording.protocol import Block, play_blocks
from ..recording.scenes import Scene
from ..recording.session_recorder import RecordingSummary, SessionRecorder
from ..session.schema import FINISHED, STOPPED, EventKind
from ..targets.timeline import Timeline
from ..tracking.sinks import CaptureSubscription, FrameResult, Subscription
from .dispatch import BackgroundTask
from .signals import Signal
from .tracking_controller import TrackingController


@dataclass(frozen=True)
class RecordingPlan:
    path: Path
    blocks: Sequence[Block]
    options: RecordingOptions
    keeps_profile: bool  # start with the tracker's current profile, instead of none
    header_fields: Mapping[str, Any] = field(default_factory=dict)


class RecordingPhase(Enum):
    READY = auto()
    OPENING = auto()
    RECORDING = auto()
    SAVING = auto()
    ENDED = auto()


class RecordingRun:
    """Restores the tracker's state when it ends, so that no participant data persists into the next recording.

    On a real-time clock the view calls `advance_protocol` from a timer. Each tracked frame calls it too.
    """

    def __init__(self, tracking: TrackingController, plan: RecordingPlan) -> None:
        self.changed = Signal[()]()  # `phase` or `scene`
        self.tracking = tracking
        self.plan = plan
        self.phase = RecordingPhase.READY
        self.scene: Scene | None = None
        self.recorder: SessionRecorder | None = None
        self.summary: RecordingSummary | None = None
        self.ending = STOPPED
        self.is_scene_loaded: Callable[[], bool] = lambda: True  # the protocol waits while this is false
        self._scenes: Iterator[Scene] = iter(())
        self._subscriptions: list[Subscription | CaptureSubscription] = []
        self._is_stopped = False
        self._saved_state = tracking.state.with_profile(tracking.tracker.export_profile())
        tracking.stopping.connect(self.stop)

    @property
    def error_message(self) -> str:
        """Empty if the recording finished, or was stopped on request."""
        return (self.summary and self.summary.error_message) or (
            "" if self.ending in (FINISHED, STOPPED) else self.ending
        )

    def start(self) -> None:
        if self.phase is not RecordingPhase.READY:
            return
        tracking, plan = self.tracking, self.plan
        tracking.reset_participant(self._saved_state.profile if plan.keeps_profile else None)
        tracking.set_state(tracking.state.with_camera_position(plan.options.camera_mm))
        tracker, source = tracking.tracker, tracking.source
        assert source is not None

        def open_recorder(task: BackgroundTask) -> None:
            recorder = SessionRecorder(plan.path, tracker, source, plan.options, **plan.header_fields)
            if task.cancelled.is_set():
                recorder.close(STOPPED)
            else:
                tracking.dispatcher.post(lambda: self._begin_recording(recorder))

        self._opening_task = BackgroundTask(tracking.dispatcher, open_recorder, self.stop)
        self._set_phase(RecordingPhase.OPENING)

    def advance_protocol(self, _: FrameResult | None = None) -> None:
        recorder = self.recorder
        if recorder is None or self._is_stopped:
            return
        try:
            if recorder.writer.error_message:
                raise FoveateError(recorder.writer.error_message)
            if not (recorder.has_started and self.is_scene_loaded()):
                return
            self._set_scene(next(self._scenes, None))
        except Exception as error:  # an exception in a timer's callback would leave the stage on the screen
            self.stop(describe_error(error))
            return
        if self.scene is None:
            self._end_recording(FINISHED)
        else:
            self.changed.emit()

    def add_input(self, participant_input: ParticipantInput) -> None:
        if self.recorder:
            with suppress(FoveateError):  # `advance_protocol` reports a write error
                self.recorder.add_input(participant_input)

    def add_marker(self, text: str, time_s: float | None, origin: str) -> None:
        if self.recorder:
            with suppress(FoveateError):
                self.recorder.log_event(EventKind.MARKER, text, time_s, origin=origin)

    def stop(self, error_message: str = "") -> None:
        """End early. The data so far is kept."""
        self._end_recording(error_message or STOPPED)

    def _begin_recording(self, recorder: SessionRecorder) -> None:
        if self._is_stopped:
            BackgroundTask(self.tracking.dispatcher, lambda _: recorder.close(STOPPED), lambda _: None)
            return
        self.recorder = recorder
        self._scenes = play_blocks(self.plan.blocks, recorder)
        pipeline = self.tracking.pipeline
        self._subscriptions = [
            pipeline.add_sink(recorder.add_result, on_error=self._post_error),
            pipeline.add_capture_sink(recorder.add_captured_frame, on_error=self._post_error),
        ]
        self.tracking.frame_tracked.connect(self.advance_protocol)
        self.tracking.marker_received.connect(self.add_marker)
        self._set_phase(RecordingPhase.RECORDING)

    def _post_error(self, error_message: str) -> None:
        self.tracking.dispatcher.post(lambda: self.stop(error_message))

    def _end_recording(self, ending: str) -> None:
        if self._is_stopped:
            return
        self._is_stopped = True
        self.ending = ending
        self._set_scene(None)
        tracking, recorder = self.tracking, self.recorder
        tracking.stopping.disconnect(self.stop)
        tracking.frame_tracked.disconnect(self.advance_protocol)
        tracking.marker_received.disconnect(self.add_marker)
        if self.phase is RecordingPhase.OPENING:
            self._opening_task.cancel()
        if recorder:
            recorder.stop_accepting_frames()
        if self.phase is not RecordingPhase.READY:
            tracking.reset_participant()
            tracking.set_state(self._saved_state)
        if recorder is None:
            self._set_phase(RecordingPhase.ENDED)
            return

        def close_recorder(task: BackgroundTask) -> None:
            for subscription in self._subscriptions:
                subscription.close()
            task.post(self._store_summary, recorder.close(ending))

        self._set_phase(RecordingPhase.SAVING)
        BackgroundTask(tracking.dispatcher, close_recorder, self._store_saving_error)

    def _store_summary(self, summary: RecordingSummary) -> None:
        self.summary = summary
        self._set_phase(RecordingPhase.ENDED)

    def _store_saving_error(self, error_message: str) -> None:
        self.ending = error_message
        self._set_phase(RecordingPhase.ENDED)

    def _set_scene(self, scene: Scene | None) -> None:
        if scene is not self.scene and Timeline in (type(scene), type(self.scene)):
            self.tracking.announce_timeline(scene if isinstance(scene, Timeline) else None)
        self.scene = scene

    def _set_phase(self, phase: RecordingPhase) -> None:
        self.phase = phase
        self.changed.emit()
