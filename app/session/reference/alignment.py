"""Finds the offset between two trackers' clocks at which their gaze coincides, or raises AlignmentError.

Movements locate the offset to a frame. Smooth pursuit has too few of them, and is aligned by positions instead.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy import stats

from ...core.arrays import Mask
from ...core.errors import FoveateError
from ..trace import Trace
from .correlation import (
    COORDINATE_RANGE,
    MIN_OVERLAP_S,
    MOVEMENT_STEP_S,
    Correlogram,
    correlate_movements,
    correlate_positions,
    count_independent_positions,
)

MAX_LAG_S = 0.5  # between a marker and the frames, which is mostly the camera's latency
MAX_REFERENCE_HOURS = 30
# In standard errors. A search without a hint tries thousands of offsets, so its threshold is higher.
MIN_HINTED_MOVEMENT_SCORE = 4.0
MIN_MOVEMENT_SCORE = 6.0
MIN_POSITION_CORRELATION = 0.75
MIN_POSITION_SIGNIFICANCE = 1.65  # in standard errors (one-sided p = 0.05), given the path's autocorrelation
MAX_SECONDARY_PEAK_RATIO = 0.65  # of the best offset's score
MIN_HALF_CORRELATION = 0.4  # of the positions, in each half of the overlap
POSITION_SEARCH_RADIUS_S = 3.0
MIN_AXIS_SPREAD_RATIO = 0.3  # an axis with less of the other's spread does not locate the offset
MAX_AXIS_DISAGREEMENT_S = 1.5  # on a slow path, a calibration error moves one axis's peak by up to a second
DRIFT_BLOCK_S = 120.0
_MIN_DRIFT_BLOCK_COUNT = 3


class AlignmentError(FoveateError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the alignment is not trustworthy: {cause}")


class Evidence(Enum):
    MOVEMENTS = auto()
    POSITIONS = auto()


@dataclass(frozen=True)
class ClockMapping:
    """Session time is `offset_s + (1 + drift) * reference time`."""

    offset_s: float
    drift: float = 0.0

    def map_trace(self, reference: Trace) -> Trace:
        return Trace(self.offset_s + (1 + self.drift) * reference.time_s, reference.values)


@dataclass(frozen=True)
class Alignment:
    mapping: ClockMapping
    evidence: Evidence
    correlation: float


def align_traces(webcam: Trace, reference: Trace, hint_s: float | None = None) -> Alignment:
    """`hint_s` is the offset by a marker or a shared clock. Positions confirm it, but are too coarse to refine it."""
    movements = _correlate_checked_movements(webcam, reference)
    peak_index = movements.find_peak(hint_s, MAX_LAG_S)
    offset_s = float(movements.offsets_s[peak_index])
    if not _has_movement_match(movements, peak_index, hint_s):
        alignment = _align_positions(webcam, reference, hint_s, float(movements.correlations[peak_index]))
    elif hint_s is not None and abs(offset_s - hint_s) > MAX_LAG_S - 2 * MOVEMENT_STEP_S:
        raise AlignmentError(f"the movements match over {MAX_LAG_S:g} s from the marker's or the clock's offset")
    else:
        if hint_s is None:
            _reject_ambiguous_peak(movements, peak_index, np.abs(movements.offsets_s - offset_s) > 2 * MAX_LAG_S)
        mapping = _fit_clock_drift(webcam, reference, offset_s)
        alignment = Alignment(mapping, Evidence.MOVEMENTS, float(movements.correlations[peak_index]))
    _check_agreement(webcam, alignment.mapping.map_trace(reference))
    return alignment


def verify_offset(webcam: Trace, reference: Trace, offset_s: float) -> Alignment:
    """Use `offset_s` exactly, if the movements or the positions match within `MAX_LAG_S` of it."""
    if not math.isfinite(offset_s):
        raise FoveateError(f"the offset must be a finite number of seconds, not {offset_s}")
    correlogram = _correlate_checked_movements(webcam, reference)
    peak_index = correlogram.find_peak(offset_s, MAX_LAG_S)
    evidence = Evidence.MOVEMENTS
    if not _has_movement_match(correlogram, peak_index, offset_s):
        correlogram = correlate_positions(webcam, reference)
        peak_index = correlogram.find_peak(offset_s, MAX_LAG_S)
        evidence = Evidence.POSITIONS
        if correlogram.correlations[peak_index] < MIN_POSITION_CORRELATION:
            raise AlignmentError(
                f"at the offset {offset_s:g} s, the movements do not match, and the positions correlate by only "
                f"{correlogram.correlations[peak_index]:.2f}"
            )
    _check_agreement(webcam, ClockMapping(float(correlogram.offsets_s[peak_index])).map_trace(reference))
    return Alignment(ClockMapping(offset_s), evidence, float(correlogram.correlations[peak_index]))


def _correlate_checked_movements(webcam: Trace, reference: Trace) -> Correlogram:
    if len(reference.time_s) and (hours := np.ptp(reference.time_s) / 3600) > MAX_REFERENCE_HOURS:
        raise FoveateError(
            f"the reference spans {hours:,.0f} hours, past the limit of {MAX_REFERENCE_HOURS}; remove any stray time"
        )
    return correlate_movements(webcam, reference)


def _has_movement_match(movements: Correlogram, peak_index: int, hint_s: float | None) -> bool:
    if not np.isfinite(movements.scores[peak_index]):
        raise AlignmentError(f"the session and the reference do not both have gaze for {MIN_OVERLAP_S:g} s")
    return bool(movements.scores[peak_index] >= (MIN_MOVEMENT_SCORE if hint_s is None else MIN_HINTED_MOVEMENT_SCORE))


def _align_positions(webcam: Trace, reference: Trace, hint_s: float | None, movement_correlation: float) -> Alignment:
    positions = correlate_positions(webcam, reference)
    peak_index = positions.find_peak(hint_s, POSITION_SEARCH_RADIUS_S)
    offset_s = float(positions.offsets_s[peak_index])
    score = positions.scores[peak_index]
    correlation = float(positions.correlations[peak_index])
    if not np.isfinite(score) or correlation < MIN_POSITION_CORRELATION:
        raise AlignmentError(
            f"the eye movements do not match (correlation {movement_correlation:.2f} at best), "
            f"nor do the positions ({correlation:.2f})"
        )
    if hint_s is not None:
        if abs(offset_s - hint_s) > MAX_LAG_S:
            raise AlignmentError(f"the positions match over {MAX_LAG_S:g} s from the marker's or the clock's offset")
        return Alignment(ClockMapping(hint_s), Evidence.POSITIONS, correlation)
    lobe_indices = np.cumsum(positions.scores < MAX_SECONDARY_PEAK_RATIO * score)
    _reject_ambiguous_peak(positions, peak_index, lobe_indices != lobe_indices[peak_index])
    is_at_edge = not (
        0 < peak_index < len(positions.scores) - 1
        and np.isfinite(positions.scores[peak_index - 1 : peak_index + 2]).all()
    )
    sample_count = count_independent_positions(webcam, ClockMapping(offset_s).map_trace(reference))
    if is_at_edge or score * math.sqrt(max(0.0, sample_count - 3)) < MIN_POSITION_SIGNIFICANCE:
        raise AlignmentError("the gaze path has too few turns to fix the offset; use a shared marker")
    if not _are_axes_synchronous(webcam, reference, offset_s):
        raise AlignmentError("the horizontal and the vertical positions match at different offsets")
    return Alignment(ClockMapping(offset_s), Evidence.POSITIONS, correlation)


def _are_axes_synchronous(webcam: Trace, reference: Trace, offset_s: float) -> bool:
    """Two unrelated smooth paths can correlate by chance, but rarely with the same best offset on both axes."""
    spreads = np.nanstd(reference.values, axis=0)
    for axis_weights in np.eye(2)[spreads > MIN_AXIS_SPREAD_RATIO * spreads.max()]:
        positions = correlate_positions(webcam, Trace(reference.time_s, reference.values * axis_weights))
        peak_index = positions.find_peak(offset_s, POSITION_SEARCH_RADIUS_S)
        if abs(positions.offsets_s[peak_index] - offset_s) > MAX_AXIS_DISAGREEMENT_S:
            return False
    return True


def _reject_ambiguous_peak(correlogram: Correlogram, peak_index: int, is_outside_peak: Mask) -> None:
    secondary_scores = np.where(is_outside_peak, correlogram.scores, -np.inf)
    if secondary_scores.max() > MAX_SECONDARY_PEAK_RATIO * correlogram.scores[peak_index]:
        first_s, second_s = correlogram.offsets_s[[peak_index, int(secondary_scores.argmax())]]
        raise AlignmentError(f"offsets of {first_s:.2f} s and {second_s:.2f} s both fit; use a shared marker")


def _fit_clock_drift(webcam: Trace, reference: Trace, offset_s: float) -> ClockMapping:
    """Two clocks' rates differ by about 50 ppm, which is one frame in ten minutes."""
    block_times_s, block_offsets_s = [], []
    for start_s in np.arange(reference.time_s[0], reference.time_s[-1] - DRIFT_BLOCK_S, DRIFT_BLOCK_S):
        block = correlate_movements(
            webcam.slice_interval(start_s + offset_s, DRIFT_BLOCK_S), reference.slice_interval(start_s, DRIFT_BLOCK_S)
        )
        peak_index = block.find_peak(offset_s, MAX_LAG_S)
        if block.scores[peak_index] >= MIN_HINTED_MOVEMENT_SCORE:
            block_times_s.append(start_s + DRIFT_BLOCK_S / 2)
            block_offsets_s.append(block.offsets_s[peak_index])
    if len(block_times_s) < _MIN_DRIFT_BLOCK_COUNT:
        return ClockMapping(offset_s)
    drift_fit = stats.theilslopes(block_offsets_s, block_times_s, method="joint")
    return ClockMapping(float(drift_fit.intercept), float(drift_fit.slope))


def _check_agreement(webcam: Trace, aligned: Trace) -> None:
    """One large saccade matches any other, so each half of the overlap must correlate by itself."""
    pairs = np.stack([webcam.values, aligned.interpolate(webcam.time_s)])
    pairs = pairs[:, np.isfinite(pairs).all((0, 2))]
    if pairs.shape[1] < 4:
        raise AlignmentError(f"the session and the reference do not both have gaze for {MIN_OVERLAP_S:g} s")
    if np.abs(np.median(pairs[1], axis=0) - 0.5).max() > 1:
        raise AlignmentError("the reference's gaze lies far off the screen; check its units and the screen's pixels")
    for half_pairs in np.array_split(pairs.clip(*COORDINATE_RANGE), 2, axis=1):
        webcam_points, reference_points = half_pairs - half_pairs.mean(1, keepdims=True)
        energy = np.sqrt((webcam_points**2).sum() * (reference_points**2).sum())
        if not (webcam_points * reference_points).sum() > MIN_HALF_CORRELATION * energy:
            raise AlignmentError("the positions agree in only a part of the recording")
