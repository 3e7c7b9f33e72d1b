"""Validation: accuracy and precision on targets that were not used for the calibration."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from ..core.arrays import Array
from ..core.quality import measure_target
from ..core.screen import Screen
from ..core.viewpoint import Viewpoint
from .calibrator import Calibrator
from .samples import CalibrationError, Samples

MIN_SAMPLES_PER_TARGET = 3
MIN_MEASURED_FRACTION = 0.7  # of the targets


class Quality(BaseModel):
    """Data quality of unsmoothed gaze, averaged over targets. Profiles and sessions store these field names as keys."""

    model_config = ConfigDict(frozen=True)
    accuracy_deg: float  # from the target to the mean gaze, at the estimated viewing distance
    accuracy_cm: float
    precision_deg: float  # root mean square of the sample-to-sample distance
    precision_cm: float
    worst_deg: float
    data_loss: float  # the fraction of frames without gaze


@dataclass(frozen=True)
class TargetResult:
    target: Array
    gaze: Array  # (n, 2)
    error_deg: float


@dataclass(frozen=True)
class Validation:
    quality: Quality
    targets: list[TargetResult]


def measure_accuracy(samples: Samples, calibrator: Calibrator | None, screen: Screen) -> Validation:
    """Evaluate every settled frame that has gaze, without outlier removal. None means no calibration."""
    calibrator = calibrator or Calibrator.from_camera_position(screen, samples.features.has_per_eye_estimates)
    targets = np.unique(np.vstack([samples.targets, samples.missed_targets]), axis=0)
    viewpoint = Viewpoint(screen, float(np.median(samples.features.position_mm[:, 2])))
    results = []
    metrics = []
    for target in targets:
        target_samples = samples[samples.settled & (samples.targets == target).all(1)]
        if target_samples.has_gaze.sum() < MIN_SAMPLES_PER_TARGET:
            continue
        gaze = calibrator.predict(target_samples.features)
        target_quality = measure_target(
            target_samples.time_s, np.where(target_samples.has_gaze[:, None], gaze, np.nan), target, viewpoint
        )
        metrics.append(
            [target_quality.accuracy_deg, target_quality.accuracy_cm, target_quality.rms_deg, target_quality.rms_cm]
        )
        results.append(TargetResult(target, gaze[target_samples.has_gaze], target_quality.accuracy_deg))
    if len(results) < MIN_MEASURED_FRACTION * len(targets):
        raise CalibrationError(
            f"the eyes were seen at {len(results)} of {len(targets)} targets for the {MIN_SAMPLES_PER_TARGET} frames "
            "that each needs. Stay in view with your eyes open, or show each target for more frames"
        )
    accuracy_deg, accuracy_cm, precision_deg, precision_cm = np.nanmean(metrics, axis=0)
    frame_count = samples.settled.sum() + len(samples.missed_targets)
    quality = Quality(
        accuracy_deg=accuracy_deg,
        accuracy_cm=accuracy_cm,
        precision_deg=precision_deg,
        precision_cm=precision_cm,
        worst_deg=max(result.error_deg for result in results),
        data_loss=1 - (samples.settled & samples.has_gaze).sum() / frame_count,
    )
    return Validation(quality, results)
