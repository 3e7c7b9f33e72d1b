"""Reads the ground-truth pupil positions of a recording."""

import math
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...core.arrays import Array, Mask
from ...core.errors import FoveateError
from ...core.format_errors import FileFormatError, wrap_format_errors
from ...core.number_parsing import is_missing
from ...core.table_reading import TableLayout, detect_layout, normalize_column_name, open_table_text, read_lines
from .label_checks import infer_label_rate_hz, require_sensor_scale
from .label_files import find_label_file
from .recording import EventRecording
from .text_columns import (
    PIXEL_SUFFIX_PATTERN,
    TIME_PATTERN,
    find_column,
    get_cell,
    match_columns,
    parse_cell,
    strip_tuple_brackets,
)

_MAX_FILE_BYTES = 50_000_000
_MAX_MAGNITUDE = 1e6  # of a time or a coordinate
_SEET_LABEL_SCALE_PX = (640, 480)
_FRAME_COUNT_TOLERANCE = 2  # a simulator may drop the first or the last frame
_MAX_BLANK_LINE_COUNT = 2  # more consecutive blank lines among the labels may represent a blink
_PLACEHOLDER_VALUES = (0, -1)  # as both x and y, annotation tools write these where no pupil is visible
_COLUMN_PATTERNS = {
    "x": f"x{PIXEL_SUFFIX_PATTERN}",
    "y": f"y{PIXEL_SUFFIX_PATTERN}",
    "closed": r"(?:eye[ _])?closed?|blink",
    "time": TIME_PATTERN,
}


@dataclass(frozen=True)
class PupilLabels:
    """Pupil positions over time. Rows of the file that have no position are omitted."""

    time_s: Array  # (n,) from the recording's first event
    points_px: Array  # (n, 2) in sensor pixels
    closed: Mask  # (n,)
    path: Path | None = None


def find_labels(recording: EventRecording, rate_hz: float | None = None) -> PupilLabels | None:
    """Read the recording's label file, if it has one."""
    path = find_label_file(recording)
    return read_labels(path, recording, rate_hz) if path else None


def try_read_labels(recording: EventRecording, rate_hz: float | None = None) -> tuple[PupilLabels | None, list[str]]:
    """As `find_labels`, but return a message instead of raising, since the events are usable without labels."""
    try:
        return find_labels(recording, rate_hz), []
    except FoveateError as error:
        return None, [f"the labels were not read: {error}"]


def read_labels(path: Path, recording: EventRecording, rate_hz: float | None = None) -> PupilLabels:
    """Read rows of `x, y` or `x, y, closed`.

    Their times come from the first of: a column `time_s`, `rate_hz`, a SEET file's frames, the recording's duration.
    """
    with wrap_format_errors(path, _MAX_FILE_BYTES):
        with open_table_text(path, errors="replace") as file:
            columns = _parse_columns([strip_tuple_brackets(line) for line in read_lines(file)])
        if any((np.abs(values) > _MAX_MAGNITUDE).any() for values in columns.values()):
            raise FileFormatError(f"has values over {_MAX_MAGNITUDE:g}; time_s must count from the first event")
        points_px = np.column_stack([columns["x"], columns["y"]])
        points_px[(points_px[:, 0] == points_px[:, 1]) & np.isin(points_px[:, 0], _PLACEHOLDER_VALUES)] = np.nan
        if recording.format == "SEET":
            points_px = points_px / _SEET_LABEL_SCALE_PX * recording.sensor_px
        time_s = columns["time"] if "time" in columns else _compute_times_s(recording, len(points_px), rate_hz)
        indices = np.flatnonzero(np.isfinite(points_px[: len(time_s), 0]))
        if not len(indices):
            raise FileFormatError("has no labels under its header")
        closed = columns.get("closed", np.zeros(len(points_px)))[indices]
        if not np.isin(closed, (0, 1)).all():
            raise FileFormatError("has values other than 0 and 1 in the column that marks a closed eye")
        if (np.diff(time_s[indices]) < 0).any():
            raise FileFormatError("has labels that are not in order of time")
        require_sensor_scale(recording, points_px[indices])
    return PupilLabels(time_s[indices], points_px[indices], closed > 0, path)


