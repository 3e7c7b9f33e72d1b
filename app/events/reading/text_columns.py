"""Column names and cell values common to event text files and label files."""

import re
import unicodedata

from ...core.format_errors import FileFormatError
from ...core.number_parsing import parse_optional_number

TIME_PATTERN = r"(?:t|ts|times?|time[ _-]?stamps?)(?![a-z]).*"
PIXEL_SUFFIX_PATTERN = r"(?:@\d+|[\W_]*(?:px|pixels?|pos|position|coord|coordinate|addr)\W*)?"
_BOOLEANS = {"true": 1.0, "on": 1.0, "yes": 1.0, "+": 1.0, "false": 0.0, "off": 0.0, "no": 0.0}
_TUPLE_START = re.compile(r'[\s"]*[(\[\uff08]')
_BRACKETS = re.compile(r"[()\[\]\uff08\uff09]")


def normalize_header(cells: list[str]) -> list[str]:
    return [unicodedata.normalize("NFKC", cell).lower() for cell in cells]


def match_columns(header: list[str], pattern: str) -> list[int]:
    return [index for index, name in enumerate(normalize_header(header)) if re.fullmatch(pattern, name)]


def find_column(header: list[str], role: str, pattern: str) -> int | None:
    """The index of the one column whose name matches `pattern`, or None. `role` names it in the error message."""
    indices = match_columns(header, pattern)
    if len(indices) > 1:
        raise FileFormatError(f"has two columns for {role}: {header[indices[0]]} and {header[indices[1]]}")
    return indices[0] if indices else None


def strip_tuple_brackets(line: str) -> str:
    """Convert a row such as `(1, 2, 0)`, as Python prints it, to plain cells."""
    return _BRACKETS.sub("", line) if _TUPLE_START.match(line) else line


def get_cell(cells: list[str], column_index: int) -> str:
    return cells[column_index].strip() if column_index < len(cells) else ""


def parse_cell(cells: list[str], line_number: int, column_index: int) -> float:
    """Parse a number, or a Boolean as 0 or 1."""
    text = get_cell(cells, column_index)
    value = _BOOLEANS.get(text.lower(), parse_optional_number(text))
    if value is None:
        cause = f"is {text[:30]!r}, which is not a number" if text else "is empty"
        raise FileFormatError(f"line {line_number}: column {column_index + 1} {cause}")
    return value
