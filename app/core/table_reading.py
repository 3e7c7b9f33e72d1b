"""The reader of users' delimited text tables.

It accepts five separators, title rows, comments, a commented header, a row of units, blank rows and repeated headers.
"""

import csv
import json
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from .format_errors import FileFormatError, TruncatedFileError, wrap_format_errors
from .number_parsing import is_missing, parse_optional_number

MAX_LINE_LENGTH = 100_000
LAYOUT_LINE_COUNT = 100  # the header must be within these lines
_SEPARATORS = ";\t|, "
_COMMENT_PREFIX = re.compile(r"""\s*["']?(#(?!n/a|name\?|(value|ref|num|null|div/0)!)|%|//)[#% ]*""", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[]?([mnu\u00b5\u03bc]?s|(milli|micro|nano)?sec(ond)?s?|px|pixels?|[cm]m|%|-)[)\]]?", re.IGNORECASE
)
_SPACE_BEFORE_UNIT = re.compile(r"\s+(?=[(\[]\w+[)\]])")
_MISTYPED_NUMBER = re.compile(r"\W?\d[^:/-]*")  # excludes dates and times of day

type Row = tuple[int, list[str]]  # the line number, from 1, and the cells


@dataclass(frozen=True)
class TableLayout:
    """The structure of a table, as detected from its first lines."""

    separator: str
    first_row_index: int  # the index of the first line below the titles, the header and the units
    column_indices: list[int]  # the columns that are not empty in the header, or in the first row if there is none
    header: list[str] | None = None
    units: Sequence[str] = ()  # the cells of a row of units below the header

    def get_unit(self, column_index: int) -> str:
        """The column's entry in the row of units, without brackets; empty if there is none."""
        return self.units[column_index].strip("()[]-") if column_index < len(self.units) else ""

    def split_rows(self, lines: Iterable[str], line_offset: int, value_indices: Collection[int]) -> Iterator[Row]:
        """Split `lines`, which follow `line_offset` others, and skip comments and repeated headers.

        Cells are not stripped, and blank rows are included. `value_indices` are the columns that the caller requires.
        """
        column_count = self.column_indices[-1] + 1
        line_number = line_offset
        reader = csv.reader(map(self._prepare_line, lines), delimiter=self.separator, skipinitialspace=True)
        try:
            for cells in reader:
                first_line_number = line_number + 1
                line_number = line_offset + reader.line_num
                if line_number > first_line_number and any(c.count(self.separator) >= column_count for c in cells):
                    raise FileFormatError(f"line {first_line_number}: has a quotation mark that is never closed")
                if cells and (self._is_header(cells) or self._is_comment(cells, line_number, value_indices)):
                    continue
                if "".join(cells[column_count:]).strip():
                    raise FileFormatError(
                        f"line {line_number}: has more than {column_count} cells; with decimal commas, separate the "
                        "columns by semicolons"
                    )
                yield line_number, cells
        except csv.Error as error:
            raise FileFormatError(f"line {line_number + 1}: {error}") from error

    def _prepare_line(self, line: str) -> str:
        if self.separator == " ":
            line = line.replace("\t", " ")
        # Tobii's exports and comments quote nothing, so an unpaired quotation mark must not join the following lines.
        if '"' in line and line.count('"') % 2 and (self.separator == "\t" or line[0] == "#"):
            return line.replace('"', "'")
        return line

    def _is_header(self, cells: list[str]) -> bool:
        if self.header is None or not cells[0].strip().endswith(self.header[0]):
            return False
        return [cell.strip().lstrip("\ufeff") for cell in cells] == self.header

    def _is_comment(self, cells: list[str], line_number: int, value_indices: Collection[int]) -> bool:
        """A line formatted as a row is data, such as `#1,40,0.3,0.2`, unless a space follows the comment prefix."""
        prefix = _COMMENT_PREFIX.match(cells[0])
        if not prefix:
            return False
        if len(cells) <= max(value_indices) or not any(re.match(r"\W*\d", cell) for cell in cells[1:]):
            return True
        if not prefix[0].endswith(" ") and not (self.separator == " " and prefix[0] == cells[0]):
            return False
        if 0 not in value_indices and self.separator != " ":
            raise FileFormatError(
                f"line {line_number}: starts with {cells[0][:30]!r} and may be a comment or a row; delete the line or "
                "its comment mark"
            )
        return True


