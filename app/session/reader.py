"""Opens a session directory, whether its recording finished or was interrupted."""

import json
import math
import os
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError

from ..core.arrays import Array, Mask
from ..core.errors import FoveateError, format_validation_error
from ..core.files import read_text, wrap_read_errors
from ..core.migrations import SESSION_FORMAT
from ..core.viewpoint import Viewpoint
from . import schema
from .file_names import EVENTS, GAZE, HEADER, VIDEO
from .schema import FINISHED, SESSION_TASKS_PROFILE_NAME, Event, EventKind, SessionHeader, TaskRole
from .stored_files import MAX_JSON_BYTES, read_json_lines, read_table
from .trials import RecordedTrial, Span, find_spans, find_trials

TRUNCATED = "cut short, by a crash or a full disk"  # the ending of a session without an end event
_DEFAULT_INTERVAL_S = 1 / 30
_EVENT_LIST = TypeAdapter(list[Event])


@dataclass(frozen=True, eq=False)
class Session:
    path: Path
    header: SessionHeader
    gaze: pl.DataFrame  # one row per tracked frame; unmeasured values are null
    events: list[Event]  # sorted by time

    def get_columns(self, *names: str) -> Array:
        """(n, len(names)), with NaN for null."""
        return self.gaze.select(pl.col(names).cast(pl.Float64)).to_numpy(order="c")

    def get_on_screen_gaze(self) -> Array:
        """(n, 2) smoothed gaze, with NaN where it is missing or off the screen."""
        columns = self.get_columns("x", "y", "on_screen")
        return np.where(columns[:, 2:] == 1, columns[:, :2], np.nan)

    @cached_property
    def time_s(self) -> Array:
        return self.gaze["time_s"].to_numpy()

    @cached_property
    def interval_s(self) -> float:
        """The median frame interval."""
        return float(np.median(np.diff(self.time_s))) if len(self.time_s) > 1 else _DEFAULT_INTERVAL_S

    @property
    def duration_s(self) -> float:
        return float(self.time_s[-1]) + self.interval_s

    @cached_property
    def viewpoint(self) -> Viewpoint:
        distances_mm = self.gaze["head_z_mm"].drop_nulls().to_numpy()
        return Viewpoint(self.header.screen, float(np.median(distances_mm)) if len(distances_mm) else math.nan)

    @property
    def ending(self) -> str:
        """`FINISHED`, `STOPPED`, `TRUNCATED`, or the error message of a failure."""
        return next((event.name for event in self.filter_events(EventKind.END)), TRUNCATED)

    @property
    def participant_key(self) -> str:
        """A key that is equal for all sessions of one participant, and unique for a session without a code."""
        return self.header.participant_key or str(self.path)

    @property
    def is_finished(self) -> bool:
        return self.ending == FINISHED

    @property
    def video_path(self) -> Path:
        if not (self.path / VIDEO).exists():
            raise FoveateError(f"{self.path}: has no face video; {VIDEO} is stored only on request")
        return self.path / VIDEO

    @cached_property
    def trials(self) -> list[RecordedTrial]:
        return find_trials(self.events, self._display_end_s, self.path)

    @cached_property
    def _display_end_s(self) -> float:
        """The end of the last span. Stimuli continue while frames stall, so a later event can follow the last frame."""
        last_event_s = max((event.time_s for event in self.filter_events(EventKind.BLANK, EventKind.END)), default=0)
        return max(self.duration_s, min(last_event_s, self.duration_s + schema.MAX_IDLE_S))

    def filter_events(self, *kinds: EventKind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]

    def get_spans(self, kind: EventKind) -> list[Span]:
        return [span for span, _ in find_spans(self.events, kind, self._display_end_s)]

    def get_task_spans(self, role: TaskRole) -> list[Span]:
        return [span for span in self.get_spans(EventKind.TASK) if span.event.role is role]

    def mask_span_rows(self, spans: list[Span]) -> Mask:
        mask = np.zeros(len(self.time_s), bool)
        for span in spans:
            mask[span.get_rows(self.time_s)] = True
        return mask

    def mask_held_out_rows(self) -> Mask:
        """The rows on which accuracy may be measured.

        If the calibration was fitted to this session, that excludes its calibration tasks, and the rows that were
        tracked before the calibration of the first stimulus took effect.
        """
        if self.header.profile != SESSION_TASKS_PROFILE_NAME:
            return np.ones(len(self.time_s), bool)
        first_onset_s = min((event.time_s for event in self.filter_events(EventKind.STIMULUS)), default=math.inf)
        fit_times_s = [event.time_s for event in self.filter_events(EventKind.CALIBRATION) if event.file]
        start_s = max((time_s for time_s in fit_times_s if time_s <= first_onset_s), default=-math.inf)
        return (self.time_s >= start_s) & ~self.mask_span_rows(self.get_task_spans(TaskRole.CALIBRATION))

    def get_stimulus_names(self, time_s: Array) -> pl.Series:
        """The name of the displayed stimulus or task at each of the ascending `time_s`."""
        spans = self.get_spans(EventKind.STIMULUS) + self.get_spans(EventKind.TASK)
        indices = np.zeros(len(time_s), int)
        for index, span in enumerate(spans, 1):
            indices[span.get_rows(time_s)] = index
        return pl.Series([None, *(span.event.name for span in spans)], dtype=pl.String).gather(indices)


