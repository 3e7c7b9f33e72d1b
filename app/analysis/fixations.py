"""Fixation detection for slow, noisy gaze, where a velocity or dispersion threshold would need tuning per recording.

Adjacent segments of samples are merged, the most similar first (Ward's criterion), while the noise explains their
difference. The noise is estimated from the data. A segment that lasts `MIN_FIXATION_S` or longer is a fixation.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, Mask
from ..core.clock import MAX_FRAME_GAP_S

MIN_FIXATION_S = 0.06
MIN_SACCADE_DEG = 0.7
MERGE_THRESHOLD = 12.0  # in noise variances
ONSET_STEP_DEG = 1.0  # after a larger step, a segment's first sample belongs to the saccade
OFFSET_STEP_DEG = 0.4  # after a larger step, its last sample belongs to the next saccade
NOISE_WINDOW_S = 10.0
MAX_NOISE_DEG = 2.0  # per axis; a larger estimate means that most steps are saccades
MAX_STEP_INTERVALS = 1.75  # a longer step, in median frame intervals, skips a frame
_STEP_TERCILE = 1.273  # the lower tercile of step lengths, for unit noise on both axes


@dataclass(frozen=True)
class Fixations:
    """One row per fixation, in order of time."""

    start_s: Array
    end_s: Array
    points: Array  # (m, 2)
    is_continuation: Mask  # it is the remainder of a fixation that began before `start_s`

    @property
    def duration_s(self) -> Array:
        return np.asarray(self.end_s - self.start_s)

    def __len__(self) -> int:
        return len(self.start_s)

    def __getitem__(self, rows: slice | Array) -> Fixations:
        return Fixations(self.start_s[rows], self.end_s[rows], self.points[rows], self.is_continuation[rows])

    def label_samples(self, time_s: Array) -> Array:
        """For each time, the number of the fixation that contains it, from 1; or 0."""
        fixation_numbers = np.searchsorted(self.start_s, time_s, "right")
        return np.where(time_s < np.append(-np.inf, self.end_s)[fixation_numbers], fixation_numbers, 0)

    def select_starting(self, start_s: float, end_s: float) -> Fixations:
        """The fixations that start in this interval."""
        return self[slice(*self.start_s.searchsorted((start_s, end_s)))]

    def split(self, boundaries_s: Array) -> Fixations:
        """Split the fixations at these times. Parts shorter than `MIN_FIXATION_S` are dropped."""
        edges_s = np.unique(np.concatenate([self.start_s, self.end_s, boundaries_s]))
        fixation_numbers = self.label_samples(edges_s[:-1])
        is_kept = (fixation_numbers > 0) & (np.diff(edges_s) >= MIN_FIXATION_S)
        source_fixations, start_s = self[fixation_numbers[is_kept] - 1], edges_s[:-1][is_kept]
        is_continuation = source_fixations.is_continuation | (start_s > source_fixations.start_s)
        return replace(source_fixations, start_s=start_s, end_s=edges_s[1:][is_kept], is_continuation=is_continuation)


def compute_max_step_s(interval_s: float) -> float:
    """The longest step between consecutive frames, for a recording with this median frame interval."""
    return max(MAX_FRAME_GAP_S, MAX_STEP_INTERVALS * interval_s)


def find_fixations(time_s: Array, degrees: Array, points: Array) -> Fixations:
    """`degrees` is (n, 2) unsmoothed gaze, NaN where missing. `points` is the same gaze in the result's units."""
    is_valid, intervals_s = np.isfinite(degrees).all(1), np.diff(time_s)
    interval_s = float(np.median(intervals_s)) if len(intervals_s) else 0.0
    is_connected = is_valid[1:] & is_valid[:-1] & (intervals_s < compute_max_step_s(interval_s))
    if interval_s >= MAX_FRAME_GAP_S:
        # A frame lasts as long as a fixation, so the steps measure saccades instead of noise.
        start_indices, stop_indices = _merge_segments(degrees, is_connected, np.zeros(len(time_s)))
        start_indices, stop_indices = start_indices[is_valid[start_indices]], stop_indices[is_valid[start_indices]]
    elif is_connected.any():
        start_indices, stop_indices = _find_segments(time_s, degrees, is_connected)
    else:
        start_indices = stop_indices = np.empty(0, int)
    # With irregular frames, the median interval can extend past the next frame.
    end_s = np.minimum(time_s[stop_indices - 1] + interval_s, np.append(time_s, np.inf)[stop_indices])
    sums = _accumulate_rows(points)
    centroids = (sums[stop_indices] - sums[start_indices]) / (stop_indices - start_indices)[:, None]
    fixations = Fixations(time_s[start_indices], end_s, centroids, np.zeros(len(start_indices), bool))
    return fixations[fixations.duration_s >= MIN_FIXATION_S]


