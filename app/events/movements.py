"""Saccade and blink detection on a stream of pupil samples, by thresholds with hysteresis."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from .sample import PupilSample

# Distance from the eyeball's center of rotation to the iris plane, in iris radii. It converts pixels to degrees.
ROTATION_RADIUS = 1.85
SACCADE_ONSET_DEG_S = 50.0
MIN_SACCADE_PEAK_DEG_S = 100.0
MIN_SACCADE_AMPLITUDE_DEG = 3.0
BLINK_ONSET_PROBABILITY = 0.5
BLINK_OFFSET_PROBABILITY = 0.3
MIN_BLINK_DURATION_S = 0.025
_VELOCITY_SAMPLE_COUNT = 3


class MovementKind(StrEnum):
    SACCADE = "saccade"
    BLINK = "blink"


class EyeMovement(NamedTuple):
    """A saccade or a blink. `amplitude_px` and `peak_velocity_px_s` are NaN for a blink."""

    kind: MovementKind
    start_s: float
    end_s: float
    amplitude_px: float
    peak_velocity_px_s: float


@dataclass(frozen=True)
class _SaccadeCandidate:
    first: PupilSample
    last: PupilSample
    peak_velocity_px_s: float


class MovementDetector:
    """Reports each movement once it has ended. Motion that continues into a blink is not a saccade."""

    def __init__(self) -> None:
        self._recent_samples = deque[PupilSample](maxlen=_VELOCITY_SAMPLE_COUNT)
        self._saccade: _SaccadeCandidate | None = None
        self._blink_interval_s: tuple[float, float] | None = None

    def push_sample(self, sample: PupilSample) -> list[EyeMovement]:
        """Add the next sample, and return the movements that ended before it."""
        if math.isnan(sample.x):
            return self.finish()
        if sample.closed_probability > (
            BLINK_OFFSET_PROBABILITY if self._blink_interval_s else BLINK_ONSET_PROBABILITY
        ):
            start_s = self._blink_interval_s[0] if self._blink_interval_s else sample.time_s
            self._blink_interval_s = start_s, sample.time_s
            self._saccade = None
            self._recent_samples.clear()
            return []
        return self._end_blink() + self._update_saccade(sample)

    def finish(self) -> list[EyeMovement]:
        """Return the movement in progress, if any, and reset the detector."""
        self._recent_samples.clear()
        return self._end_blink() + self._end_saccade()

    def _update_saccade(self, sample: PupilSample) -> list[EyeMovement]:
        self._recent_samples.append(sample)
        if len(self._recent_samples) < _VELOCITY_SAMPLE_COUNT:
            return []
        oldest_sample = self._recent_samples[0]
        velocity_px_s = _compute_distance_px(oldest_sample, sample) / (sample.time_s - oldest_sample.time_s)
        if not _convert_to_degrees(velocity_px_s, sample) > SACCADE_ONSET_DEG_S:
            return self._end_saccade()
        saccade = self._saccade or _SaccadeCandidate(oldest_sample, sample, velocity_px_s)
        self._saccade = replace(saccade, last=sample, peak_velocity_px_s=max(saccade.peak_velocity_px_s, velocity_px_s))
        return []

    def _end_saccade(self) -> list[EyeMovement]:
        saccade, self._saccade = self._saccade, None
        if saccade is None:
            return []
        first_sample, last_sample = saccade.first, saccade.last
        amplitude_px = _compute_distance_px(first_sample, last_sample)
        if (
            _convert_to_degrees(amplitude_px, last_sample) < MIN_SACCADE_AMPLITUDE_DEG
            or _convert_to_degrees(saccade.peak_velocity_px_s, last_sample) < MIN_SACCADE_PEAK_DEG_S
        ):
            return []
        return [
            EyeMovement(
                MovementKind.SACCADE, first_sample.time_s, last_sample.time_s, amplitude_px, saccade.peak_velocity_px_s
            )
        ]

    def _end_blink(self) -> list[EyeMovement]:
        interval_s, self._blink_interval_s = self._blink_interval_s, None
        if interval_s is None or interval_s[1] - interval_s[0] < MIN_BLINK_DURATION_S:
            return []
        return [EyeMovement(MovementKind.BLINK, *interval_s, math.nan, math.nan)]


def detect_movements(samples: Iterable[PupilSample]) -> Iterator[EyeMovement]:
    """Yield the saccades and blinks of `samples` in order of time."""
    detector = MovementDetector()
    for sample in samples:
        yield from detector.push_sample(sample)
    yield from detector.finish()


def _compute_distance_px(start_sample: PupilSample, end_sample: PupilSample) -> float:
    return math.hypot(end_sample.x - start_sample.x, end_sample.y - start_sample.y)


def _convert_to_degrees(length_px: float, sample: PupilSample) -> float:
    return math.degrees(length_px / (ROTATION_RADIUS * sample.iris_radius_px))