def open_session(path: str | PathLike[str]) -> Session:
    """`path` is the session directory, or its session.json."""
    directory = Path(path).parent if Path(path).name == HEADER else Path(path)
    header, events = read_session_metadata(directory)
    gaze = read_table(directory / GAZE, schema.GAZE_SCHEMA, schema.REQUIRED_GAZE_SCHEMA)
    if gaze.is_empty():
        raise FoveateError(f"{directory}: has no frames; the recording ended as it began")
    time_s = gaze["time_s"].to_numpy()
    if (np.diff(time_s) <= 0).any():
        raise FoveateError(f"{directory / GAZE}: is damaged: its time_s values are out of order")
    max_time_s = schema.get_max_time_s(len(time_s))
    if time_s[0] < 0 or time_s[-1] > max_time_s:
        raise FoveateError(
            f"{directory / GAZE}: is damaged: time_s runs from {time_s[0]:g} to {time_s[-1]:g}, "
            f"outside the range 0 to {max_time_s:g} for {len(time_s)} rows"
        )
    return Session(directory, header, gaze, events)


def find_sessions(directory: Path) -> list[Path]:
    """The session directories in and below `directory`. Raises FoveateError if there are none."""
    if not (paths := list_session_directories(directory)):
        raise FoveateError(f"{directory}: holds no sessions")
    return paths


def list_session_directories(directory: Path) -> list[Path]:
    """Sorted. Hidden directories, such as a trash directory or an unfinished import, are skipped."""
    paths, visited_paths = [], set()
    with wrap_read_errors(directory):
        for parent, subdirectories, file_names in os.walk(directory, followlinks=True):
            is_new = (resolved_path := os.path.realpath(parent)) not in visited_paths
            visited_paths.add(resolved_path)
            subdirectories[:] = [name for name in subdirectories if is_new and not name.startswith(".")]
            if is_new and HEADER in file_names:
                paths.append(Path(parent))
    return sorted(paths)


def read_session_header(directory: Path) -> SessionHeader:
    return _parse_header(directory, _upgrade_content(directory, _read_header_content(directory), []))


def read_session_metadata(directory: Path) -> tuple[SessionHeader, list[Event]]:
    """The header, and the events sorted by time, without reading the gaze table."""
    header_content = _read_header_content(directory)
    _upgrade_content(directory, header_content, [])  # a newer format may store its events differently
    lines = dict(read_json_lines(directory / EVENTS))
    content = _upgrade_content(directory, header_content, list(lines.values()))
    try:
        events = _EVENT_LIST.validate_python(content["events"])
    except ValidationError as error:
        line_number = list(lines)[int(error.errors()[0]["loc"][0])]
        cause = format_validation_error(error, 1)
        raise FoveateError(f"{directory / EVENTS}: line {line_number} is damaged: {cause}") from error
    return _parse_header(directory, content), sorted(events, key=lambda event: event.time_s)


def _read_header_content(directory: Path) -> dict[str, Any]:
    path = directory / HEADER
    try:
        content = json.loads(read_text(path, MAX_JSON_BYTES))
    except FoveateError as error:
        if isinstance(error.__cause__, FileNotFoundError | NotADirectoryError):
            raise FoveateError(f"{directory}: is not a session directory: it has no {HEADER}") from error
        raise
    except ValueError, RecursionError:
        content = None
    if not isinstance(content, dict) or "format_version" not in content:
        raise FoveateError(f"{path}: is damaged, or is not a session's header")
    return content


def _upgrade_content(directory: Path, header: dict[str, Any], events: list[dict[str, Any]]) -> dict[str, Any]:
    try:
        return SESSION_FORMAT.upgrade({"header": header, "events": events}, header["format_version"])
    except FoveateError as error:
        raise FoveateError(f"{directory / HEADER}: {error}") from error


def _parse_header(directory: Path, content: dict[str, Any]) -> SessionHeader:
    try:
        return SessionHeader.model_validate(content["header"] | {"format_version": SESSION_FORMAT.version})
    except ValidationError as error:
        raise FoveateError(f"{directory / HEADER}: is damaged: {format_validation_error(error)}") from error
