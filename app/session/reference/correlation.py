"""Cross-correlations of two gaze traces at every clock offset: of their movements, and of their positions."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

from ...core.arrays import Array, Mask
from ..trace import Trace

MOVEMENT_STEP_S = 0.005
MOVEMENT_WINDOW_S = 0.1  # movement is the difference between the means of the windows after and before a time
POSITION_STEP_S = 0.02
POSITION_MEDIAN_S = 0.5  # removes blink artifacts and brief glances
MIN_OVERLAP_S = 3.0
MIN_POSITION_OVERLAP_FRACTION = 0.75  # of the longest overlap; a part of one smooth path often resembles another
COORDINATE_RANGE = (-0.2, 1.2)  # clipping limits the influence of gaze far off the screen
_MIN_DURATION_S = 1.0
_MAX_CORRELATION = 0.98  # bounds Fisher's z
_MIN_ENERGY = 1e-6


@dataclass(frozen=True)
class Correlogram:
    offsets_s: Array  # session time minus reference time
    correlations: Array
    scores: Array  # minus infinity where the overlap is too short

    def find_peak(self, center_s: float | None = None, radius_s: float = 0.0) -> int:
        """The index of the highest score, within `radius_s` of `center_s` if that is given."""
        if center_s is None:
            return int(self.scores.argmax())
        distances_s = np.abs(self.offsets_s - center_s)
        candidate_indices = np.flatnonzero(distances_s <= radius_s)
        return int(
            candidate_indices[self.scores[candidate_indices].argmax()]
            if len(candidate_indices)
            else distances_s.argmin()
        )


_EMPTY = Correlogram(np.zeros(1), np.zeros(1), np.full(1, -np.inf))


def correlate_movements(webcam: Trace, reference: Trace) -> Correlogram:
    """The score is the number of standard errors by which the correlation exceeds zero."""
    if not _are_long_enough(webcam, reference):
        return _EMPTY
    webcam_movement, webcam_mask = _compute_movement(webcam)
    reference_movement, reference_mask = _compute_movement(reference)
    product = sum(_correlate(webcam_movement[:, axis], reference_movement[:, axis]) for axis in range(2))
    webcam_energy = _correlate((webcam_movement**2).sum(1), reference_mask).clip(_MIN_ENERGY)
    reference_energy = _correlate(webcam_mask, (reference_movement**2).sum(1)).clip(_MIN_ENERGY)
    correlations = product / np.sqrt(webcam_energy * reference_energy)
    overlaps_s = _correlate(webcam_mask, reference_mask).clip(0) * MOVEMENT_STEP_S
    scores = _compute_fisher_z(correlations) * np.sqrt(overlaps_s / (2 * MOVEMENT_WINDOW_S))
    scores[overlaps_s < max(MIN_OVERLAP_S, overlaps_s.max() / 4)] = -np.inf
    offsets_s = _list_offsets_s(webcam, reference, len(webcam_mask), len(reference_mask), MOVEMENT_STEP_S)
    return Correlogram(offsets_s, correlations, scores)


def correlate_positions(webcam: Trace, reference: Trace) -> Correlogram:
    """The score is Fisher's z of Pearson's correlation, averaged over the axes by the reference's spread on each."""
    if not _are_long_enough(webcam, reference):
        return _EMPTY
    webcam_points, webcam_mask = _smooth_positions(webcam)
    reference_points, reference_mask = _smooth_positions(reference)
    sample_counts = _correlate(webcam_mask, reference_mask).clip(1)
    weighted_z = np.zeros(len(sample_counts))
    total_weight = np.zeros(len(sample_counts))
    for webcam_axis, reference_axis in zip(webcam_points.T, reference_points.T, strict=True):
        webcam_mean = _correlate(webcam_axis, reference_mask) / sample_counts
        reference_mean = _correlate(webcam_mask, reference_axis) / sample_counts
        webcam_variance = (_correlate(webcam_axis**2, reference_mask) / sample_counts - webcam_mean**2).clip(
            _MIN_ENERGY
        )
        reference_variance = (_correlate(webcam_mask, reference_axis**2) / sample_counts - reference_mean**2).clip(
            _MIN_ENERGY
        )
        covariance = _correlate(webcam_axis, reference_axis) / sample_counts - webcam_mean * reference_mean
        weight = np.sqrt(reference_variance)
        weighted_z += weight * _compute_fisher_z(covariance / np.sqrt(webcam_variance * reference_variance))
        total_weight += weight
    scores = weighted_z / total_weight
    has_overlap = sample_counts >= max(
        MIN_OVERLAP_S / POSITION_STEP_S, MIN_POSITION_OVERLAP_FRACTION * sample_counts.max()
    )
    offsets_s = _list_offsets_s(webcam, reference, len(webcam_mask), len(reference_mask), POSITION_STEP_S)
    return Correlogram(offsets_s, np.tanh(scores), np.where(has_overlap, scores, -np.inf))


