"""Drift check and drift correction: a one-point validation, and the offset that removes its error."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from ..calibration.profile import Profile
from ..core.arrays import Array
from ..core.screen import Screen
from ..core.viewpoint import Viewpoint
from ..targets.tasks import POINT_REACTION_S, PointsTask, TaskPurpose
from .sample import GazeSample

if TYPE_CHECKING:
    from .tracker import Tracker

DRIFT_TASK = PointsTask(
    kind="points", title="Drift check", purpose=TaskPurpose.DRIFT_CHECK, points=((0.5, 0.5),), dwell_s=2
)
MIN_SAMPLE_COUNT = 8
MIN_DRIFT_DEG = 1.0  # a smaller error is within the calibration's own error at one target
MAX_DRIFT_DEG = 10.0  # a larger error more probably means a fixation elsewhere
MAX_DISPERSION_DEG = 3.0
DISPERSION_QUANTILE = 0.7


class DriftVerdict(StrEnum):
    ON_TARGET = "on_target"
    DRIFTED = "drifted"
    NO_GAZE = "no_gaze"
    UNSTEADY = "unsteady"
    TOO_LARGE = "too_large"


_VERDICT_DESCRIPTIONS = {
    DriftVerdict.ON_TARGET: "on target",
    DriftVerdict.DRIFTED: "drifted",
    DriftVerdict.NO_GAZE: "the eyes were not seen",
    DriftVerdict.UNSTEADY: "gaze was not steady",
    DriftVerdict.TOO_LARGE: "gaze was too far off; calibrate again",
}


@dataclass(frozen=True)
class Drift:
    offset: Array  # (2,) gaze minus target, in normalized screen coordinates
    error_deg: float
    verdict: DriftVerdict


def describe_drift_verdict(verdict: DriftVerdict) -> str:
    """The verdict as text. Sessions store it as the name of a drift check event."""
    return _VERDICT_DESCRIPTIONS[verdict]


def measure_drift(samples: Iterable[GazeSample], end_s: float, screen: Screen) -> Drift:
    """Evaluate the samples of a `DRIFT_TASK` that ended at `end_s`."""
    start_s = end_s - DRIFT_TASK.duration_s + POINT_REACTION_S
    fixation_samples = [sample for sample in samples if sample.valid and start_s <= sample.time_s <= end_s]
    if len(fixation_samples) < MIN_SAMPLE_COUNT:
        return Drift(np.full(2, math.nan), math.nan, DriftVerdict.NO_GAZE)
    target = np.array(DRIFT_TASK.points[0])
    points = np.array([(sample.raw_x, sample.raw_y) for sample in fixation_samples])
    median_point = np.median(points, axis=0)
    viewpoint = Viewpoint(screen, float(np.median([sample.head_z_mm for sample in fixation_samples])))
    error_deg = float(viewpoint.compute_angle_deg(median_point, target))
    if np.quantile(viewpoint.compute_angle_deg(points, median_point), DISPERSION_QUANTILE) > MAX_DISPERSION_DEG:
        verdict = DriftVerdict.UNSTEADY
    elif error_deg > MAX_DRIFT_DEG:
        verdict = DriftVerdict.TOO_LARGE
    else:
        verdict = DriftVerdict.DRIFTED if error_deg >= MIN_DRIFT_DEG else DriftVerdict.ON_TARGET
    return Drift(median_point - target, error_deg, verdict)


def apply_drift_correction(tracker: Tracker, drift: Drift, frame_px: tuple[int, int]) -> Profile:
    """A profile that gives the tracker's current gaze minus `drift.offset`. It has no validation result."""
    profile = tracker.export_profile() or Profile(tracker.state.calibrator, tracker.setup, frame_px)
    return replace(profile, calibrator=profile.calibrator.with_offset(-drift.offset), quality=None)
