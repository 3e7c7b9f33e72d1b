"""Reads the data exports of Tobii Pro Lab and Tobii Studio."""

import math
import re
import unicodedata
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...core.arrays import Array, Mask
from ...core.errors import FoveateError
from ...core.format_errors import FileFormatError, TruncatedFileError
from ...core.number_parsing import has_ambiguous_separator, is_missing, parse_number
from ...core.table_reading import TableReader, open_table, wrap_row_errors
from ..trace import Trace

MAX_FILE_BYTES = 5_000_000_000  # an hour at 300 Hz, with every column, takes 0.7 GB
MAX_DURATION_S = 6 * 3600
_STRAY_GAP_S = 60  # at most `_MAX_STRAY_ROWS` samples that are this far from all others have invalid timestamps
_MAX_STRAY_ROWS = 8
_MAX_INTERVAL_MS = 200  # every eye tracker samples faster, so a longer median interval is in microseconds
_MAX_LISTED_NAMES = 20
_MAX_MAGNITUDE = 1e19  # of any number; nanoseconds since 1970 are smaller
_INVALID_EYE_CODE = 2  # Studio's validity codes run from 0 to 4; from 2, the eye was not identified
_VALID_EYE = re.compile(r"[01]|valid", re.IGNORECASE)
_PLACEHOLDERS_PX = ((0, 0), (-1, -1))
_TICKS_PER_S = {"s": 1.0, "ms": 1e3, "ns": 1e9}
_MICROSECONDS = re.compile(r"(u|[^a-z]{1,2}|\u00ee\W+)s")  # another encoding corrupts the micro sign
_UNIT_SUFFIX = re.compile(r"[\[(]([^\[(]*)[\])]$")
_RESOLUTION = re.compile(r"(\d{1,5})\s*x\s*(\d{1,5})", re.IGNORECASE)

_TIME_COLUMNS = ("recording timestamp", "timestamp")
_X_COLUMN = "gaze point x"
_Y_COLUMN = "gaze point y"
_RECORDING_COLUMNS = ("participant name", "recording name")
_RESOLUTION_COLUMNS = ("recording resolution width", "recording resolution height", "recording resolution")
_VALIDITY_COLUMNS = ("validity left", "validity right")
_EVENT_COLUMNS = (  # an event's type and its value
    ("event", "event value"),
    ("event", "descriptor"),
    ("studio event", "studio event data"),
    ("external event", "external event value"),
    ("key press event", ""),
)
_KNOWN_COLUMNS = {
    name.replace(" ", ""): name
    for names in (
        _TIME_COLUMNS,
        (_X_COLUMN, _Y_COLUMN),
        _RECORDING_COLUMNS,
        _RESOLUTION_COLUMNS,
        _VALIDITY_COLUMNS,
        *_EVENT_COLUMNS,
    )
    for name in names
}


@dataclass(frozen=True)
class Reference:
    """Gaze and markers from a reference eye tracker, on that tracker's clock."""

    name: str
    gaze: Trace  # normalized screen coordinates
    markers: list[tuple[float, str]]
    notes: tuple[str, ...] = ()  # rows that were dropped; each note follows the file's name


class AmbiguousRecordingError(FoveateError):
    """The export contains several recordings. Each of `choices` is a valid `recording` argument of `read_tobii`."""

    def __init__(self, path: Path, choices: list[str]) -> None:
        names = ", ".join(choices[:_MAX_LISTED_NAMES])
        super().__init__(f"{path}: choose one of its recordings with `foveate reference --recording`: {names}")
        self.choices = choices


@dataclass
class _ParsedRows:
    """The rows of one recording, in the export's units."""

    samples: array[float] = field(default_factory=lambda: array("d"))  # time, x and y of each sample
    markers: list[tuple[float, str]] = field(default_factory=list)
    resolutions: set[tuple[str, ...]] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    recordings: dict[tuple[str, str], bool] = field(default_factory=dict)  # (participant, recording): is it selected


