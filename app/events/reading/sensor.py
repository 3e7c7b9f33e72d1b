"""Selects and checks a recording's sensor size."""

from collections.abc import Callable

from ...core.format_errors import FileFormatError
from ..events import Events
from .source import MAX_SIDE_PX, EventSource, SensorSize

# Commercial event sensors, sorted by area.
_KNOWN_SIZES_PX = (
    (128, 128),
    (240, 180),
    (304, 240),
    (320, 240),
    (346, 260),
    (320, 320),
    (640, 480),
    (1280, 720),
    (1280, 800),
    (1280, 960),
)
_SENSOR_HINT = "give the true size with --sensor WxH"


def select_sensor_size(
    source: EventSource, override_px: SensorSize | None, initial_events: Events, add_note: Callable[[str], None]
) -> SensorSize:
    """The first of: `override_px`, the file's size, its format's, the smallest known size that fits the events."""
    if size_px := override_px or source.declared_sensor_px:
        if not all(0 < side <= MAX_SIDE_PX for side in size_px):
            raise FileFormatError(f"cannot have a sensor of {format_size(size_px)}; {_SENSOR_HINT}")
        return size_px
    extent_px = _measure_extent(initial_events)
    default_px = source.default_sensor_px
    smallest_px = next((size for size in _KNOWN_SIZES_PX if _contains_extent(size, extent_px)), extent_px)
    size_px = default_px if default_px and _contains_extent(default_px, extent_px) else smallest_px
    if smallest_px != default_px:
        add_note(
            f"declares no sensor size, and its first events span {format_size(extent_px)}: "
            f"{format_size(size_px)} is assumed; if that is wrong, {_SENSOR_HINT}"
        )
    return size_px


def require_inside_sensor(events: Events, sensor_px: SensorSize) -> None:
    extent_px = _measure_extent(events)
    if not _contains_extent(sensor_px, extent_px):
        raise FileFormatError(
            f"has events that span {format_size(extent_px)}, outside a sensor of {format_size(sensor_px)}; "
            f"{_SENSOR_HINT}"
        )


def format_size(size_px: SensorSize) -> str:
    return f"{size_px[0]}x{size_px[1]}"


def _measure_extent(events: Events) -> SensorSize:
    return int(events.x.max()) + 1, int(events.y.max()) + 1


def _contains_extent(sensor_px: SensorSize, extent_px: SensorSize) -> bool:
    return extent_px[0] <= sensor_px[0] and extent_px[1] <= sensor_px[1]