def detect_layout(
    lines: Sequence[str], is_header: Callable[[list[str]], bool], min_numeric_columns: int | None = None
) -> TableLayout | None:
    """Detect a table in the first lines of a file, or return None.

    With `min_numeric_columns`, the header is optional: the table may start at a row of at least that many numbers.
    """
    lines = lines[:LAYOUT_LINE_COUNT]
    layout = _find_header(lines, is_header, is_commented=False) or _find_header(lines, is_header, is_commented=True)
    if min_numeric_columns is None:
        return layout
    separator = _detect_separator(lines, min_numeric_columns)
    for index, line in enumerate(lines[: layout.first_row_index if layout else None]):
        cells = _split_line(line, separator)
        filled_indices = [column for column, cell in enumerate(cells) if cell]
        number_count = sum(_resembles_number(cells[column]) for column in filled_indices)
        # A first row with one invalid cell is reported as an error later, rather than skipped as a title.
        is_row = len(filled_indices) >= min_numeric_columns and number_count >= max(2, len(filled_indices) - 1)
        if is_row and not _COMMENT_PREFIX.match(line) and not (layout and _is_units_row(cells)):
            return TableLayout(separator, index, filled_indices)
    return layout


def _find_header(
    lines: Sequence[str], is_header: Callable[[list[str]], bool], is_commented: bool
) -> TableLayout | None:
    for index, line in enumerate(lines):
        prefix = _COMMENT_PREFIX.match(line)
        if prefix and is_commented:  # as numpy.savetxt writes it
            line = line[: prefix.start(1)] + line[prefix.end() :]
        for separator in _SEPARATORS:
            header = _split_line(_SPACE_BEFORE_UNIT.sub("", line) if separator == " " else line, separator)
            # "#,frame,x,y" names its first column #, whereas the prefix in "# frame x y" is not a column.
            is_comment = prefix and (separator == " " or header[:1] != ["#"])
            if (is_comment and not is_commented) or not is_header(header):
                continue
            if is_commented:
                separator = _detect_separator(lines[index + 1 :], 2, default=separator)
            units = _split_line(lines[index + 1], separator) if index + 1 < len(lines) else []
            units = units if _is_units_row(units) else []
            column_indices = [column for column, name in enumerate(header) if name]
            return TableLayout(separator, index + 1 + bool(units), column_indices, header, units)
    return None


def _detect_separator(lines: Sequence[str], min_columns: int, default: str = ",") -> str:
    """The separator that yields the most numeric cells."""

    def count_numbers(separator: str) -> int:
        rows = (_split_line(line, separator) for line in lines)
        number_counts = (
            sum(" " not in cell and parse_optional_number(cell) is not None for cell in row) for row in rows
        )
        return sum(count for count in number_counts if count >= min_columns)

    number_counts = {separator: count_numbers(separator) for separator in _SEPARATORS}
    return max(number_counts, key=number_counts.__getitem__) if any(number_counts.values()) else default