def _parse_columns(lines: list[str]) -> dict[str, Array]:
    """The values by role. A row without x and y, as in a blink, is NaN, so that later rows keep their times."""
    layout = detect_layout(lines, _is_header, min_numeric_columns=2)
    if layout is None:
        raise FileFormatError("has no labels: rows of x and y")
    indices = _find_columns(layout)

    def has_position(cells: list[str]) -> bool:
        return not all(is_missing(get_cell(cells, indices[axis])) for axis in "xy")

    if not layout.header and not any(
        has_position(line.split(layout.separator)) for line in lines[: layout.first_row_index]
    ):
        layout = replace(layout, first_row_index=0)  # the lines above the first position are not titles
    rows = list(layout.split_rows(lines[layout.first_row_index :], layout.first_row_index, indices.values()))
    while rows and not any(map(str.strip, rows[-1][1])):
        rows.pop()
    values = []
    for is_blank, group in groupby(rows, lambda row: len(row[1]) < 2 and not "".join(row[1]).strip()):
        group_rows = list(group)
        if not is_blank:
            values += [
                [
                    parse_cell(cells, line_number, index) if has_position(cells) else math.nan
                    for index in indices.values()
                ]
                for line_number, cells in group_rows
            ]
        elif values and len(group_rows) > _MAX_BLANK_LINE_COUNT and "time" not in indices:
            raise FileFormatError(
                f"line {group_rows[0][0]}: starts {len(group_rows)} blank lines, which may be missing labels; delete "
                "them, or write nan for x and y"
            )
    if not values:
        raise FileFormatError("has no labels under its header")
    return dict(zip(indices, np.array(values).T, strict=True))


def _is_header(cells: list[str]) -> bool:
    return all(match_columns(cells, _COLUMN_PATTERNS[axis]) for axis in "xy")


def _find_columns(layout: TableLayout) -> dict[str, int]:
    """The column indices by role."""
    if layout.header is None:
        if (column_count := len(layout.column_indices)) > 3:
            raise FileFormatError(
                f"has {column_count} columns, but labels are x, y and optionally closed; add a header"
            )
        return dict(zip(_COLUMN_PATTERNS, layout.column_indices, strict=False))
    if "spread_px" in layout.header:
        raise FileFormatError("contains estimates written by Foveate, not labels")
    indices = {role: find_column(layout.header, role, pattern) for role, pattern in _COLUMN_PATTERNS.items()}
    if (index := indices["time"]) is not None:
        name = layout.header[index]
        if normalize_column_name(name) != "time_s" or layout.get_unit(index) not in ("", "s"):
            raise FileFormatError(
                f"has a column {name}; name it time_s if it is seconds from the first event, or remove it"
            )
    return {role: index for role, index in indices.items() if index is not None}


def _compute_times_s(recording: EventRecording, label_count: int, rate_hz: float | None) -> Array:
    if rate_hz or recording.format != "SEET":
        return np.arange(label_count) / (rate_hz or infer_label_rate_hz(recording, label_count))
    frame_times_us = recording.frame_times_us
    if frame_times_us is None:
        raise FileFormatError(
            f"cannot be timed, because {recording.path.name} has no frame_ts in microseconds; pass --label-rate HZ"
        )
    if abs(len(frame_times_us) - label_count) > _FRAME_COUNT_TOLERANCE:
        raise FileFormatError(f"has {label_count} labels, but {recording.path.name} has {len(frame_times_us)} frames")
    time_s: Array = (frame_times_us[:label_count].astype(float) - recording.first_us) / 1e6
    return time_s
