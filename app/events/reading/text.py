"""Text and CSV files with one event per line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.format_errors import FileFormatError, TruncatedFileError
from ...core.table_reading import LAYOUT_LINE_COUNT, MAX_LINE_LENGTH, TableLayout, detect_layout, open_table_text
from ..file_options import TimeUnit
from .source import (
    Blocks,
    EventSource,
    SensorSize,
    UnknownFormatError,
    are_integers,
    are_pixel_coordinates,
    are_polarities,
    build_events,
)
from .text_columns import (
    PIXEL_SUFFIX_PATTERN,
    TIME_PATTERN,
    find_column,
    get_cell,
    match_columns,
    normalize_header,
    parse_cell,
    strip_tuple_brackets,
)
from .time_units import UNIT_HINT, infer_time_unit, parse_unit_name, refuse_formatted_times

_BLOCK_CHARACTER_COUNT = 2_000_000
_SAMPLE_LINE_COUNT = 20_000  # from which the column order and the time unit are inferred
_COLUMN_PATTERNS = {
    "t": TIME_PATTERN,
    "x": f"x{PIXEL_SUFFIX_PATTERN}|xs|col|column",
    "y": f"y{PIXEL_SUFFIX_PATTERN}|ys|row",
    "p": r"(?:p|ps|pol|polarity|polarities|on|sign)(?:\s*[(\[].*)?",
}
_HEADERLESS_ORDERS = ("txyp", "xypt", "xytp")  # of EV-Eye, Prophesee and tonic
_FORMAT_COMMENT = re.compile(r"#.*\w:? (time \([\w ]+\)), x, y, polarity")  # v2e describes its columns in a sentence
_GEOMETRY_TITLE = re.compile(r"(?:\W*geometry\W*)?(\d{2,4})[ ,x](\d{2,4})")  # of E2VID and Prophesee


@dataclass(frozen=True)
class _EventColumns:
    layout: TableLayout
    indices: list[int]  # of t, x, y and p
    time_unit: TimeUnit
    requires_integer_times: bool  # `time_unit` was inferred from that


def open_source(path: Path, default_unit: TimeUnit | None = None) -> EventSource:
    lines = next((lines for lines, _, _ in _read_line_blocks(path, 0)), [])
    first_lines = [strip_tuple_brackets(line) for line in lines[:LAYOUT_LINE_COUNT]]
    format_comment = next(filter(None, map(_FORMAT_COMMENT.match, first_lines)), None)
    layout = detect_layout(first_lines, lambda cells: not format_comment and _is_header(cells), min_numeric_columns=3)
    if layout is None:
        raise UnknownFormatError("is not in a known event format: as text, it has no rows of t, x, y and p")
    sample_lines = lines[layout.first_row_index :][:_SAMPLE_LINE_COUNT]
    if layout.header:
        indices = _find_named_columns(layout.header)
        unit = _get_header_unit(layout, layout.header, indices)
    elif format_comment and len(layout.column_indices) >= 4:
        indices, unit = layout.column_indices[:4], parse_unit_name(format_comment[1])
    else:
        indices, unit = _infer_columns(layout, sample_lines), None
    notes = []
    if (unit := unit or default_unit) is None:
        times, x, y = _parse_values(layout, sample_lines, layout.first_row_index, indices[:3]).T
        unit = infer_time_unit(
            times,
            x,
            y,
            is_entire_file=len(sample_lines) < _SAMPLE_LINE_COUNT
            and sum(map(len, lines)) + len(lines) < _BLOCK_CHARACTER_COUNT,
        )
        notes.append(f"declares no time unit, so {unit.name.lower()} are assumed; if that is wrong, {UNIT_HINT}")
    rows = layout.split_rows(map(strip_tuple_brackets, sample_lines), layout.first_row_index, indices)
    refuse_formatted_times([(line_number, get_cell(cells, indices[0])) for line_number, cells in rows if cells], unit)
    columns = _EventColumns(layout, indices, unit, requires_integer_times=bool(notes) and unit.length_us <= 1)
    sensor_px = _find_sensor_size(first_lines[: layout.first_row_index], layout.header or [])
    return EventSource("text", partial(_read_blocks, path, columns), sensor_px, notes=tuple(notes))


def _is_header(cells: list[str]) -> bool:
    return len(cells) >= 3 and sum(bool(match_columns(cells, pattern)) for pattern in _COLUMN_PATTERNS.values()) >= 3


def _find_named_columns(header: list[str]) -> list[int]:
    indices = []
    for role, pattern in _COLUMN_PATTERNS.items():
        index = find_column(header, role, pattern)
        if index is None:
            raise FileFormatError(f"has no column named {role}; the header needs t, x, y and p")
        indices.append(index)
    return indices


def _get_header_unit(layout: TableLayout, header: list[str], indices: list[int]) -> TimeUnit | None:
    """faery's header, `t,x@640,y@480,on`, implies microseconds."""
    names = normalize_header(header)
    implied_unit = TimeUnit.MICROSECONDS if "@" in names[indices[1]] else None
    return parse_unit_name(names[indices[0]]) or parse_unit_name(layout.get_unit(indices[0])) or implied_unit


