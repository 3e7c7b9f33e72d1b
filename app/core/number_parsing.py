"""Parses numbers in table cells, in the notations of spreadsheets and locales. Errors are ValueError."""

import math
import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_GROUPED_NUMBER = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?", re.ASCII
)
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_MAX_QUOTED_LENGTH = 30


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING_VALUES


def has_ambiguous_separator(text: str) -> bool:
    """True for text such as 1,234, whose separator may be a decimal mark or a thousands separator."""
    return bool(_AMBIGUOUS_NUMBER.fullmatch(text))


def parse_optional_number(text: str) -> float | None:
    """Return None unless `text` is a finite number. A single point or comma is the decimal mark."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-")
    if not _NUMBER.fullmatch(text):
        if not (match := _GROUPED_NUMBER.fullmatch(text)):
            return None
        text = text.replace(match["mark"], "")
    value = float(text.replace(",", "."))
    return value if math.isfinite(value) else None


def parse_number(name: str, text: str) -> float:
    """As `parse_optional_number`, and accept a percentage. `name` identifies the value in the error message."""
    value = parse_optional_number(text.removesuffix("%").rstrip())
    if value is None:
        raise ValueError(
            f"{name} is {text[:_MAX_QUOTED_LENGTH]!r}, which is not a number" if text else f"{name} is empty"
        )
    return value / 100 if text.endswith("%") else value


def parse_integer(name: str, text: str) -> int:
    """Parse an integer. 1,234 has a thousands separator, since it must be an integer; 2.000 is ambiguous."""
    if has_ambiguous_separator(text):
        if text.endswith("000"):
            raise ValueError(f"{name} {text} could be {text[:-4]} or {text[:-4]}000; write it without a separator")
        text = text[:-4] + text[-3:]
    value = parse_number(name, text)
    if not value.is_integer():
        raise ValueError(f"{name} is {text[:_MAX_QUOTED_LENGTH]}, which is not an integer")
    return int(value)
