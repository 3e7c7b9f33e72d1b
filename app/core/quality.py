"""Data quality metrics for one target, as ETDQualitizer (Niehorster et al.) defines them."""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array, normalize_vectors
from .viewpoint import Viewpoint, compute_ray_angle_deg

BCEA_PROBABILITY = 0.68


class TargetQuality(NamedTuple):
    """Accuracy, precision and data loss at one target. A metric is NaN if there are too few samples for it."""

    x: float
    y: float
    accuracy_deg: float = math.nan  # from the target to the mean gaze direction
    accuracy_cm: float = math.nan
    rms_deg: float = math.nan  # of the steps between consecutive samples
    rms_cm: float = math.nan
    std_deg: float = math.nan
    bcea_deg2: float = math.nan  # the area of the ellipse that contains 68% of the samples
    data_loss: float = 1.0  # the fraction of samples without gaze
    rate_hz: float = 0.0  # of samples with gaze


def measure_target(time_s: Array, gaze: Array, target: Array, viewpoint: Viewpoint) -> TargetQuality:
    """`gaze` is (n, 2) in normalized screen coordinates, NaN where missing."""
    valid_gaze = gaze[np.isfinite(gaze).all(1)]
    if len(valid_gaze) < 2:
        return TargetQuality(target[0], target[1], data_loss=1 - len(valid_gaze) / len(gaze))
    degrees = viewpoint.to_degrees(valid_gaze)
    determinant = max(0, np.linalg.det(np.cov(degrees.T)))
    return TargetQuality(
        x=target[0],
        y=target[1],
        accuracy_deg=float(
            compute_ray_angle_deg(
                normalize_vectors(viewpoint.compute_rays(valid_gaze).mean(0)), viewpoint.compute_rays(target)
            )
        ),
        accuracy_cm=float(viewpoint.screen.distance_mm(valid_gaze.mean(0), target)) / 10,
        rms_deg=compute_rms_step(viewpoint.to_degrees(gaze)),
        rms_cm=compute_rms_step(gaze * viewpoint.screen.size_mm / 10),
        std_deg=math.sqrt(degrees.var(0).sum()),
        bcea_deg2=-2 * math.pi * math.log(1 - BCEA_PROBABILITY) * math.sqrt(determinant),
        data_loss=1 - len(valid_gaze) / len(gaze),
        rate_hz=len(valid_gaze) / (time_s[-1] - time_s[0] + np.median(np.diff(time_s))),
    )


def compute_rms_step(points: Array) -> float:
    """The RMS sample-to-sample distance. Steps to or from a missing sample are excluded."""
    squared_steps = (np.diff(points, axis=0) ** 2).sum(1)
    return math.sqrt(np.nanmean(squared_steps)) if np.isfinite(squared_steps).any() else math.nan