def _infer_columns(layout: TableLayout, lines: list[str]) -> list[int]:
    hint = "add a header that names the columns t, x, y and p"
    if len(layout.column_indices) != 4:
        raise FileFormatError(f"has {len(layout.column_indices)} columns where events have four; {hint}")
    values = _parse_values(layout, lines, layout.first_row_index, layout.column_indices).T
    orders = [[order.index(role) for role in "txyp"] for order in _HEADERLESS_ORDERS]
    orders = [
        [t, x, y, p]
        for t, x, y, p in orders
        if are_pixel_coordinates(values[x]) and are_pixel_coordinates(values[y]) and are_polarities(values[p])
    ]
    if len(orders) > 1:
        orders = [order for order in orders if (np.diff(values[order[0]]) >= 0).all()]
    if len(orders) != 1:
        raise FileFormatError(f"has values that do not identify the columns of times, pixels and polarities; {hint}")
    return [layout.column_indices[index] for index in orders[0]]


def _find_sensor_size(title_lines: list[str], header: list[str]) -> SensorSize | None:
    sides = dict(re.findall(r"\b([xy])@(\d{1,9})\b", " ".join(normalize_header(header))))
    if len(sides) == 2:
        return int(sides["x"]), int(sides["y"])
    match = next(filter(None, (_GEOMETRY_TITLE.fullmatch(line.strip()) for line in title_lines)), None)
    return (int(match[1]), int(match[2])) if match else None


def _parse_values(layout: TableLayout, lines: Sequence[str], line_offset: int, indices: Sequence[int]) -> Array:
    """The numbers in the columns `indices`, with shape (rows, columns)."""
    # NumPy's parser is much faster, but accepts only plain numbers and does not report line numbers.
    if any(map(str.strip, lines)):
        with suppress(ValueError):
            text = "\n".join(lines).replace("True", "1").replace("False", "0")  # pandas writes Boolean polarities
            plain_lines = (text if layout.separator == "," else text.replace(",", ".")).split("\n")
            values = np.loadtxt(plain_lines, delimiter=layout.separator.strip(" ") or None, comments=None, ndmin=2)
            if values.shape[1] == layout.column_indices[-1] + 1 and np.isfinite(values).all():
                return values[:, indices]
    rows = [
        [parse_cell(cells, line_number, index) for index in indices]
        for line_number, cells in layout.split_rows(map(strip_tuple_brackets, lines), line_offset, indices)
        if any(map(str.strip, cells))
    ]
    return np.array(rows, float).reshape(-1, len(indices))


def _read_line_blocks(path: Path, position: int) -> Iterator[tuple[list[str], int | None, bool]]:
    """Yield lines, the file position after them if it is known, and whether they have line ends.

    A last line without a line end is yielded alone.
    """
    with open_table_text(path, errors="replace") as file:
        file.seek(position)
        while text := file.read(_BLOCK_CHARACTER_COUNT) + file.readline(MAX_LINE_LENGTH + 1):
            *lines, unterminated_line = text.split("\n")
            if max(len(unterminated_line), *map(len, lines), 0) > MAX_LINE_LENGTH:
                raise FileFormatError(f"has a line that is longer than the limit of {MAX_LINE_LENGTH} characters")
            if lines:
                yield lines, None if unterminated_line else file.tell(), True
            if unterminated_line:
                yield [unterminated_line], file.tell(), False


def _read_blocks(path: Path, columns: _EventColumns, checkpoint: tuple[int, int, float] | None) -> Blocks:
    position, line_offset, last_time = checkpoint or (0, 0, -np.inf)
    for lines, end_position, is_terminated in _read_line_blocks(path, position):
        skipped_count = max(columns.layout.first_row_index - line_offset, 0)
        if is_terminated:
            values = _parse_values(columns.layout, lines[skipped_count:], line_offset + skipped_count, columns.indices)
        else:
            values = _parse_unterminated_line(columns, lines[skipped_count:], last_time)
        line_offset += len(lines)
        if not len(values):
            continue
        times, x, y, polarity = values.T
        if columns.requires_integer_times and not are_integers(times):
            raise FileFormatError(
                f"has integer times at first and fractions later, so their unit is unclear; {UNIT_HINT}"
            )
        last_time = times[-1]
        with np.errstate(over="ignore"):
            time_us = np.rint(times * columns.time_unit.length_us)
        yield (
            build_events(time_us, x, y, polarity),
            None if end_position is None else (end_position, line_offset, last_time),
        )


def _parse_unterminated_line(columns: _EventColumns, lines: list[str], last_time: float) -> Array:
    """The line may be complete. A truncated time in the last column still parses, but precedes `last_time`."""
    with suppress(FileFormatError):
        values = _parse_values(columns.layout, lines, 0, columns.indices)
        if columns.indices[0] != columns.layout.column_indices[-1] or (values[:, 0] >= last_time).all():
            return values
    raise TruncatedFileError("is truncated in its last line")