def _find_segments(time_s: Array, degrees: Array, is_connected: Mask) -> tuple[Array, Array]:
    """The first index and the stop index of each segment of several samples, without the adjacent saccades."""
    steps_deg = np.hypot(*np.diff(degrees, axis=0, prepend=degrees[:1]).T)
    noise_deg = np.minimum(_estimate_noise_deg(time_s, steps_deg, is_connected), MAX_NOISE_DEG)
    start_indices, stop_indices = _merge_segments(degrees, is_connected, noise_deg)
    has_several_samples = stop_indices - start_indices > 1
    start_indices, stop_indices = start_indices[has_several_samples], stop_indices[has_several_samples]
    start_indices = start_indices + ~(steps_deg[start_indices] < ONSET_STEP_DEG)
    stop_indices = stop_indices - (
        (steps_deg[stop_indices - 1] > np.hypot(OFFSET_STEP_DEG, 4 * noise_deg[start_indices]))
        & (stop_indices - start_indices > 1)
    )
    return start_indices, stop_indices


def _estimate_noise_deg(time_s: Array, steps_deg: Array, is_connected: Mask) -> Array:
    """The noise at each sample, from the lower tercile of the steps around it, which lie within fixations."""
    steps_deg, step_times_s = steps_deg[1:][is_connected], time_s[1:][is_connected]
    window_count = int(np.clip(np.ptp(step_times_s) // NOISE_WINDOW_S, 1, len(steps_deg)))
    shape = window_count, len(steps_deg) // window_count
    steps_deg, step_times_s = (values[: np.prod(shape)].reshape(shape) for values in (steps_deg, step_times_s))
    return np.asarray(np.interp(time_s, step_times_s.mean(1), np.quantile(steps_deg, 1 / 3, axis=1) / _STEP_TERCILE))


def _accumulate_rows(values: Array) -> Array:
    """Row i is the sum of the first i rows, without NaN."""
    return np.insert(np.nancumsum(values, axis=0), 0, 0, axis=0)


def _merge_segments(degrees: Array, is_connected: Mask, noise_deg: Array) -> tuple[Array, Array]:
    """Each segment's first index and stop index. An iteration merges every pair whose cost is a local minimum."""
    sums_x, sums_y = _accumulate_rows(degrees).T.copy()
    edges = np.arange(len(degrees) + 1)
    # Without tie breaks, constant gaze would merge only one pair per iteration.
    tie_breaks = 1e-9 * np.random.default_rng(0).random(len(edges))
    while len(edges) > 2:
        sample_counts, inner_edges = np.diff(edges), edges[1:-1]
        squared_distances = sum(np.diff(np.diff(sums[edges]) / sample_counts) ** 2 for sums in (sums_x, sums_y))
        costs = squared_distances / (1 / sample_counts[1:] + 1 / sample_counts[:-1])
        # A longer segment has more candidate split points, so noise reaches a higher cost in it.
        thresholds = (
            np.maximum(MERGE_THRESHOLD, 4 * np.log(sample_counts[1:] + sample_counts[:-1]))
            * noise_deg[inner_edges] ** 2
        )
        is_similar = is_connected[inner_edges - 1] & ((costs < thresholds) | (squared_distances < MIN_SACCADE_DEG**2))
        costs = np.concatenate([[np.inf], np.where(is_similar, costs + tie_breaks[inner_edges], np.inf), [np.inf]])
        is_merged = (costs[1:-1] < costs[:-2]) & (costs[1:-1] <= costs[2:])
        if not is_merged.any():
            break
        edges = edges[np.concatenate([[True], ~is_merged, [True]])]
    return edges[:-1], edges[1:]
