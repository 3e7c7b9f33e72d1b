"""A sequence of tasks on a clock, which can be paused and resumed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from .tasks import Task

LEAD_IN_S = 2.5  # before each task, the target is stationary at its start while the instruction is shown
RESUME_DELAY_S = 1.5  # after `resume`, the target is stationary so that gaze can reach it
REWIND_S = 2.0  # `resume` repeats this much of the interrupted task


class TimelinePosition(NamedTuple):
    task_index: int
    task_time_s: float  # negative during the lead-in
    point: Array


class _Segment(NamedTuple):
    """An interval of uninterrupted playback. All times but `elapsed_s` are on the clock."""

    visible_s: float
    start_s: float
    stop_s: float
    elapsed_s: float  # the playback position at `start_s`


def get_total_duration_s(tasks: Sequence[Task]) -> float:
    """The duration of a timeline of `tasks`, with lead-ins and without pauses."""
    return sum(task.duration_s + LEAD_IN_S for task in tasks)


class Timeline:
    """Maps clock times, past ones included, to targets. One thread may pause and resume it while others read it."""

    def __init__(self, tasks: Sequence[Task], screen: Screen, start_s: float) -> None:
        self.tasks = tasks
        self.screen = screen
        durations_s = np.array([task.duration_s for task in tasks])
        self._elapsed_ends_s = (durations_s + LEAD_IN_S).cumsum()
        self._elapsed_starts_s = self._elapsed_ends_s - durations_s
        self.duration_s = float(self._elapsed_ends_s[-1])
        self._segments: tuple[_Segment, ...] = (_Segment(-math.inf, start_s, math.inf, 0.0),)

    @property
    def is_paused(self) -> bool:
        return self._segments[-1].stop_s < math.inf

    @property
    def starts_s(self) -> Array:
        """The clock time at which each task first starts; infinite if it waits for `resume`."""
        return self._to_clock_times(self._elapsed_starts_s)

    @property
    def ends_s(self) -> Array:
        """The clock time at which each task ends; infinite if it waits for `resume`."""
        return self._to_clock_times(self._elapsed_ends_s)

    @property
    def end_s(self) -> float:
        return float(self.ends_s[-1])

    def pause(self, time_s: float) -> None:
        """Stop the target at `time_s`. This has no effect if the timeline is paused or has ended."""
        *previous_segments, last_segment = self._segments
        if not self.is_paused and time_s < self.end_s:
            self._segments = (*previous_segments, last_segment._replace(stop_s=max(time_s, last_segment.start_s)))

    def resume(self, time_s: float) -> None:
        """Continue after `RESUME_DELAY_S`, from `REWIND_S` before the pause but within the same task."""
        if self.is_paused:
            task_index, task_time_s, _ = self.get_position(time_s)
            elapsed_s = self._elapsed_starts_s[task_index] + min(task_time_s, max(0, task_time_s - REWIND_S))
            self._segments = (*self._segments, _Segment(time_s, time_s + RESUME_DELAY_S, math.inf, float(elapsed_s)))

    def is_running(self, time_s: float) -> bool:
        """False before the start, during a pause and its resume delay, and after the end."""
        segment = self._find_segment(time_s)
        return segment.start_s <= time_s < segment.stop_s and self._get_elapsed_s(time_s) < self.duration_s

    def get_progress(self, time_s: float) -> float:
        """The fraction of `duration_s` that has been played."""
        return min(self._get_elapsed_s(time_s) / self.duration_s, 1.0)

    def get_position(self, time_s: float) -> TimelinePosition:
        elapsed_s = self._get_elapsed_s(time_s)
        task_index = min(int(self._elapsed_ends_s.searchsorted(elapsed_s, "right")), len(self.tasks) - 1)
        task_time_s = elapsed_s - float(self._elapsed_starts_s[task_index])
        point = self.tasks[task_index].get_position(np.array(task_time_s), self.screen)
        return TimelinePosition(task_index, task_time_s, point)

    def get_target(self, time_s: float) -> tuple[float, float, bool] | None:
        """The target's x and y, and whether its reaction time has passed. None while no task is running."""
        task_index, task_time_s, (x, y) = self.get_position(time_s)
        if task_time_s < 0 or not self.is_running(time_s):
            return None
        return x, y, bool(self.tasks[task_index].mask_settled(np.array(task_time_s)))

    def _find_segment(self, time_s: float) -> _Segment:
        return next(segment for segment in reversed(self._segments) if segment.visible_s <= time_s)

    def _get_elapsed_s(self, time_s: float) -> float:
        segment = self._find_segment(time_s)
        return segment.elapsed_s + max(0, min(time_s, segment.stop_s) - segment.start_s)

    def _to_clock_times(self, elapsed_s: Array) -> Array:
        times_s = np.full(len(elapsed_s), math.inf)
        for segment in reversed(self._segments):
            candidates_s = segment.start_s + (elapsed_s - segment.elapsed_s)
            is_within = (candidates_s >= segment.start_s) & (candidates_s <= segment.stop_s)
            times_s[is_within] = candidates_s[is_within]
        return times_s