def read_tobii(path: Path, recording: str | None = None) -> Reference:
    """Read one recording. `recording` selects it by its name, its participant's name, or PARTICIPANT/RECORDING."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise FoveateError(f"{path}: is a workbook; export it as TSV, or save it as CSV")
    required_columns = (_TIME_COLUMNS, _X_COLUMN, _Y_COLUMN)
    with open_table(path, required_columns, MAX_FILE_BYTES, _normalize_name, errors="replace") as table:
        time_column = next(name for name in _TIME_COLUMNS if name in table.column_names)
        rows = _parse_rows(table, time_column, recording)
        if rows.recordings and (sum(rows.recordings.values()) != 1 or (recording is None and len(rows.recordings) > 1)):
            raise AmbiguousRecordingError(path, _list_choices(list(rows.recordings)))
        samples = np.frombuffer(rows.samples).reshape(-1, 3)
        if len(samples) < 2:
            raise FileFormatError("has no rows from the eye tracker")
        samples = samples[np.argsort(samples[:, 0], kind="stable")]
        ticks_per_s = _get_ticks_per_s(table, time_column, samples[:, 0])
        is_stray = _find_stray_samples(samples[:, 0] / ticks_per_s)
        if is_stray.any():
            rows.notes.append(f"has samples over {_STRAY_GAP_S} s from all others; {is_stray.sum()} were dropped")
        time_s = samples[~is_stray, 0] / ticks_per_s
        if time_s[-1] - time_s[0] > MAX_DURATION_S:
            raise FileFormatError(
                f"has samples from {time_s[0]:g} to {time_s[-1]:g} s, over the limit of {MAX_DURATION_S / 3600:g} hours"
            )
        points = samples[~is_stray, 1:] / _get_screen_px(table, rows.resolutions)
    is_placeholder = (points == -1).all(axis=1)  # Studio also scales the placeholder -1, -1 by the screen's size
    points[np.isnan(points).any(axis=1) | is_placeholder] = np.nan
    markers = [(ticks / ticks_per_s, text) for ticks, text in rows.markers]
    return Reference(path.name, Trace(time_s, points), markers, tuple(rows.notes))


def _normalize_name(name: str) -> str:
    """Map Studio's GazePointX (ADCSpx) and Pro Lab's Gaze point X [DACS px] to one name. Other units stay distinct."""
    name = re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).lower())
    unit = _UNIT_SUFFIX.search(name)
    if unit and (unit[1] in ("dacspx", "adcspx", "px") or name[: unit.start()].endswith("timestamp")):
        name = name[: unit.start()]
    return _KNOWN_COLUMNS.get(name, name) or "unnamed"


def _parse_rows(table: TableReader, time_column: str, selection: str | None) -> _ParsedRows:
    parsed_rows = _ParsedRows()
    has_sensor_column = "sensor" in table.column_names
    event_columns = [name for pair in _EVENT_COLUMNS if pair[0] in table.column_names for name in pair]
    columns = time_column, _X_COLUMN, _Y_COLUMN, "sensor", *_RECORDING_COLUMNS, *_VALIDITY_COLUMNS, *_RESOLUTION_COLUMNS
    try:
        for line_number, cells in table.read_rows(*columns, *event_columns, detect_truncation=True):
            time, x, y, sensor, participant, recording, left_validity, right_validity, *resolution = cells[
                : len(columns)
            ]
            if (participant, recording) not in parsed_rows.recordings:
                if parsed_rows.recordings and not participant and not recording:
                    raise FileFormatError(f"line {line_number}: has no participant name or recording name")
                names = participant, recording, f"{participant}/{recording}"
                parsed_rows.recordings[participant, recording] = (
                    selection in names if selection else not parsed_rows.recordings
                )
            if not parsed_rows.recordings[participant, recording]:
                continue
            event_cells = cells[len(columns) :]
            marker_texts = _build_marker_texts(event_cells) if any(event_cells) else []
            has_gaze = not (is_missing(x) and is_missing(y))
            is_tracker_row = sensor.lower().split() == ["eye", "tracker"] if has_sensor_column else not marker_texts
            with wrap_row_errors(line_number):
                if marker_texts:
                    parsed_rows.markers += [(_parse_value("the time", time), text) for text in marker_texts]
                if has_gaze or is_tracker_row:
                    point = _parse_gaze_px(x, y, left_validity, right_validity)
                    parsed_rows.samples.extend((_parse_value("the time", time), *point))
                    if any(resolution):
                        parsed_rows.resolutions.add(tuple(resolution))
    except TruncatedFileError:
        parsed_rows.notes.append("is truncated in its last line, which was dropped")
    return parsed_rows


def _build_marker_texts(event_cells: list[str]) -> list[str]:
    """A marker is matched by an event's type, by its value, or by both."""
    pairs = zip(event_cells[::2], event_cells[1::2], strict=True)
    texts = (text for event, value in pairs if event for text in (event, value, f"{event} {value}".strip()))
    return [text for text in dict.fromkeys(texts) if text]


