"""An adaptive smoothing filter that reduces fixation noise without delaying saccades."""

import math
from collections import deque
from statistics import median_high, median_low
from typing import NamedTuple

from ..core.clock import MAX_FRAME_GAP_S

MAX_WINDOW_S = 0.5
NOISE_WINDOW_S = 2.0
MAX_SKIPPED_DURATION_S = 0.6  # after a longer blink, the earlier samples are discarded
INTERVAL_HALF_WIDTH = 1.6  # in standard errors
MIN_NOISE_MM = 3.0
MIN_STEPS_FOR_NOISE = 3  # with fewer, one saccade would be the median step
_MEDIAN_STEP_PER_SIGMA = 0.954  # the median of |a - b| for two standard normal variables


class _Sample(NamedTuple):
    time_s: float  # excludes the duration of blinks
    weight: float
    x_mm: float
    y_mm: float
    x_step_mm: float  # the distance from the previous sample
    y_step_mm: float


class Smoother:
    """Averages over the longest recent window whose confidence interval intersects those of all shorter windows.

    This is the intersection of confidence intervals rule (Katkovnik, 1999). In a fixation it averages `MAX_WINDOW_S`;
    after a saccade, only the later samples; in pursuit, a window that balances lag and noise. The noise is estimated
    from the steps between samples. It uses Python floats, which are faster than NumPy for so few values.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._samples: deque[_Sample] = deque()  # the newest first
        self._last_frame_s = -math.inf
        self._last_sample_s = -math.inf
        self._skipped_s = 0.0

    def skip_frame(self, time_s: float) -> None:
        """Record a frame of a blink. The samples before a blink then smooth the unreliable ones at its end."""
        if self._is_continuous(time_s):
            self._skipped_s += time_s - self._last_frame_s
            self._last_frame_s = time_s

    def add_sample(self, x_mm: float, y_mm: float, time_s: float, confidence: float = 1.0) -> tuple[float, float]:
        """Add a sample, whose noise is inversely proportional to `confidence`, and return the smoothed point."""
        if not self._is_continuous(time_s):
            self.reset()
        self._last_frame_s = self._last_sample_s = time_s
        time_s -= self._skipped_s
        samples = self._samples
        steps_mm = (abs(x_mm - samples[0].x_mm), abs(y_mm - samples[0].y_mm)) if samples else (0.0, 0.0)
        samples.appendleft(_Sample(time_s, confidence**2, x_mm, y_mm, *steps_mm))
        while time_s - samples[-1].time_s > NOISE_WINDOW_S:
            samples.pop()
        _, weights, _, _, x_steps_mm, y_steps_mm = zip(*samples, strict=True)
        scale = INTERVAL_HALF_WIDTH * math.sqrt(median_high(weights))  # the median sample has the estimated noise
        return self._intersect_intervals(
            scale * _estimate_noise_mm(x_steps_mm[:-1]), scale * _estimate_noise_mm(y_steps_mm[:-1])
        )

    def _intersect_intervals(self, x_margin_mm: float, y_margin_mm: float) -> tuple[float, float]:
        """The margins are the half-widths of the confidence interval for a total weight of 1."""
        start_s = self._samples[0].time_s - MAX_WINDOW_S
        total_weight = x_sum = y_sum = 0.0
        left = top = -math.inf
        right = bottom = math.inf
        smoothed_mm = math.nan, math.nan
        for time_s, weight, x_mm, y_mm, _, _ in self._samples:
            total_weight += weight
            x_sum += weight * x_mm
            y_sum += weight * y_mm
            x_mean, y_mean = x_sum / total_weight, y_sum / total_weight
            scale = total_weight**-0.5
            left, right = max(left, x_mean - scale * x_margin_mm), min(right, x_mean + scale * x_margin_mm)
            top, bottom = max(top, y_mean - scale * y_margin_mm), min(bottom, y_mean + scale * y_margin_mm)
            if time_s < start_s or left > right or top > bottom:
                break
            # The window may include samples from before a saccade; the shorter windows bound their effect.
            smoothed_mm = min(max(x_mean, left), right), min(max(y_mean, top), bottom)
        return smoothed_mm

    def _is_continuous(self, time_s: float) -> bool:
        return (
            0 < time_s - self._last_frame_s < MAX_FRAME_GAP_S and time_s - self._last_sample_s < MAX_SKIPPED_DURATION_S
        )


def _estimate_noise_mm(steps_mm: tuple[float, ...]) -> float:
    if len(steps_mm) < MIN_STEPS_FOR_NOISE:
        return MIN_NOISE_MM
    return max(MIN_NOISE_MM, median_low(steps_mm) / _MEDIAN_STEP_PER_SIGMA)
