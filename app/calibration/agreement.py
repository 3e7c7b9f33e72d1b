"""Measures of agreement between uncalibrated gaze and the targets. Both are (n, 2) arrays in millimetres."""

import numpy as np

from ..core.arrays import Array, Mask

MIN_WINDOW_CORRELATION = 0.3  # from the paper
CORRELATION_WINDOW_S = 1.5  # from the paper
MIN_WINDOW_ROWS = 5
MIN_WINDOW_GAIN = 0.08  # correlation is scale-invariant, and the estimate of a fixating eye drifts with the head
GAIN_LIMITS = (0.5, 1.6)  # of the uncalibrated estimate with respect to the true gaze point
MIN_OVERALL_CORRELATION = 0.45
MIN_REVERSED_CORRELATION = 0.6
MIN_TARGET_STD_MM = 12.0
WINSORIZING_FACTOR = 1.5  # times the largest target deviation
_SLOPE_PAIR_COUNT = 4000
_CANDIDATE_LINE_COUNT = 100


def compute_residuals_mm(gaze_mm: Array, targets_mm: Array, fit_rows: Mask) -> Array:
    """Gaze minus target, after removing the per-axis gain and offset of a robust fit to `fit_rows`."""
    gaze, targets = gaze_mm[fit_rows], targets_mm[fit_rows]
    slopes, anchor_rows = _sample_pairwise_slopes(gaze, targets)
    median_gain = _compute_median_slopes(slopes).clip(*GAIN_LIMITS)
    lines = [(median_gain, np.median(gaze - median_gain * targets, axis=0))]
    # With nearly 50% outliers the Theil-Sen line lies between the two populations. A least-median line through two
    # samples then fits the inliers much better, and replaces it if it halves the median residual.
    for slope, row in zip(slopes[:_CANDIDATE_LINE_COUNT], anchor_rows, strict=False):
        gain = np.where(np.isnan(slope), median_gain, slope).clip(*GAIN_LIMITS)
        lines.append((gain, gaze[row] - gain * targets[row]))
    costs = np.array([np.median(np.linalg.norm(gaze - gain * targets - offset, axis=1)) for gain, offset in lines])
    costs[0] /= 2
    gain, offset = lines[costs.argmin()]
    residuals_mm: Array = gaze_mm - gain * targets_mm - offset
    return residuals_mm


def mask_correlated_rows(time_s: Array, gaze_mm: Array, targets_mm: Array, runs: list[Array], noise_mm: Array) -> Mask:
    """Correlate gaze and target in a window around each sample (Pfeuffer et al., UIST 2013).

    Only axes on which the target's standard deviation exceeds `noise_mm` are tested.
    """
    is_correlated = np.ones(len(time_s), bool)
    min_std_mm = np.clip(noise_mm, MIN_TARGET_STD_MM, 2 * MIN_TARGET_STD_MM)
    for run in runs:
        starts = np.searchsorted(time_s[run], time_s[run] - CORRELATION_WINDOW_S / 2)
        ends = np.searchsorted(time_s[run], time_s[run] + CORRELATION_WINDOW_S / 2)
        gaze, targets = gaze_mm[run], targets_mm[run]
        target_variance = _compute_window_covariance(targets, targets, starts, ends)
        is_tested = (target_variance > min_std_mm**2) & (ends - starts >= MIN_WINDOW_ROWS)[:, None]
        target_variance = (target_variance * is_tested).sum(1)
        gaze_variance = (_compute_window_covariance(gaze, gaze, starts, ends) * is_tested).sum(1)
        covariance = (_compute_window_covariance(gaze, targets, starts, ends) * is_tested).sum(1)
        min_covariance = np.maximum(
            MIN_WINDOW_CORRELATION * np.sqrt(np.abs(gaze_variance * target_variance)), MIN_WINDOW_GAIN * target_variance
        )
        is_correlated[run] = ~is_tested.any(1) | (covariance > min_covariance)
    return is_correlated


def is_correlated_overall(gaze_mm: Array, targets_mm: Array) -> bool:
    """Test all samples together. This must precede the per-sample rules, which would select chance agreement.

    The axes are pooled, because the vertical gain can be near zero for a small or underexposed face.
    """
    if targets_mm.std(0).max() < MIN_TARGET_STD_MM:
        return True
    if is_axis_reversed(gaze_mm, targets_mm, axis=1):
        return False
    gaze, targets = (points - np.median(points, axis=0) for points in (gaze_mm, targets_mm))
    limit_mm = WINSORIZING_FACTOR * np.abs(targets).max(0)
    gaze = gaze.clip(-limit_mm, limit_mm)
    gaze, targets = (points - points.mean(0) for points in (gaze, targets))
    covariance = (gaze * targets).sum()
    target_variance = (targets**2).sum()
    is_correlated = covariance > MIN_OVERALL_CORRELATION * np.sqrt((gaze**2).sum() * target_variance)
    return bool(is_correlated and covariance > GAIN_LIMITS[0] / 2 * target_variance)


def is_axis_reversed(gaze_mm: Array, targets_mm: Array, axis: int) -> bool:
    """Whether gaze moves against the target on `axis`, as it does on the x axis in mirrored frames."""
    if targets_mm[:, axis].std() < MIN_TARGET_STD_MM or not gaze_mm[:, axis].std():
        return False
    gaze_ranks = gaze_mm[:, axis].argsort().argsort()  # ranks limit the influence of outliers
    return bool(np.corrcoef(gaze_ranks, targets_mm[:, axis])[0, 1] < -MIN_REVERSED_CORRELATION)


def _compute_window_covariance(series_a: Array, series_b: Array, starts: Array, ends: Array) -> Array:
    """(n, 2) the covariance of two (n, 2) series in each window `starts[i]:ends[i]`."""
    sums = np.insert(np.stack([series_a, series_b, series_a * series_b], 1).cumsum(0), 0, 0, 0)
    means = (sums[ends] - sums[starts]) / (ends - starts)[:, None, None]
    return np.asarray(means[:, 2] - means[:, 0] * means[:, 1])


def _sample_pairwise_slopes(gaze: Array, targets: Array) -> tuple[Array, Array]:
    """Slopes between seeded random pairs of rows, NaN where the targets are close; and each pair's first row."""
    first_rows, second_rows = np.random.default_rng(0).integers(len(gaze), size=(2, _SLOPE_PAIR_COUNT))
    target_steps = targets[first_rows] - targets[second_rows]
    target_steps = np.where(np.abs(target_steps) > 4 * MIN_TARGET_STD_MM, target_steps, np.nan)
    return (gaze[first_rows] - gaze[second_rows]) / target_steps, first_rows


def _compute_median_slopes(slopes: Array) -> Array:
    """The Theil-Sen slope of each axis; 1 on an axis with constant targets."""
    return np.array([np.median(finite) if len(finite := axis[np.isfinite(axis)]) else 1.0 for axis in slopes.T])
