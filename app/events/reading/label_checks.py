"""Checks the rate and the scale of pupil labels against their recording."""

import numpy as np

from ...core.arrays import Array
from ...core.format_errors import FileFormatError
from .recording import EventRecording
from .sensor import format_size

DEFAULT_LABEL_RATE_HZ = 100
_OTHER_RATES_HZ = (5, 10, 15, 20, 24, 25, 30, 40, 50, 60, 90, 120, 125, 150, 200, 240, 250, 300, 400, 500, 1000)
_COUNT_TOLERANCE = 3  # labels
_DEFAULT_RATE_TOLERANCE = 0.05
_OTHER_RATE_TOLERANCE = 0.01
_LABEL_SCALES_PX = ((1, 1), (80, 60), (160, 120), (240, 180), (320, 240), (346, 260), (640, 480), (1280, 960))
_MIN_SCALE_RATIO = 1.5
_MIN_LABEL_COUNT = 20  # for the scale check
_GRID_SIZE = 16
_MAX_DENSITY_RATIO = 3


def infer_label_rate_hz(recording: EventRecording, label_count: int) -> float:
    """The common rate at which `label_count` labels span the recording's duration."""
    duration_s = recording.measure_duration_s()

    def measure_mismatch(rate_hz: float) -> float:
        return abs(label_count - rate_hz * duration_s)

    if measure_mismatch(DEFAULT_LABEL_RATE_HZ) <= max(_COUNT_TOLERANCE, _DEFAULT_RATE_TOLERANCE * label_count):
        return DEFAULT_LABEL_RATE_HZ
    rate_hz = min(_OTHER_RATES_HZ, key=measure_mismatch)
    if recording.is_truncated or measure_mismatch(rate_hz) > max(_COUNT_TOLERANCE, _OTHER_RATE_TOLERANCE * label_count):
        raise FileFormatError(
            f"has {label_count} labels for the {duration_s:.2f} s of {recording.path.name}, so their rate is unknown; "
            "pass --label-rate HZ, or add a column time_s"
        )
    recording.add_note(
        f"has {label_count} labels for {duration_s:.2f} s, so {rate_hz} Hz is assumed; "
        "if that is wrong, pass --label-rate HZ"
    )
    return rate_hz


def require_sensor_scale(recording: EventRecording, points_px: Array) -> None:
    """Reject `points_px` if most are outside the sensor, or if they overlap the events only after scaling."""
    sensor_px = np.array(recording.sensor_px)
    if ((points_px < 0) | (points_px > sensor_px)).any(axis=1).mean() > 0.5:
        raise FileFormatError(f"has most of its labels outside the sensor of {format_size(recording.sensor_px)}")
    if len(points_px) < _MIN_LABEL_COUNT:
        return
    density = _measure_event_density(recording)

    def measure_density_at_labels(scale_px: tuple[int, int]) -> float:
        normalized = points_px.clip(-1, np.add(scale_px, 1)) / scale_px
        columns, rows = (normalized * _GRID_SIZE).astype(int).clip(0, _GRID_SIZE - 1).T
        return float((density[rows, columns] * ((normalized >= 0) & (normalized <= 1)).all(axis=1)).mean())

    other_scales_px = [
        size for size in _LABEL_SCALES_PX if abs(np.log(size[0] / sensor_px[0])) > np.log(_MIN_SCALE_RATIO)
    ]
    best_scale_px = max(other_scales_px, key=measure_density_at_labels)
    if measure_density_at_labels(best_scale_px) > _MAX_DENSITY_RATIO * measure_density_at_labels(recording.sensor_px):
        raise FileFormatError(
            f"has labels that lie away from the events and fit a scale of {format_size(best_scale_px)}; "
            f"convert them to pixels of the {format_size(recording.sensor_px)} sensor"
        )


def _measure_event_density(recording: EventRecording) -> Array:
    """Active pixels per grid cell, summed over 5x5 cells, since events lie around the pupil rather than on it."""
    events = next(recording.chunks())
    width, height = recording.sensor_px
    y, x = np.divmod(np.unique(events.y.astype(np.int64) * width + events.x), width)  # a hot pixel counts once
    counts = np.histogram2d(y, x, _GRID_SIZE, ((0, height), (0, width)))[0]
    density: Array = np.lib.stride_tricks.sliding_window_view(np.pad(counts, 2, "edge"), (5, 5)).sum(axis=(2, 3))
    return density
