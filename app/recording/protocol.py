"""Protocol blocks. A block controls timing, logs events and yields scenes, which its caller draws.

The block classes and their parameter names are public API.
"""

import math
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Protocol

from ..capture.source import FrameSource
from ..capture.video import VideoFile
from ..core.clock import Clock
from ..core.errors import FoveateError
from ..session.design import FIXATION_CROSS_S, FREE_VIEWING_NAME, FREE_VIEWING_S, MAX_DURATION_S
from ..session.images import check_image, fit_to_screen, list_images, read_image_size
from ..session.schema import EventKind, TaskRole
from ..targets.tasks import Task, resolve_task
from ..targets.timeline import Timeline
from ..tracking.drift import DRIFT_TASK, DriftVerdict, apply_drift_correction, describe_drift_verdict, measure_drift
from ..tracking.sinks import Sink
from .scenes import Desktop, Picture, Scene
from .screen_capture import ScreenRecording, check_screen_capture
from .session_recorder import SessionRecorder

__all__ = ["Block", "Desktop", "DriftCheck", "FreeViewing", "Images", "Picture", "Scene", "Tasks"]

DEFAULT_IMAGE_S = 5.0
DRIFT_CORRECTED = "corrected"
_TIME_TOLERANCE_S = 1e-9  # so that rounding does not add a frame on a simulated clock


class Block(Protocol):
    @property
    def needs_display(self) -> bool:
        """Whether the session is valid only if the scenes are displayed to the participant."""

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        """Each `next` returns the scene for that moment."""


def count_down(clock: Clock, duration_s: float) -> Iterator[float]:
    """Yield the remaining time while it is positive."""
    end_s = clock.now_s() + duration_s
    while (remaining_s := end_s - clock.now_s()) > _TIME_TOLERANCE_S:
        yield remaining_s


def present_tasks(
    recorder: SessionRecorder, timeline: Timeline, role: TaskRole | None = None, sink: Sink | None = None
) -> Iterator[Scene]:
    """Yield `timeline` until it ends, and log its tasks with `role`, or else with each task's own purpose."""
    recorder.follow_timeline(timeline, sink)
    for index, task in enumerate(timeline.tasks):
        while recorder.clock.now_s() < timeline.starts_s[index]:  # a pause changes the timeline's times
            yield timeline
        recorder.log_event(EventKind.TASK, task.title, timeline.starts_s[index], role=role or TaskRole(task.purpose))
        while recorder.clock.now_s() < timeline.ends_s[index]:
            yield timeline
        recorder.log_event(EventKind.BLANK, time_s=timeline.ends_s[index])
    recorder.follow_timeline(None)


def _check_duration(duration_s: float) -> float:
    if not 0 < duration_s <= MAX_DURATION_S:
        raise FoveateError(f"a duration must be above 0 and at most {MAX_DURATION_S} seconds, not {duration_s:g}")
    return duration_s


class FreeViewing:
    """The participant uses the desktop. With `record_screen`, a video of it is stored as the stimulus."""

    needs_display = False

    def __init__(self, seconds: float = FREE_VIEWING_S, record_screen: bool = False, trial: int | None = None) -> None:
        self._duration_s = _check_duration(seconds)
        self._records_screen = record_screen
        self._trial_number = trial
        if record_screen:
            check_screen_capture()

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        onset_s = recorder.clock.now_s()
        file_name = ScreenRecording(recorder, onset_s, self._duration_s).file_name if self._records_screen else None
        recorder.log_event(EventKind.STIMULUS, FREE_VIEWING_NAME, onset_s, file=file_name, trial=self._trial_number)
        for remaining_s in count_down(recorder.clock, self._duration_s):
            yield Desktop(remaining_s, self._records_screen)


class Images:
    """Each image in the directory `folder` for `seconds`, after a fixation cross. The constructor decodes them all."""

    needs_display = True

    def __init__(self, folder: str | PathLike[str], seconds: float = DEFAULT_IMAGE_S) -> None:
        self._duration_s = _check_duration(seconds)
        self._sizes_px = {path: read_image_size(path) for path in list_images(Path(folder))}
        for path in self._sizes_px:
            check_image(path)

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        for path, size_px in self._sizes_px.items():
            screen_rect = fit_to_screen(recorder.tracker.screen, size_px)
            file_name = recorder.copy_image(path)
            yield from (Picture(path, screen_rect, False) for _ in count_down(recorder.clock, FIXATION_CROSS_S))
            recorder.log_event(EventKind.STIMULUS, path.name, file=file_name, screen_rect=screen_rect)
            yield from (Picture(path, screen_rect, True) for _ in count_down(recorder.clock, self._duration_s))
            recorder.log_event(EventKind.BLANK)


class Tasks:
    """Tasks whose targets are stored with the frames. They do not change the calibration."""

    needs_display = True

    def __init__(self, *tasks: Task | str) -> None:
        if not tasks:
            raise FoveateError("Tasks needs at least one task")
        self._tasks = [resolve_task(task) if isinstance(task, str) else task for task in tasks]

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        yield from present_tasks(recorder, Timeline(self._tasks, recorder.tracker.screen, recorder.clock.now_s()))


class DriftCheck:
    """One central target. With `top_up`, a steady and plausible error is removed by drift correction."""

    needs_display = True

    def __init__(self, top_up: bool = False) -> None:
        self._corrects_drift = top_up

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        tracker = recorder.tracker
        timeline = Timeline([DRIFT_TASK], tracker.screen, recorder.clock.now_s())
        yield from present_tasks(recorder, timeline)
        drift = measure_drift(recorder.recent_samples.copy(), timeline.end_s, tracker.screen)
        outcome = describe_drift_verdict(drift.verdict)
        file_name = None
        if self._corrects_drift and drift.verdict is DriftVerdict.DRIFTED:
            frame_px = recorder.writer.header.frame_px
            assert frame_px is not None
            outcome = DRIFT_CORRECTED
            file_name = recorder.switch_profile(apply_drift_correction(tracker, drift, frame_px))
        error_deg = None if math.isnan(drift.error_deg) else round(drift.error_deg, 3)
        recorder.log_event(EventKind.DRIFT_CHECK, outcome, file=file_name, error_deg=error_deg)


def insert_drift_checks(blocks: Sequence[Block], corrects_drift: bool) -> list[Block]:
    """Insert a drift check between each two consecutive blocks."""
    return [item for block in blocks for item in (DriftCheck(corrects_drift), block)][1:]


def check_source_sees_blocks(source: FrameSource, blocks: Sequence[Block]) -> None:
    """Raise FoveateError if `blocks` would store targets or stimuli that the person in the frames never saw."""
    if isinstance(source, VideoFile) and any(block.needs_display for block in blocks):
        raise FoveateError(
            f"{source.path}: the person in a video cannot see tasks or stimuli; use `foveate import` with their log"
        )


def play_blocks(blocks: Sequence[Block], recorder: SessionRecorder) -> Iterator[Scene]:
    for block in blocks:
        yield from block.generate_scenes(recorder)
        recorder.log_event(EventKind.BLANK)
