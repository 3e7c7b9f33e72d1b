"""Collects the frames of a timeline of tasks, which pauses while the eyes are not detected."""

from collections.abc import Sequence

from ..core.screen import Screen
from ..gaze.features import Observation
from ..gaze.reason import Reason
from ..targets.tasks import Task
from ..targets.timeline import Timeline
from ..tracking.eye_loss import EyeLossMonitor
from ..tracking.sample import GazeSample
from ..tracking.sinks import FrameResult


class TaskPlayback:
    """Advances with the frames' capture times."""

    def __init__(self, tasks: Sequence[Task], screen: Screen, start_s: float) -> None:
        self.timeline = Timeline(tasks, screen, start_s)
        self.observations: list[Observation] = []
        self.gaze_samples: list[GazeSample] = []
        self.pause_reason: Reason | None = None
        self._eye_loss_monitor = EyeLossMonitor(self.timeline)
        self._time_s = start_s

    @property
    def elapsed_s(self) -> float:
        return self.timeline.get_progress(self._time_s) * self.timeline.duration_s

    @property
    def is_complete(self) -> bool:
        return self._time_s >= self.timeline.end_s

    def add_result(self, result: FrameResult) -> None:
        self._time_s = result.sample.time_s
        self.pause_reason = self._eye_loss_monitor.update(result.sample)
        if not self.pause_reason:
            self.observations.append(result.observation)
            self.gaze_samples.append(result.sample)
