"""Reads the table of target positions for a video, by frame index or by time."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ..core.clock import MAX_FRAME_GAP_S
from ..core.format_errors import FileFormatError
from ..core.number_parsing import is_missing, parse_integer, parse_number, parse_optional_number
from ..core.table_reading import open_table, wrap_row_errors

MAX_FILE_BYTES = 20_000_000
MAX_TARGET_COUNT = 50_000  # 28 minutes at 30 frames per second
MAX_FRAME_INDEX = 10**9
MAX_TIME_S = 10**6
OFF_SCREEN_MARGIN = 0.25  # coordinates further outside 0 to 1 are pixels or percentages
_TIME_TOLERANCE_S = 0.006  # covers times that were rounded to two decimals
_MAX_CLOCK_OFFSET_S = 0.1  # a time column that is further from 0 at frame 0 is on another clock than the video
_MAX_PURSUIT_STEP = 0.1  # a target that moves further between two rows has jumped

type Point = tuple[float, float]  # normalized screen coordinates


@dataclass(frozen=True)
class TargetFile:
    """Targets are looked up by time if `timed_points` is not empty, and otherwise by frame index."""

    path: Path
    points: dict[int, Point]  # by frame index, from 0; empty without a column `frame`
    timed_points: list[tuple[float, Point | None]] = field(default_factory=list)  # sorted by time; None ends a target

    @property
    def last_frame_index(self) -> int | None:
        return None if self.timed_points else max(self.points)

    @property
    def end_s(self) -> float | None:
        return next((time_s for time_s, point in reversed(self.timed_points) if point), None)

    def get_target(self, frame_index: int, time_s: float) -> Point | None:
        """The target in a frame, whose `time_s` counts from the video's first frame."""
        if not self.timed_points:
            return self.points.get(frame_index)
        index = bisect_left(self.timed_points, time_s, key=lambda row: row[0])
        neighbors = self.timed_points[max(index - 1, 0) : index + 1]
        nearest_s, nearest_point = min(neighbors, key=lambda row: abs(row[0] - time_s))
        if abs(nearest_s - time_s) <= _TIME_TOLERANCE_S:
            return nearest_point
        (start_s, start_point), (end_s, end_point) = neighbors[0], neighbors[-1]
        if len(neighbors) < 2 or start_point is None or end_point is None:
            return None
        if start_point == end_point:
            return start_point
        if end_s - start_s > MAX_FRAME_GAP_S:
            return None
        if math.dist(start_point, end_point) > _MAX_PURSUIT_STEP:
            return nearest_point
        fraction = (time_s - start_s) / (end_s - start_s)
        return start_point[0] + fraction * (end_point[0] - start_point[0]), start_point[1] + fraction * (
            end_point[1] - start_point[1]
        )


def read_target_file(path: Path) -> TargetFile:
    """Read the columns `x`, `y`, and `frame`, `time_s` or both. A row with neither x nor y has no target."""
    points: dict[int, Point] = {}
    frame_times_s: dict[int, float | None] = {}
    timed_points: dict[float, Point | None] = {}
    with open_table(path, (("frame", "time_s"), "x", "y"), MAX_FILE_BYTES, errors="replace") as table:
        has_frames = "frame" in table.column_names
        if not has_frames and (unit := table.layout.get_unit(table.column_names.index("time_s"))) not in ("", "s"):
            raise FileFormatError(f"column time_s has the unit {unit}, but must be in seconds")
        for line_number, (frame_text, time_text, x_text, y_text) in table.read_rows("frame", "time_s", "x", "y"):
            with wrap_row_errors(line_number):
                if is_missing(x_text) and is_missing(y_text):
                    if not has_frames and time_text:
                        timed_points.setdefault(_parse_time_s(time_text), None)
                    continue
                point = _parse_coordinate("x", x_text), _parse_coordinate("y", y_text)
                if has_frames:
                    frame_index = _parse_frame_index(frame_text)
                    frame_times_s[frame_index] = parse_optional_number(time_text)
                    if points.setdefault(frame_index, point) != point:
                        raise ValueError(f"frame {frame_index} already has another target")
                else:
                    time_s = _parse_time_s(time_text)
                    if timed_points.get(time_s) not in (None, point):
                        raise ValueError(f"time_s {time_s:g} already has another target")
                    timed_points[time_s] = point
            if len(points) + len(timed_points) > MAX_TARGET_COUNT:
                raise FileFormatError(f"has more than the limit of {MAX_TARGET_COUNT} targets")
        if not points and not any(timed_points.values()):
            raise FileFormatError("has no targets under its header")
    timed_rows = _build_timed_points(points, frame_times_s) if has_frames else sorted(timed_points.items())
    return TargetFile(path, points, timed_rows)


def _build_timed_points(
    points: dict[int, Point], frame_times_s: dict[int, float | None]
) -> list[tuple[float, Point | None]]:
    """The rows by time if every frame has an increasing time on the video's clock; otherwise an empty list."""
    rows = [(index, time_s) for index, time_s in sorted(frame_times_s.items()) if time_s is not None]
    if len(rows) < max(len(points), 2):
        return []
    (first_index, first_s), (last_index, last_s) = rows[0], rows[-1]
    frame_interval_s = (last_s - first_s) / (last_index - first_index)
    if abs(first_s - first_index * frame_interval_s) > _MAX_CLOCK_OFFSET_S or not 0 < frame_interval_s < 2:
        return []
    timed_points: list[tuple[float, Point | None]] = [(first_s, points[first_index])]
    for (previous_index, previous_s), (index, time_s) in pairwise(rows):
        if time_s <= previous_s:
            return []
        if index > previous_index + 1:  # the frames between them have no target
            timed_points.append(((previous_s + time_s) / 2, None))
        timed_points.append((time_s, points[index]))
    return timed_points


def _parse_frame_index(text: str) -> int:
    frame_index = parse_integer("frame", text)
    if not 0 <= frame_index <= MAX_FRAME_INDEX:
        raise ValueError(f"column frame: {frame_index:g} is outside the range 0 to {MAX_FRAME_INDEX}")
    return frame_index


def _parse_time_s(text: str) -> float:
    time_s = parse_number("time_s", text)
    if not 0 <= time_s <= MAX_TIME_S:
        raise ValueError(f"column time_s: {time_s:g} is outside the range 0 to {MAX_TIME_S} (from the first frame)")
    return time_s


def _parse_coordinate(name: str, text: str) -> float:
    value = parse_number(name, text)
    if not -OFF_SCREEN_MARGIN <= value <= 1 + OFF_SCREEN_MARGIN:
        raise ValueError(f"column {name}: {value:g} is outside the range 0 to 1 (normalized screen coordinates)")
    return value
