"""Determines the unit of the timestamps in a text file, and rejects those that are ambiguous."""

import re

import numpy as np

from ...core.arrays import Array
from ...core.format_errors import FileFormatError
from ...core.number_parsing import has_ambiguous_separator
from ..file_options import TimeUnit
from .source import are_integers

UNIT_HINT = "pass --time-unit s, ms, us or ns, or name the time column t_s, t_ms, t_us or t_ns in a header"
_UNIT_PATTERNS = {
    TimeUnit.MICROSECONDS: r"(u|[^\x00-\x7f]+|\?)s(ec)?|microseconds?",  # another encoding corrupts the micro sign
    TimeUnit.MILLISECONDS: r"ms(ec)?|milliseconds?",
    TimeUnit.NANOSECONDS: r"ns(ec)?|nanoseconds?",
    TimeUnit.SECONDS: r"s|secs?|seconds?",
}
_MAX_EVENT_INTERVAL_S = 0.1  # the median; sensor noise alone is denser
_MIN_EPOCH_NS = 1e17  # as microseconds, 3,000 years
_EPOCH_MS_RANGE = (1.2e12, 2.5e12)  # the years 2008 to 2049
# A pixel's refractory period prevents it from firing twice within 20 us: 0.3% of events do so in real recordings,
# whereas 11% or more follow one in the same pixel within 20 ms.
_REFRACTORY_TICKS = 20
_MAX_REFIRING_FRACTION = 0.03
_MIN_TESTED_EVENT_COUNT = 100
_MIN_DURATION_TICKS = 10_000  # one step of the tracker, in microseconds


def parse_unit_name(name: str) -> TimeUnit | None:
    """The unit in a column name such as `t_ms` or `time (float s)`."""
    words = re.split(r"[\s_()\[\]/,.-]+", name.lower())
    return next(
        (unit for unit, pattern in _UNIT_PATTERNS.items() if any(re.fullmatch(pattern, word) for word in words)), None
    )


def infer_time_unit(times: Array, x: Array, y: Array, is_entire_file: bool) -> TimeUnit:
    """Infer the unit from a file's first events."""
    if not are_integers(times):
        # A camera counts microseconds, which need more than three decimals only when they are written as seconds.
        has_sub_millisecond_digits = np.abs(times % 1 - (times % 1).round(3)).max() > 5e-7
        if has_sub_millisecond_digits and (
            len(times) < 2 or np.median(np.diff(np.sort(times))) < _MAX_EVENT_INTERVAL_S
        ):
            return TimeUnit.SECONDS
        fractional_time = times[times != np.rint(times)][0]
        raise FileFormatError(
            f"has times such as {fractional_time}, which could be seconds or a smaller unit; {UNIT_HINT}"
        )
    if not len(times):
        return TimeUnit.MICROSECONDS
    median_time = np.median(times)
    if median_time > _MIN_EPOCH_NS:
        return TimeUnit.NANOSECONDS
    is_too_dense = len(times) >= _MIN_TESTED_EVENT_COUNT and (
        (is_entire_file and np.ptp(times) < _MIN_DURATION_TICKS)
        or (len(times) > np.ptp(times) and _measure_refiring_fraction(times, x, y) > _MAX_REFIRING_FRACTION)
    )
    if is_too_dense or _EPOCH_MS_RANGE[0] < median_time < _EPOCH_MS_RANGE[1]:
        raise FileFormatError(
            f"has {len(times)} events from time {times.min():.0f} to {times.max():.0f}, which could be milliseconds or "
            f"microseconds; {UNIT_HINT}"
        )
    return TimeUnit.MICROSECONDS


def _measure_refiring_fraction(times: Array, x: Array, y: Array) -> float:
    order = np.lexsort((times, x, y))
    is_same_pixel = (np.diff(x[order]) == 0) & (np.diff(y[order]) == 0)
    return float((is_same_pixel & (np.diff(times[order]) <= _REFRACTORY_TICKS)).mean())


def refuse_formatted_times(time_cells: list[tuple[int, str]], unit: TimeUnit) -> None:
    """Reject times that a spreadsheet saved in its display format. `time_cells` are line numbers and texts."""
    ambiguous_cells = [(line_number, text) for line_number, text in time_cells if has_ambiguous_separator(text)]
    has_decimal_commas = any("," in text and not has_ambiguous_separator(text) for _, text in time_cells)
    for line_number, text in ambiguous_cells:
        if unit.length_us <= 1 or ("," in text and not has_decimal_commas):
            raise FileFormatError(
                f"line {line_number}: the time {text} may have a thousands separator; write it without one"
            )
    rounded_cells = [
        cell for cell in time_cells if re.fullmatch(r"\d([.,]\d{1,5})?e\+(0[6-9]|1\d)", cell[1], re.IGNORECASE)
    ]
    if 2 * len(rounded_cells) > len(time_cells):
        raise FileFormatError(
            "line {}: the time {} has lost its last digits; save times in full".format(*rounded_cells[0])
        )
