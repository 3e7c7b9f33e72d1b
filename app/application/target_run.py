"""The common life cycle of calibration and drift correction."""

from collections.abc import Sequence
from enum import Enum, auto

from ..targets.tasks import Task
from ..targets.timeline import get_total_duration_s
from ..tracking.sinks import FrameResult
from .signals import Signal
from .task_playback import TaskPlayback
from .tracking_controller import TrackingController


class RunPhase(Enum):
    READY = auto()  # waits for `start`
    COLLECTING = auto()
    FITTING = auto()
    VALIDATING = auto()
    REVIEWING = auto()  # waits for `accept`, `restart` or `cancel`
    FAILED = auto()  # see `error_message`; `start` tries again
    COMPLETED = auto()
    CANCELLED = auto()


class TargetRun:
    """Shows targets and collects frames. Unless it completes, the tracker returns to its earlier state.

    Create it while `tracking.is_tracking`. It is cancelled when tracking stops.
    """

    def __init__(self, tracking: TrackingController, tasks: Sequence[Task]) -> None:
        self.changed = Signal[()]()  # the phase, the pause, the result or the training progress
        self.finished = Signal[()]()  # once, on entering COMPLETED or CANCELLED
        self.tracking = tracking
        self.tasks = tuple(tasks)  # all that are shown, in order
        self.duration_s = get_total_duration_s(tasks)
        self.phase = RunPhase.READY
        self.playback: TaskPlayback | None = None  # set while targets are shown or paused
        self.error_message = ""
        self._initial_state = tracking.state
        self._completed_s = 0.0
        tracking.frame_tracked.connect(self._collect_frame)
        tracking.stopping.connect(self.cancel)

    @property
    def is_finished(self) -> bool:
        return self.phase in (RunPhase.COMPLETED, RunPhase.CANCELLED)

    @property
    def progress(self) -> float:
        """The fraction of `duration_s` that has been shown."""
        return min(1.0, (self._completed_s + (self.playback.elapsed_s if self.playback else 0)) / self.duration_s)

    @property
    def remaining_s(self) -> float:
        return (1 - self.progress) * self.duration_s

    def start(self) -> None:
        """Has an effect only in READY and FAILED."""
        if self.phase in (RunPhase.READY, RunPhase.FAILED):
            self.error_message = ""
            self._start_tasks()

    def cancel(self, error_message: str = "") -> None:
        if not self.is_finished:
            self.error_message = error_message
            self._discard_progress()
            self._finish(RunPhase.CANCELLED)

    def _start_tasks(self) -> None:
        raise NotImplementedError

    def _process_playback(self, playback: TaskPlayback) -> None:
        raise NotImplementedError

    def _play_tasks(self, phase: RunPhase, tasks: Sequence[Task], completed_s: float = 0.0) -> None:
        self._completed_s = completed_s
        self._set_playback(TaskPlayback(tasks, self.tracking.screen, self.tracking.clock.now_s()))
        self._set_phase(phase)

    def _collect_frame(self, result: FrameResult) -> None:
        if (playback := self.playback) is None:
            return
        previous_pause_reason = playback.pause_reason
        playback.add_result(result)
        if playback.is_complete:
            self._completed_s += playback.elapsed_s
            self._set_playback(None)
            self._process_playback(playback)
        elif playback.pause_reason != previous_pause_reason:
            self.changed.emit()

    def _set_playback(self, playback: TaskPlayback | None) -> None:
        self.playback = playback
        self.tracking.announce_timeline(playback.timeline if playback else None)

    def _set_phase(self, phase: RunPhase) -> None:
        self.phase = phase
        self.changed.emit()

    def _fail(self, error_message: str) -> None:
        self.error_message = error_message
        self._set_phase(RunPhase.FAILED)

    def _discard_progress(self) -> None:
        self._set_playback(None)
        self._completed_s = 0.0
        self.tracking.set_state(self._initial_state)

    def _finish(self, phase: RunPhase) -> None:
        self.tracking.frame_tracked.disconnect(self._collect_frame)
        self.tracking.stopping.disconnect(self.cancel)
        self._set_phase(phase)
        self.finished.emit()
