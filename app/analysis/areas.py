"""Hit tests and gaze metrics for areas of interest."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Mask
from ..core.screen import Screen
from ..session.areas import AreaOfInterest, AreaShape
from ..session.schema import Rectangle
from .fixations import Fixations


class AoiMetrics(NamedTuple):
    """Gaze metrics of one area in one trial. The last two are NaN if no fixation on it starts after the onset."""

    dwell_s: float  # the sum of the fixations' durations
    fixation_count: int
    visit_count: int
    first_fixation_s: float  # from the onset
    first_duration_s: float


def to_stimulus_coordinates(points: Array, stimulus_rectangle: Rectangle) -> Array:
    """Convert (..., 2) normalized screen coordinates."""
    return np.asarray((points - stimulus_rectangle[:2]) / stimulus_rectangle[2:])


def to_screen_coordinates(points: Array, stimulus_rectangle: Rectangle) -> Array:
    """Convert (..., 2) stimulus coordinates."""
    return np.asarray(points * stimulus_rectangle[2:] + stimulus_rectangle[:2])


def mask_inside(area: AreaOfInterest, points: Array) -> Mask:
    """Test (n, 2) stimulus coordinates. A point on the edge between two areas is in only one; NaN is in none."""
    x, y = points.T
    if area.shape is AreaShape.POLYGON:
        is_inside = np.zeros(len(points), bool)
        for edge in pairwise((*area.points, area.points[0])):
            # Sorted, so that two polygons compute the same crossing for their common edge.
            (y1, x1), (y2, x2) = sorted(vertex[::-1] for vertex in edge)
            if y1 < y2:
                is_inside ^= (y >= y1) & (y < y2) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
        return is_inside
    (left, right), (top, bottom) = map(sorted, zip(*area.points, strict=True))
    if area.shape is AreaShape.ELLIPSE:
        return np.asarray(
            np.hypot((2 * x - left - right) / (right - left), (2 * y - top - bottom) / (bottom - top)) < 1
        )
    return np.asarray((x >= left) & (x < right) & (y >= top) & (y < bottom))


def measure_aoi(fixations: Fixations, is_inside: Mask, onset_s: float) -> AoiMetrics:
    """`fixations` are one trial's, and `is_inside` marks those whose centroid is in the area."""
    indices = is_inside.nonzero()[0].tolist()
    durations_s = fixations.duration_s
    dwell_s = float(durations_s[is_inside].sum())
    visit_count = sum(index > previous_index + 1 for previous_index, index in pairwise([-2, *indices]))
    first_index = next((index for index in indices if not fixations.is_continuation[index]), None)
    if first_index is None:
        return AoiMetrics(dwell_s, len(indices), visit_count, math.nan, math.nan)
    latency_s = float(fixations.start_s[first_index]) - onset_s
    return AoiMetrics(dwell_s, len(indices), visit_count, latency_s, float(durations_s[first_index]))


def compute_short_side_cm(area: AreaOfInterest, stimulus_rectangle: Rectangle, screen: Screen) -> float:
    """The shorter side of the area's bounding box on the screen."""
    _, _, width, height = area.bounds
    return min(width * stimulus_rectangle[2] * screen.width_mm, height * stimulus_rectangle[3] * screen.height_mm) / 10
