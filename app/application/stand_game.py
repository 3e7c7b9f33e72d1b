"""The stand's game: a planet is caught by dwelling on it."""

import numpy as np

from ..core.arrays import Array
from ..core.clock import MAX_FRAME_GAP_S
from ..core.screen import Screen
from ..tracking.sample import GazeSample

HIT_RADIUS = 0.2  # a fraction of the screen's shorter side, which allows for a quick calibration's error
DWELL_S = 0.7
PLANET_TIMEOUT_S = 3.5  # a planet in a poorly calibrated region must not block the game
PLANET_BOUNDS = ((0.14, 0.22), (0.86, 0.8))
MIN_SEPARATION_RADII = 2.5  # between consecutive planets, so that one fixation cannot catch both
CANDIDATE_COUNT = 20


class Game:
    def __init__(self, screen: Screen, time_s: float, rng: np.random.Generator) -> None:
        self._screen = screen
        self._rng = rng
        self._time_s = time_s
        self._hit_radius_mm = HIT_RADIUS * screen.size_mm.min()
        self._appeared_at_s = time_s
        self.dwell_progress = 0.0
        self.caught_count = 0
        self.planet_point: Array = np.array([0.5, 0.5])
        self._move_planet()

    def update(self, sample: GazeSample) -> None:
        interval_s = min(sample.time_s - self._time_s, MAX_FRAME_GAP_S)
        self._time_s = sample.time_s
        if sample.valid:
            distance_mm = self._screen.distance_mm(np.array([sample.x, sample.y]), self.planet_point)
            change_s = interval_s if distance_mm < self._hit_radius_mm else -interval_s
            self.dwell_progress = max(0.0, self.dwell_progress + change_s / DWELL_S)
        if self.dwell_progress >= 1:
            self.caught_count += 1
            self._move_planet()
        elif self._time_s - self._appeared_at_s > PLANET_TIMEOUT_S:
            self._move_planet()

    def _move_planet(self) -> None:
        candidates = self._rng.uniform(*PLANET_BOUNDS, (CANDIDATE_COUNT, 2))
        distances_mm = self._screen.distance_mm(candidates, self.planet_point)
        self.planet_point = candidates[np.minimum(distances_mm, MIN_SEPARATION_RADII * self._hit_radius_mm).argmax()]
        self.dwell_progress = 0.0
        self._appeared_at_s = self._time_s
