"""Estimates the lag between the target and the recorded gaze: camera latency plus pursuit latency."""

from dataclasses import replace

import numpy as np

from ..core.screen import Screen
from .samples import Samples

CANDIDATE_LAGS_S = np.arange(0, 0.41, 0.02)
VELOCITY_WINDOW_S = 0.5
MIN_RELATIVE_IMPROVEMENT = 0.01  # a lag that reduces the residual by less is not significant


def estimate_lag_s(samples: Samples, screen: Screen) -> float:
    """The lag at which the gaze velocity best matches the target velocity.

    Velocities are compared because, on a closed path, a lag in position is indistinguishable from a rotation.
    """
    is_usable = samples.settled & samples.mask_visible_eyes()
    pairs = []
    for run in samples.split_continuous_runs(screen):
        rows = run[is_usable[run]]
        window_ends = np.searchsorted(samples.time_s[rows], samples.time_s[rows] + VELOCITY_WINDOW_S)
        is_complete = window_ends < len(rows)
        pairs.append(np.column_stack([rows[is_complete], rows[window_ends[is_complete]]]))
    starts, ends = np.concatenate(pairs).T
    if not np.any(samples.targets[starts] != samples.targets[ends]):
        return 0.0
    gaze_steps_mm = (samples.features.estimate[ends] - samples.features.estimate[starts]) * screen.size_mm
    residuals_mm = []
    for lag_s in CANDIDATE_LAGS_S:
        targets = delay_targets(samples, lag_s, screen).targets
        target_steps_mm = (targets[ends] - targets[starts]) * screen.size_mm
        gain = (gaze_steps_mm * target_steps_mm).sum(0) / ((target_steps_mm**2).sum(0) + 1)
        residuals_mm.append(np.linalg.norm(gaze_steps_mm - gain * target_steps_mm, axis=1).mean())
    is_significant = min(residuals_mm) < (1 - MIN_RELATIVE_IMPROVEMENT) * residuals_mm[0]
    return float(CANDIDATE_LAGS_S[np.argmin(residuals_mm)]) if is_significant else 0.0


def delay_targets(samples: Samples, lag_s: float, screen: Screen) -> Samples:
    """Label each frame with the target's position `lag_s` earlier, without interpolating across a target step."""
    targets = samples.targets.copy()
    for run in samples.split_continuous_runs(screen):
        for axis in (0, 1):
            targets[run, axis] = np.interp(samples.time_s[run] - lag_s, samples.time_s[run], targets[run, axis])
    return replace(samples, targets=targets)
