"""Online fixation detection by a dispersion threshold (I-DT; Salvucci and Goldberg, 2000)."""

import math
from dataclasses import dataclass

from ..core.clock import MAX_FRAME_GAP_S
from ..core.screen import Screen
from ..tracking.sample import GazeSample

MAX_RADIUS_DEG = 1.5
MIN_DURATION_S = 0.09


@dataclass(frozen=True)
class Fixation:
    number: int  # from 1
    x: float
    y: float
    start_s: float
    duration_s: float


class FixationDetector:
    """Unlike `analysis.fixations`, it uses no later sample, and so reports a fixation while it lasts."""

    def __init__(self) -> None:
        self.fixation_count = 0
        self._sample_count = 0
        self._is_counted = False
        self._x = self._y = self._start_s = self._last_s = math.nan

    def update(self, sample: GazeSample, screen: Screen) -> Fixation | None:
        """The fixation that `sample` belongs to, once that has lasted `MIN_DURATION_S`."""
        if not sample.on_screen:
            self._last_s = math.nan
            return None
        distance_mm = math.hypot((sample.x - self._x) * screen.width_mm, (sample.y - self._y) * screen.height_mm)
        is_near = distance_mm <= math.radians(MAX_RADIUS_DEG) * sample.head_z_mm
        if not (is_near and 0 < sample.time_s - self._last_s < MAX_FRAME_GAP_S):
            self._x, self._y = sample.x, sample.y
            self._start_s = sample.time_s
            self._sample_count = 0
            self._is_counted = False
        self._sample_count += 1
        self._x += (sample.x - self._x) / self._sample_count
        self._y += (sample.y - self._y) / self._sample_count
        self._last_s = sample.time_s
        duration_s = sample.time_s - self._start_s
        if duration_s < MIN_DURATION_S:
            return None
        if not self._is_counted:
            self._is_counted = True
            self.fixation_count += 1
        return Fixation(self.fixation_count, self._x, self._y, self._start_s, duration_s)