def _split_line(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    return []


def _is_units_row(cells: list[str]) -> bool:
    return any(cells) and all(_UNIT.fullmatch(cell) for cell in cells if cell)


def _resembles_number(cell: str) -> bool:
    return parse_optional_number(cell) is not None or is_missing(cell) or bool(_MISTYPED_NUMBER.fullmatch(cell))


def normalize_column_name(name: str) -> str:
    """Lower case with underscores between words: "Start (s)" becomes start_s."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", name).lower()).strip("_")


def open_table_text(path: Path, errors: str = "strict") -> TextIO:
    """Open UTF-8 text, or UTF-16 text that has a byte order mark."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors=errors)


def read_lines(file: TextIO) -> Iterator[str]:
    """Iterate over lines of at most `MAX_LINE_LENGTH` characters."""
    for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise FileFormatError(f"line {line_number}: is longer than the limit of {MAX_LINE_LENGTH} characters")
        yield line


class TableReader:
    """Reads the rows of a table by column name. `open_table` creates it."""

    def __init__(
        self, file: TextIO, required_columns: Sequence[str | tuple[str, ...]], normalize_name: Callable[[str], str]
    ) -> None:
        alternatives = [(column,) if isinstance(column, str) else column for column in required_columns]

        def is_header(cells: list[str]) -> bool:
            names = set(map(normalize_name, cells)) if len(cells) >= len(alternatives) else set()
            return all(names.intersection(options) for options in alternatives)

        lines = read_lines(file)
        first_lines = list(islice(lines, LAYOUT_LINE_COUNT))
        layout = detect_layout(first_lines, is_header)
        if layout is None or layout.header is None:
            expected_names = ", ".join(" or ".join(options) for options in alternatives)
            raise FileFormatError(f"has no header row with the columns {expected_names}")
        self.layout = layout
        self.header = layout.header  # the names before normalization
        self.column_names = [normalize_name(name) for name in layout.header]
        self.title_lines = first_lines[: layout.first_row_index]
        self._lines = chain(first_lines[layout.first_row_index :], lines)
        indices = (self.find_column(name) for options in alternatives for name in options)
        self._required_indices = [index for index in indices if index is not None]
        self._last_line = ""

    def find_column(self, name: str) -> int | None:
        """The index of the column with this normalized name, or None."""
        if self.column_names.count(name) > 1:
            raise FileFormatError(f"has two columns named {name}")
        return self.column_names.index(name) if name in self.column_names else None

    def read_rows(self, *names: str, detect_truncation: bool = False) -> Iterator[Row]:
        """Yield each row's line number and its stripped cells in these columns. An absent column has empty cells.

        With `detect_truncation`, a last row that has no line end and fewer cells than the row before it raises
        `TruncatedFileError`.
        """
        indices = [self.find_column(name) for name in names]
        for line_number, cells in self._read_padded_rows(detect_truncation):
            yield line_number, ["" if index is None else cells[index].strip() for index in indices]

    def read_records(self, *names: str) -> Iterator[tuple[int, list[str], dict[str, str]]]:
        """As `read_rows`, and yield the cells of all other named columns, keyed by their names in the file."""
        indices = [self.find_column(name) for name in names]
        other_indices = [index for index in self.layout.column_indices if index not in indices]
        other_names = [self.header[index] for index in other_indices]
        if duplicate_name := next((name for name in other_names if other_names.count(name) > 1), None):
            raise FileFormatError(f"has two columns named {duplicate_name}")
        for line_number, cells in self._read_padded_rows(detect_truncation=False):
            other_cells = {self.header[index]: cells[index].strip() for index in other_indices}
            yield line_number, ["" if index is None else cells[index].strip() for index in indices], other_cells

    def _read_padded_rows(self, detect_truncation: bool) -> Iterator[Row]:
        def record_line(line: str) -> str:
            self._last_line = line
            return line

        previous_cell_count = 0
        rows = self.layout.split_rows(
            map(record_line, self._lines), self.layout.first_row_index, self._required_indices
        )
        for line_number, cells in rows:
            if not any(map(str.strip, cells)):
                continue
            if detect_truncation and len(cells) < previous_cell_count and not self._last_line.endswith("\n"):
                raise TruncatedFileError(f"line {line_number}: is truncated")
            previous_cell_count = len(cells)
            yield line_number, cells + [""] * (len(self.header) - len(cells))


@contextmanager
def open_table(
    path: Path,
    required_columns: Sequence[str | tuple[str, ...]],
    max_bytes: float = math.inf,
    normalize_name: Callable[[str], str] = normalize_column_name,
    errors: str = "strict",
) -> Iterator[TableReader]:
    """Open a table whose header has `required_columns`; a tuple lists alternatives, of which one must be present.

    Pass `errors="replace"` if only numbers are read, so that text in another encoding is harmless.
    `FileFormatError` in the `with` block becomes a `FoveateError` that names `path`.
    """
    with wrap_format_errors(path, max_bytes), open_table_text(path, errors) as file:
        yield TableReader(file, required_columns, normalize_name)


@contextmanager
def wrap_row_errors(line_number: int) -> Iterator[None]:
    """Convert the ValueError of a cell's parser to a `FileFormatError` that names the line."""
    try:
        yield
    except ValueError as error:
        raise FileFormatError(f"line {line_number}: {error}") from error
