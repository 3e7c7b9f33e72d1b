"""The analysis of one session. It stores no frames, so that the analyses of an entire study fit in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.viewpoint import Viewpoint
from ..session.design import FREE_VIEWING_NAME
from ..session.file_names import AREAS
from ..session.reader import TRUNCATED, Session
from ..session.schema import FINISHED, STOPPED, Event, EventKind, Rectangle, SessionHeader
from ..session.trials import RecordedTrial, Span
from .area_catalog import WHOLE_SESSION
from .data_quality import SessionQuality, measure_session_quality
from .fixations import Fixations, find_fixations
from .gaze_intervals import GazeIntervals, build_gaze_intervals, clamp_fixations, compute_frame_ends_s


class Ending(StrEnum):
    FINISHED = "finished"
    STOPPED = "stopped"
    TRUNCATED = "truncated"  # the session has no end event
    FAILED = "failed"


_ENDING_BY_NAME = {FINISHED: Ending.FINISHED, STOPPED: Ending.STOPPED, TRUNCATED: Ending.TRUNCATED}


@dataclass(frozen=True, eq=False)
class SessionAnalysis:
    path: Path
    header: SessionHeader
    participant: str
    number: int  # from 1, among the participant's sessions
    end_message: str  # `Session.ending`, which can contain paths
    duration_s: float
    viewpoint: Viewpoint
    records: Sequence[RecordedTrial]
    unsplit_fixations: Fixations
    fixations: Fixations  # split at the onset and the offset of each trial
    gaze: GazeIntervals
    quality: SessionQuality

    @property
    def ending(self) -> Ending:
        return _ENDING_BY_NAME.get(self.end_message, Ending.FAILED)

    @property
    def is_calibrated(self) -> bool:
        return self.header.calibrator is not None

    @cached_property
    def areas_path(self) -> Path:
        """The session's own areas file, which need not exist."""
        return self.path / AREAS

    @cached_property
    def trials(self) -> list[TrialAnalysis]:
        tracked_s = self.gaze.sum_per_bin(_get_boundaries_s(self.records))[::2].tolist()
        return [TrialAnalysis(self, *fields) for fields in zip(self.records, tracked_s, strict=True)]

    @cached_property
    def whole_session(self) -> TrialAnalysis:
        """The entire session, in the form of a trial without a number."""
        span = Span(Event(time_s=0, kind=EventKind.STIMULUS, name=WHOLE_SESSION), self.duration_s)
        record = RecordedTrial(0, span, None, None, self.ending is Ending.FINISHED)
        return TrialAnalysis(self, record, float(self.gaze.duration_s.sum()))

    def find_trial_indices(self, time_s: Array) -> Array:
        """For each time, the index of the trial that contains it, or -1."""
        indices = np.searchsorted([trial.start_s for trial in self.trials], time_s, "right") - 1
        ends_s = np.array([*(trial.end_s for trial in self.trials), -np.inf])
        return np.where(time_s < ends_s[indices], indices, -1)


@dataclass(frozen=True, eq=False, slots=True)
class TrialAnalysis:
    session: SessionAnalysis
    record: RecordedTrial
    tracked_s: float  # the time with gaze, on the screen or off it

    @property
    def number(self) -> int | None:
        return self.record.number or None

    @property
    def stimulus(self) -> str:
        return self.record.stimulus

    @property
    def screen_rect(self) -> Rectangle:
        return self.record.screen_rect

    @property
    def start_s(self) -> float:
        return self.record.span.event.time_s

    @property
    def end_s(self) -> float:
        return self.record.span.end_s

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def tracked_share(self) -> float:
        return min(1.0, self.tracked_s / self.duration_s) if self.duration_s > 0 else 0.0

    @property
    def has_screen_recording(self) -> bool:
        """Whether `record.media_path` shows this participant's own screen instead of a common stimulus."""
        return self.stimulus == FREE_VIEWING_NAME and self.record.media_path is not None

    def get_fixations(self) -> Fixations:
        if self.number is None:
            return self.session.unsplit_fixations
        return self.session.fixations.select_starting(self.start_s, self.end_s)

    def get_gaze(self) -> GazeIntervals:
        return self.session.gaze.clip(self.start_s, self.end_s)


def analyze_session(
    session: Session, records: Sequence[RecordedTrial], participant: str, number: int = 1
) -> SessionAnalysis:
    """`records` are the session's trials, numbered across the participant's sessions."""
    time_s = session.time_s
    raw_gaze = session.get_columns("raw_x", "raw_y")
    degrees = session.viewpoint.to_degrees(raw_gaze)
    smoothed_gaze = session.get_on_screen_gaze()
    fixations = clamp_fixations(find_fixations(time_s, degrees, raw_gaze), time_s, np.isfinite(smoothed_gaze[:, 0]))
    frame_ends_s = compute_frame_ends_s(time_s, session.interval_s)
    boundaries_s = _get_boundaries_s(records)
    duration_s = float(boundaries_s.max(initial=session.duration_s))
    is_valid = session.gaze["valid"].to_numpy() == 1
    return SessionAnalysis(
        path=session.path,
        header=session.header,
        participant=participant,
        number=number,
        end_message=session.ending,
        duration_s=duration_s,
        viewpoint=session.viewpoint,
        records=records,
        unsplit_fixations=fixations,
        fixations=fixations.split(boundaries_s),
        gaze=build_gaze_intervals(time_s, frame_ends_s, is_valid, smoothed_gaze, fixations),
        quality=measure_session_quality(session, degrees, frame_ends_s, duration_s, fixations),
    )


def _get_boundaries_s(records: Sequence[RecordedTrial]) -> Array:
    """The onset and the offset of each trial, alternating."""
    return np.ravel([(record.span.event.time_s, record.span.end_s) for record in records])
