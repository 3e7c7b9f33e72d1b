"""The pupil tracker's output record."""

from typing import NamedTuple


class PupilSample(NamedTuple):
    """The pupil estimate for one 10 ms step. Without an eye, the fields that describe the eye are NaN."""

    time_s: float  # since the first event
    x: float  # sensor pixels
    y: float
    spread_px: float  # predicted magnitude of the position error
    closed_probability: float
    window_ms: int  # length of the window that produced the estimate
    events: int  # event count of this 10 ms step
    window_start_s: float  # that window contains the events in (window_start_s, window_end_s]
    window_end_s: float
    eye_probability: float
    iris_radius_px: float