def _list_choices(recordings: list[tuple[str, str]]) -> list[str]:
    """The shortest selector of each recording that no other recording matches."""
    for names in ([recording for _, recording in recordings], [participant for participant, _ in recordings]):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"{participant}/{recording}" for participant, recording in recordings]


def _parse_gaze_px(x_text: str, y_text: str, *validity_codes: str) -> tuple[float, float]:
    """NaN for lost gaze. Studio writes a placeholder for it, which is gaze only if an eye is stated to be valid."""
    if all(code[:1].isdecimal() and int(code[0]) >= _INVALID_EYE_CODE for code in validity_codes):
        return math.nan, math.nan
    point = _parse_pixels("gaze x", x_text), _parse_pixels("gaze y", y_text)
    if point in _PLACEHOLDERS_PX and not any(_VALID_EYE.match(code) for code in validity_codes):
        return math.nan, math.nan
    return point


def _parse_value(name: str, text: str) -> float:
    """Tobii writes at most two decimals, so a spreadsheet wrote 1,234, and its meaning depends on the locale."""
    if text.isdecimal() and len(text) < 18:
        return float(text)
    if has_ambiguous_separator(text) and len(text.lstrip("-")) == len("1,234"):
        raise ValueError(f"{name} is {text}, where the mark may be decimal or for thousands; save numbers without it")
    value = parse_number(name, text)
    if abs(value) > _MAX_MAGNITUDE:
        raise ValueError(f"{name} is {value:g}, which is outside the range of Tobii's values")
    return value


def _parse_pixels(name: str, text: str) -> float:
    return math.nan if is_missing(text) else _parse_value(name, text)


def _get_ticks_per_s(table: TableReader, time_column: str, ticks: Array) -> float:
    index = table.column_names.index(time_column)
    suffix = _UNIT_SUFFIX.search(unicodedata.normalize("NFKC", table.header[index]))
    unit = (suffix[1] if suffix else table.layout.get_unit(index)).strip().lower()
    if not unit:
        return 1e6 if np.median(np.diff(ticks)) > _MAX_INTERVAL_MS else 1e3
    if unit not in _TICKS_PER_S and not _MICROSECONDS.fullmatch(unit):
        raise FileFormatError(f"column {table.header[index]}: the unit {unit!r} is not s, ms, \u03bcs or ns")
    return _TICKS_PER_S.get(unit, 1e6)


def _find_stray_samples(time_s: Array) -> Mask:
    segment_indices = np.cumsum(np.diff(time_s, prepend=time_s[0]) > _STRAY_GAP_S)
    segment_sizes = np.bincount(segment_indices)
    is_stray: Mask = ((segment_sizes <= _MAX_STRAY_ROWS) & (segment_sizes < segment_sizes.max()))[segment_indices]
    return is_stray


def _get_screen_px(table: TableReader, resolutions: set[tuple[str, ...]]) -> tuple[float, float]:
    """Pro Lab has a column for each side, Studio 3 has one column, and Studio 2 has a title row."""
    sizes_px = set()
    titles = [line for line in table.title_lines if re.match(r"\W*recording resolution:", line, re.IGNORECASE)]
    for width, height, combined in [*resolutions, *(("", "", title) for title in titles)]:
        if match := _RESOLUTION.search(combined):
            width, height = match.groups()
        if width and height:
            try:
                sizes_px.add((_parse_value("the screen width", width), _parse_value("the screen height", height)))
            except ValueError as error:
                raise FileFormatError(str(error)) from error
    if len(sizes_px) != 1 or min(size_px := sizes_px.pop()) < 1:
        raise FileFormatError("must state one screen size; export it with the recording resolution")
    return size_px
