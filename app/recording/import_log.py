"""Reads a participant's log for `foveate import`: the targets and trials, by their times in the video."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ..core.format_errors import FileFormatError
from ..core.number_parsing import has_ambiguous_separator, parse_number
from ..core.table_reading import normalize_column_name, open_table, wrap_row_errors
from ..session.design import MAX_DURATION_S
from ..session.schema import Event, EventKind, TaskRole
from ..targets.tasks import POINT_REACTION_S
from .offline_tracking import FrameLabel

COLUMNS = ("start_s", "end_s", "type", "name", "x", "y")
MAX_FILE_BYTES = 100_000_000
MAX_OVERLAP_S = 0.05  # browsers log one row's end and the next row's start up to a few display frames apart
MAX_REACTION_FRACTION = 0.4  # of a target's duration
MAX_PATH_STEP_S = 0.3  # a target with at most this duration is a sample of a moving target
TIMESTAMP_RESOLUTION_S = 0.001  # of WebM
EDGE_TOLERANCE = 0.05  # a target may lie this fraction of the screen outside it
_ROLES = {"calibration": TaskRole.CALIBRATION, "validation": TaskRole.VALIDATION, "trial": None}
_SECOND_UNITS = ("", "s", "sec", "secs", "second", "seconds")


@dataclass(frozen=True)
class LogRow:
    line_number: int
    start_s: float
    end_s: float
    role: TaskRole | None  # None for a trial
    name: str
    point: tuple[float, float] | None  # a target, in normalized screen coordinates
    condition: str
    attributes: dict[str, str]


class ImportLog:
    """`rows` are sorted and do not overlap."""

    def __init__(self, rows: list[LogRow]) -> None:
        self.rows = rows
        self._start_times_s = [row.start_s for row in rows]

    @property
    def calibration_end_s(self) -> float | None:
        return max((row.end_s for row in self.rows if row.role is TaskRole.CALIBRATION), default=None)

    def label_frame(self, time_s: float, next_time_s: float) -> FrameLabel:
        """A frame is settled after the reaction time. A target's last frame always is, since video may be sparse."""
        time_s += TIMESTAMP_RESOLUTION_S
        index = bisect_right(self._start_times_s, time_s) - 1
        row = self.rows[index]
        if index < 0 or row.point is None or time_s >= row.end_s:
            return FrameLabel()
        duration_s = row.end_s - row.start_s
        reaction_s = min(POINT_REACTION_S, MAX_REACTION_FRACTION * duration_s) if duration_s > MAX_PATH_STEP_S else 0
        is_settled = time_s >= row.start_s + reaction_s or next_time_s + TIMESTAMP_RESOLUTION_S >= row.end_s
        return FrameLabel((*row.point, is_settled), row.role)

    def build_events(self, default_condition: str) -> list[Event]:
        """Each run of targets with the same role is one task."""
        events = []
        trial_count = 0
        for role, group in groupby(self.rows, lambda row: row.role):
            rows = list(group)
            if role:
                events.append(Event(time_s=rows[0].start_s, kind=EventKind.TASK, name=role.capitalize(), role=role))
                events.append(Event(time_s=rows[-1].end_s, kind=EventKind.BLANK))
                continue
            for row in rows:
                trial_count += 1
                onset = Event(
                    time_s=row.start_s,
                    kind=EventKind.STIMULUS,
                    name=row.name,
                    trial=trial_count,
                    condition=row.condition or default_condition or None,
                    attributes=row.attributes or None,
                )
                events += [onset, Event(time_s=row.end_s, kind=EventKind.BLANK)]
        return events


def read_log(path: Path, screen_px: tuple[int, int]) -> ImportLog:
    with open_table(path, COLUMNS[:4], MAX_FILE_BYTES) as table:
        for column in COLUMNS[:2]:
            if (unit := table.layout.get_unit(table.column_names.index(column))).lower() not in _SECOND_UNITS:
                raise FileFormatError(f"{column} is in {unit}, but must be in seconds")
        rows = []
        for line_number, cells, attributes in table.read_records(*COLUMNS, "condition"):
            with wrap_row_errors(line_number):
                rows.append(_parse_row(line_number, cells, attributes, screen_px))
        if not rows:
            raise FileFormatError("has no rows")
        coordinates_px = [abs(row.point[axis]) * screen_px[axis] for row in rows if row.point for axis in range(2)]
        if coordinates_px and max(coordinates_px) <= 1 + EDGE_TOLERANCE:
            raise FileFormatError("every x and y is between 0 and 1, but targets must be in pixels")
        return ImportLog(_merge_rows(sorted(rows, key=lambda row: (row.start_s, row.end_s))))


def _parse_row(line_number: int, cells: list[str], attributes: dict[str, str], screen_px: tuple[int, int]) -> LogRow:
    start_text, end_text, type_text, name, x_text, y_text, condition = cells
    row_type = normalize_column_name(type_text)
    name, condition = (text.replace("\N{NO-BREAK SPACE}", " ") for text in (name, condition))
    start_s = _parse_time("start_s", start_text)
    end_s = _parse_time("end_s", end_text)
    if end_s <= start_s:
        raise ValueError(f"end_s {end_text} is not after start_s {start_text}")
    if row_type not in _ROLES:
        raise ValueError(f"type is {type_text[:30]!r}, but must be calibration, validation or trial")
    role = _ROLES[row_type]
    if role is None and not name:
        raise ValueError("name is empty, but a trial needs its stimulus's name")
    point = (_parse_pixel("x", x_text, screen_px[0]), _parse_pixel("y", y_text, screen_px[1])) if role else None
    return LogRow(line_number, start_s, end_s, role, name, point, condition, attributes)


def _parse_time(column: str, text: str) -> float:
    time_s = parse_number(column, text)
    if abs(time_s) > MAX_DURATION_S:
        raise ValueError(f"{column} is {text[:30]}, past the limit of {MAX_DURATION_S} seconds from the video's start")
    return time_s


def _parse_pixel(column: str, text: str, side_px: int) -> float:
    if text.endswith("%"):
        raise ValueError(f"{column} is {text[:30]}, but must be in pixels")
    value_px = parse_number(column, text.removesuffix("px").rstrip())
    if has_ambiguous_separator(text) and 1000 * value_px <= side_px:
        raise ValueError(f"{column} {text} could be {value_px:g} or {1000 * value_px:g}; write it without a separator")
    if not -EDGE_TOLERANCE <= value_px / side_px <= 1 + EDGE_TOLERANCE:
        raise ValueError(f"{column} is {text[:30]}, outside the range 0 to {side_px} of the manifest's screen_px")
    return value_px / side_px


def _merge_rows(rows: list[LogRow]) -> list[LogRow]:
    """Trim small overlaps, and join consecutive rows of one stationary target."""
    merged_rows = rows[:1]
    for row in rows[1:]:
        previous_row = merged_rows[-1]
        if previous_row.end_s - row.start_s > MAX_OVERLAP_S or math.isclose(row.start_s, previous_row.start_s):
            raise FileFormatError(f"line {row.line_number}: overlaps line {previous_row.line_number} in time")
        is_same_target = row.point and (row.point, row.role) == (previous_row.point, previous_row.role)
        if is_same_target and row.start_s - previous_row.end_s <= MAX_OVERLAP_S:
            merged_rows[-1] = replace(previous_row, end_s=row.end_s)
        else:
            merged_rows[-1:] = [replace(previous_row, end_s=min(previous_row.end_s, row.start_s)), row]
    return merged_rows
