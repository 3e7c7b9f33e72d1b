"""Gaze as intervals of time, from which every time fraction, heatmap and time course is computed."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Array, Mask
from ..session.reference.attached import mask_on_screen
from ..session.trace import find_gaps
from .fixations import Fixations, compute_max_step_s

EDGE_MARGIN = 1e-5  # areas exclude their right and bottom edges, so clamped gaze must stay inside the screen's


@dataclass(frozen=True)
class GazeIntervals:
    """Disjoint intervals in order of time. No gaze was tracked between them."""

    start_s: Array
    end_s: Array
    points: Array  # (n, 2) normalized screen coordinates, NaN off the screen

    @property
    def duration_s(self) -> Array:
        return np.asarray(self.end_s - self.start_s)

    def clip(self, start_s: float, end_s: float) -> GazeIntervals:
        rows = slice(self.end_s.searchsorted(start_s, "right"), self.start_s.searchsorted(end_s))
        return GazeIntervals(
            np.maximum(self.start_s[rows], start_s), np.minimum(self.end_s[rows], end_s), self.points[rows]
        )

    def sum_per_bin(self, edges_s: Array, is_counted: Mask | None = None) -> Array:
        """The seconds that the counted intervals cover between each pair of consecutive edges."""
        if not len(self.start_s):
            return np.zeros_like(edges_s[1:], float)
        durations_s = self.duration_s if is_counted is None else self.duration_s * is_counted
        totals_s = np.append(0, durations_s.cumsum()).repeat(2)[1:-1]
        knots_s = np.column_stack([self.start_s, self.end_s]).ravel()
        return np.asarray(np.diff(np.interp(edges_s, knots_s, totals_s)))

    def get_point(self, time_s: float) -> Array:
        """(2,), NaN if gaze is missing or off the screen at that time."""
        index = self.start_s.searchsorted(time_s, "right") - 1
        return np.asarray(self.points[index]) if index >= 0 and time_s < self.end_s[index] else np.full(2, np.nan)


def compute_frame_ends_s(time_s: Array, interval_s: float) -> Array:
    """A frame lasts until the next one, but only for the median interval `interval_s` before a gap."""
    next_s = np.append(time_s[1:], time_s[-1] + interval_s)
    steps_s = next_s - time_s
    is_gap = find_gaps(steps_s) | (steps_s > compute_max_step_s(interval_s))
    return np.where(is_gap, np.minimum(time_s + interval_s, next_s), next_s)


def clamp_fixations(fixations: Fixations, time_s: Array, is_on_screen: Mask) -> Fixations:
    """Clamp an off-screen fixation to the screen if `is_on_screen` is true for at least half of its samples."""
    fixation_numbers = fixations.label_samples(time_s)
    votes = np.bincount(fixation_numbers, np.where(is_on_screen, 1, -1), len(fixations) + 1)[1:]
    is_clamped = (votes >= 0) | mask_on_screen(fixations.points)
    return replace(fixations, points=np.where(is_clamped[:, None], _clamp_points(fixations.points), fixations.points))


def build_gaze_intervals(
    time_s: Array, end_s: Array, is_valid: Mask, gaze: Array, fixations: Fixations
) -> GazeIntervals:
    """A valid frame has its fixation's position or, outside fixations, its row of `gaze` (NaN off the screen)."""
    time_s, end_s, points = time_s[is_valid], end_s[is_valid], _clamp_points(gaze[is_valid])
    fixation_numbers = fixations.label_samples(time_s)
    centroids = np.where(mask_on_screen(fixations.points)[:, None], fixations.points, np.nan)
    points[fixation_numbers > 0] = centroids[fixation_numbers[fixation_numbers > 0] - 1]
    is_first = np.ones(len(time_s), bool)
    is_first[1:] = (
        (fixation_numbers[1:] == 0) | (fixation_numbers[1:] != fixation_numbers[:-1]) | (time_s[1:] > end_s[:-1])
    )
    return GazeIntervals(time_s[is_first], end_s[np.roll(is_first, -1)], points[is_first])


def _clamp_points(points: Array) -> Array:
    return points.clip(EDGE_MARGIN, 1 - EDGE_MARGIN)
