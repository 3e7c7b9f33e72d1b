"""Divides a session into calibration sets and a test set that is disjoint from them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..analysis.targets import find_target_rows
from ..calibration.sample_filter import filter_samples
from ..calibration.samples import CalibrationError, Samples
from ..core.arrays import Array, Mask
from ..core.progress import ProgressCallback
from ..core.screen import Screen
from ..gaze.extractor import FeatureExtractor
from ..gaze.features import Observation
from ..session.footage import collect_task_samples, observe_rows
from ..session.reader import Session
from ..session.reference.attached import interpolate_reference, mask_on_screen
from ..session.schema import TaskRole
from ..targets.tasks import PointsTask, load_built_in_task

POINT_COUNTS = (3, 5, 9, 13)
SAMPLE_COUNTS = (10, 30, 100, 300, 1000)
SAMPLES_PER_POINT = 30
MIN_SAMPLES_PER_POINT = 3
MAX_POINT_DISTANCE = 0.08  # in screen widths and heights
MAX_FRAME_COUNT = 5000
BLOCK_FRAME_COUNT = 30
ALL_TASKS = "All tasks"


class Sweep(StrEnum):
    POINTS = "points"
    SAMPLES = "samples"
    TASK = "task"


class Condition(NamedTuple):
    """One table row, such as 9 points."""

    sweep: Sweep
    level: str


@dataclass(frozen=True)
class Split:
    calibration_sets: dict[Condition, Samples | None]  # None where the session lacks the points or the samples
    test_set: Samples


def split_session(session: Session, extractor: FeatureExtractor, screen: Screen, report: ProgressCallback) -> Split:
    """Raises CalibrationError.

    The calibration pool is the calibration tasks, or else the first half of the reference gaze. The test set is the
    rest of the reference gaze, or else the accuracy and drift checks.
    """
    spans = session.get_task_spans(TaskRole.CALIBRATION)
    labels = interpolate_reference(session)
    is_labelled = mask_on_screen(labels)
    is_pool = session.mask_span_rows(spans) if spans else is_labelled & (is_labelled.cumsum() <= is_labelled.sum() / 2)
    if not (is_labelled & ~is_pool).any():
        labels = np.full_like(labels, np.nan)
        for target, rows in find_target_rows(session):
            labels[rows] = target
    is_test = mask_on_screen(labels) & ~is_pool
    if not is_pool.any() or not is_test.any():
        raise CalibrationError("needs a reference tracker, or calibration tasks and an accuracy check")
    is_test = _subsample_blocks(is_test)
    observations = observe_rows(
        session, extractor, is_test | (is_pool if spans else _subsample_blocks(is_pool)), report
    )
    pool_observations = {row: observation for row, observation in observations.items() if is_pool[row]}
    if spans:
        pool = filter_samples(collect_task_samples(session, pool_observations), screen).get_usable_samples()
    else:
        pool = _label_observations(pool_observations, labels)
    test_set = _label_observations(
        {row: observation for row, observation in observations.items() if is_test[row]}, labels
    )
    test_set = replace(test_set, is_mirrored=pool.is_mirrored).unmirror()
    return Split(_build_calibration_sets(session, pool.unmirror()), test_set)


def _build_calibration_sets(session: Session, pool: Samples) -> dict[Condition, Samples | None]:
    calibration_sets = {Condition(Sweep.POINTS, str(count)): select_near_points(pool, count) for count in POINT_COUNTS}
    for count in SAMPLE_COUNTS:
        calibration_sets[Condition(Sweep.SAMPLES, str(count))] = pool.subsample(count) if len(pool) >= count else None
    spans = session.get_task_spans(TaskRole.CALIBRATION)
    task_names = dict.fromkeys(span.event.name for span in spans)
    for name in task_names:
        task_times_s = session.time_s[session.mask_span_rows([span for span in spans if span.event.name == name])]
        is_in_task = np.isin(pool.time_s, task_times_s)
        calibration_sets[Condition(Sweep.TASK, name)] = pool[is_in_task] if is_in_task.any() else None
    if len(task_names) > 1:
        calibration_sets[Condition(Sweep.TASK, ALL_TASKS)] = pool
    return calibration_sets


def select_near_points(samples: Samples, point_count: int) -> Samples | None:
    """The samples nearest to the first `point_count` standard points; None if a point has too few samples."""
    task = load_built_in_task("thirteen-points")
    assert isinstance(task, PointsTask)
    selected_indices = []
    for distances in np.linalg.norm(samples.targets - np.array(task.points[:point_count])[:, None], axis=2):
        nearest_indices = distances.argsort(kind="stable")[:SAMPLES_PER_POINT]
        selected_indices.append(nearest_indices[distances[nearest_indices] <= MAX_POINT_DISTANCE])
    if min(map(len, selected_indices)) < MIN_SAMPLES_PER_POINT:
        return None
    return samples[np.unique(np.concatenate(selected_indices))]


def _subsample_blocks(rows: Mask) -> Mask:
    """About `MAX_FRAME_COUNT` rows at most, in consecutive blocks, which blink detection needs."""
    stride = -(-rows.sum() // MAX_FRAME_COUNT)
    return np.asarray(rows & (np.arange(len(rows)) // BLOCK_FRAME_COUNT % stride == 0))


def _label_observations(observations: dict[int, Observation], labels: Array) -> Samples:
    samples = Samples.from_observations(list(observations.values()), labels[list(observations)])
    if not samples.has_gaze.any():
        raise CalibrationError("no labelled frame has gaze")
    return samples[samples.has_gaze]
