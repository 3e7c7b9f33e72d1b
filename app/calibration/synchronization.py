"""Detects targets that are not synchronized with the frames, as after frames were dropped or removed from a video."""

import numpy as np

from ..core.arrays import Array
from ..core.screen import Screen
from .agreement import GAIN_LIMITS, MIN_TARGET_STD_MM
from .samples import Samples

# The time warp is linear. These are its shifts at the first and the last sample, as fractions of the duration.
CANDIDATE_SHIFTS = np.linspace(-0.3, 0.3, 61)
MAX_START_SHIFT = 0.15
MAX_TOLERATED_SHIFT_S = 0.5
MAX_RESIDUAL_RATIO = 0.7  # a warp that reduces the residual further shows that the labels are wrong
MIN_ROW_COUNT = 30
MAX_ROW_COUNT = 120


def is_out_of_step(samples: Samples, labelled_samples: Samples, screen: Screen) -> bool:
    """Whether the gaze in `samples` matches the targets of `labelled_samples` much better after a time warp."""
    samples = samples.subsample(MAX_ROW_COUNT)
    if len(samples) < MIN_ROW_COUNT or (samples.targets * screen.size_mm).std(0).max() < MIN_TARGET_STD_MM:
        return False
    duration_s = samples.time_s[-1] - samples.time_s[0]
    progress = (samples.time_s - samples.time_s[0]) / duration_s
    start_shifts = CANDIDATE_SHIFTS[np.abs(CANDIDATE_SHIFTS) <= MAX_START_SHIFT]
    start_s, end_s = (grid.reshape(-1, 1) * duration_s for grid in np.meshgrid(start_shifts, CANDIDATE_SHIFTS))
    tolerated_s = np.linspace(-MAX_TOLERATED_SHIFT_S, MAX_TOLERATED_SHIFT_S, 11)[:, None]
    warped_mm = _compute_min_residual_mm(samples, labelled_samples, start_s + (end_s - start_s) * progress, screen)
    unwarped_mm = _compute_min_residual_mm(samples, labelled_samples, tolerated_s, screen)
    estimates = samples.features.estimate
    dispersion_mm = float(np.median(screen.distance_mm(estimates, np.median(estimates, axis=0))))
    return warped_mm < MAX_RESIDUAL_RATIO * min(unwarped_mm, dispersion_mm)


def _compute_min_residual_mm(samples: Samples, labelled_samples: Samples, shifts_s: Array, screen: Screen) -> float:
    """The least median residual of a linear fit of gaze to the targets, over the (warps, n) `shifts_s`."""
    rows = (
        np.interp(samples.time_s + shifts_s, labelled_samples.time_s, np.arange(len(labelled_samples)))
        .round()
        .astype(int)
    )
    targets_mm = labelled_samples.targets[rows] * screen.size_mm
    targets_mm -= targets_mm.mean(1, keepdims=True)
    gaze_mm = samples.features.estimate * screen.size_mm
    gaze_mm = gaze_mm - gaze_mm.mean(0)
    gains = (targets_mm * gaze_mm).sum(1, keepdims=True) / ((targets_mm**2).sum(1, keepdims=True) + 1)
    residuals_mm = gaze_mm - gains.clip(*GAIN_LIMITS) * targets_mm
    residuals_mm -= np.median(residuals_mm, axis=1, keepdims=True)
    return float(np.median(np.linalg.norm(residuals_mm, axis=2), axis=1).min())