def count_independent_positions(webcam: Trace, aligned: Trace) -> float:
    """The effective sample size of the overlap, over both axes, by Bartlett's formula for autocorrelated series."""
    overlap = aligned.slice_interval(webcam.time_s[0], webcam.time_s[-1] - webcam.time_s[0])
    if not _are_long_enough(overlap):
        return 0.0
    points, mask = _smooth_positions(overlap)
    has_webcam_gaze = np.isfinite(webcam.interpolate(overlap.time_s[0] + np.arange(len(mask)) * POSITION_STEP_S)[:, 0])
    points = points[mask & has_webcam_gaze]
    if not len(points):
        return 0.0
    centered = points - points.mean(0)
    spreads = centered.std(0).clip(_MIN_ENERGY)
    autocorrelations = (_correlate(axis, axis) / len(axis) for axis in (centered / spreads).T)
    sample_counts = np.array(
        [len(points) / max(1.0, (autocorrelation**2).sum()) for autocorrelation in autocorrelations]
    )
    weights = spreads / spreads.sum()
    return float(1 / (weights**2 / sample_counts).sum())


def _are_long_enough(*traces: Trace) -> bool:
    has_gaze = all(np.isfinite(trace.values).all(1).any() for trace in traces)
    return has_gaze and all(trace.time_s[-1] - trace.time_s[0] >= _MIN_DURATION_S for trace in traces)


def _correlate(first_signal: Array, second_signal: Array) -> Array:
    return np.asarray(signal.correlate(first_signal.astype(float), second_signal.astype(float), method="fft"))


def _compute_fisher_z(correlations: Array) -> Array:
    """The small linear term keeps the peak where clipping would flatten it."""
    return np.asarray(
        np.arctanh(correlations.clip(-_MAX_CORRELATION, _MAX_CORRELATION)) + 1e-3 * correlations.clip(-1, 1)
    )


def _list_offsets_s(webcam: Trace, reference: Trace, webcam_count: int, reference_count: int, step_s: float) -> Array:
    lags = signal.correlation_lags(webcam_count, reference_count)
    return np.asarray(lags * step_s + webcam.time_s[0] - reference.time_s[0])


def _resample(trace: Trace, step_s: float) -> Array:
    return trace.interpolate(np.arange(trace.time_s[0], trace.time_s[-1], step_s)).clip(*COORDINATE_RANGE)


def _compute_movement(trace: Trace) -> tuple[Array, Mask]:
    """The movement at each step, which is zero where it is unknown, and the mask of the known steps."""
    window_length = round(MOVEMENT_WINDOW_S / MOVEMENT_STEP_S)
    kernel = np.concatenate([-np.ones(window_length), [0], np.ones(window_length)]) / window_length
    movement = ndimage.correlate1d(_resample(trace, MOVEMENT_STEP_S), kernel, axis=0, mode="constant", cval=np.nan)
    is_known = np.isfinite(movement).all(1)
    return np.where(is_known[:, None], movement, 0), is_known


def _smooth_positions(trace: Trace) -> tuple[Array, Mask]:
    """The median-filtered position at each step, which is zero where it is unknown, and the mask of the known steps."""
    points = _resample(trace, POSITION_STEP_S)
    is_known = np.isfinite(points).all(1)
    smoothed = np.zeros_like(points)
    for axis in range(2):
        known_values = points[is_known, axis]
        smoothed[is_known, axis] = ndimage.median_filter(
            known_values, round(POSITION_MEDIAN_S / POSITION_STEP_S) | 1, mode="nearest"
        )
    return smoothed, is_known
