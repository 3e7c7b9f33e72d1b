"""A time series, such as a reference tracker's gaze, with interpolation that does not bridge gaps."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.arrays import Array, Mask

MAX_INTERVAL_RATIO = 1.75  # an interval above this multiple of the local median contains a missing sample
MIN_GAP_S = 0.035  # shorter intervals alternate irregularly in streams that interleave two eye cameras
_MEDIAN_RADIUS = 3
_TIME_TOLERANCE_S = 1e-6


def find_gaps(intervals_s: Array) -> Mask:
    """Mask the intervals that are gaps. The median is local, since a camera halves its frame rate in dim light."""
    windows = sliding_window_view(np.pad(intervals_s, _MEDIAN_RADIUS, "reflect"), 2 * _MEDIAN_RADIUS + 1)
    is_gap = intervals_s > MIN_GAP_S
    is_gap[is_gap] = intervals_s[is_gap] > MAX_INTERVAL_RATIO * np.median(windows[is_gap], axis=1)
    return is_gap


@dataclass(frozen=True)
class Trace:
    time_s: Array  # (n,) ascending
    values: Array  # (n, k), NaN where missing

    def interpolate(self, time_s: Array) -> Array:
        """Linear interpolation. The result is NaN next to a missing sample, in a gap, and outside the trace."""
        if len(self.time_s) < 2:
            return np.full((len(time_s), self.values.shape[1]), np.nan)
        intervals_s = np.diff(self.time_s)
        indices = (np.searchsorted(self.time_s, time_s, "right") - 1).clip(0, len(intervals_s) - 1)
        elapsed_s = time_s - self.time_s[indices]
        interval_s = np.maximum(intervals_s[indices], _TIME_TOLERANCE_S)
        previous_values = self.values[indices]
        next_values = self.values[indices + 1]
        values: Array = previous_values + (elapsed_s / interval_s)[:, None] * (next_values - previous_values)
        values[(elapsed_s < 0) | (elapsed_s > interval_s) | find_gaps(intervals_s)[indices]] = np.nan
        for samples, distance_s in ((previous_values, elapsed_s), (next_values, interval_s - elapsed_s)):
            is_exact = np.abs(distance_s) < _TIME_TOLERANCE_S
            values[is_exact] = samples[is_exact]
        return values

    def slice_interval(self, start_s: float, duration_s: float) -> Trace:
        rows = slice(*np.searchsorted(self.time_s, (start_s, start_s + duration_s)))
        return Trace(self.time_s[rows], self.values[rows])
