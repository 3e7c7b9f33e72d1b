"""The state of a review: the study's analysis, the selection, and the results that the window displays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..analysis.area_catalog import WHOLE_SESSION, AreaCatalog
from ..analysis.area_results import AreaSummary, check_area_units, list_areas, summarize_areas
from ..analysis.data_quality import ExclusionCriteria
from ..analysis.session_analysis import Ending, SessionAnalysis, TrialAnalysis
from ..analysis.study_analysis import (
    ParticipantAnalysis,
    StudyAnalysis,
    TrialFilter,
    analyze_participant,
    open_recorded_study,
)
from ..analysis.time_course import TimeCourse, compute_plotted_time_courses
from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..export.figure import MAX_OVERVIEW_SCANPATH_COUNT, Figure, create_figure
from ..session.reader import Session, open_session
from ..session.reference.attached import load_reference_trace
from ..session.trace import Trace
from .review_areas import AreaEditor
from .signals import Signal

PREVIEW_PARTICIPANT_COUNT = 5  # a larger study is displayed with these while the others load


@dataclass(frozen=True)
class LoadedStudy:
    analysis: StudyAnalysis
    catalog: AreaCatalog
    warnings: tuple[str, ...]
    is_complete: bool


@dataclass(frozen=True, eq=False)
class SessionTraces:
    """The frames of the one session on display."""

    session: Session
    reference: Trace | None
    video_directory: Path | None


@dataclass(frozen=True, eq=False)
class ReviewResults:
    trials: list[TrialAnalysis]  # empty if every selected participant is excluded
    figure: Figure
    area_summaries: list[AreaSummary]
    time_courses: list[TimeCourse]
    traces: SessionTraces | None  # for a single trial

    @cached_property
    def duration_s(self) -> float:
        return max((trial.duration_s for trial in self.trials), default=0.0)

    def get_gaze_points(self, elapsed_s: float) -> list[Array]:
        """Each trial's gaze in the figure's coordinates; NaN where it is missing, or after the trial's end."""
        return [
            self.figure.map_gaze(trial, trial.session.gaze.get_point(trial.start_s + elapsed_s))
            if elapsed_s < trial.duration_s
            else np.full(2, np.nan)
            for trial in self.trials
        ]

    def get_reference_point(self, elapsed_s: float) -> Array | None:
        if not (self.traces and self.traces.reference):
            return None
        time_s = self.trials[0].start_s + elapsed_s
        return np.asarray(self.traces.reference.slice_interval(time_s - 1, 2).interpolate(np.array([time_s]))[0])


def load_study(path: Path, report_progress: ProgressCallback, is_preview: bool = False) -> LoadedStudy:
    """Analyze every readable participant, or only the first few, on any thread. Unreadable ones become warnings."""
    study = open_recorded_study(path)
    participants: list[ParticipantAnalysis] = []
    errors = list(study.unreadable_sessions)
    for index, participant in enumerate(study.participants):
        report_progress("Reading sessions", index, len(study.participants))
        if is_preview and len(participants) == PREVIEW_PARTICIPANT_COUNT:
            preview = StudyAnalysis(study, tuple(participants))
            return LoadedStudy(preview, preview.load_area_catalog(), (), is_complete=False)
        try:
            participants.append(analyze_participant(study, participant))
        except FoveateError as error:
            errors.append(str(error))
    if not participants:
        raise FoveateError(errors[0])
    analysis = StudyAnalysis(replace(study, unreadable_sessions=tuple(errors)), tuple(participants))
    catalog = analysis.load_area_catalog()
    return LoadedStudy(analysis, catalog, (*errors, *_list_warnings(analysis, catalog)), is_complete=True)


def _list_warnings(analysis: StudyAnalysis, catalog: AreaCatalog) -> list[str]:
    warnings = []
    session, *other_sessions = analysis.sessions
    if not other_sessions and session.ending is not Ending.FINISHED:
        warnings.append(f"the recording ended early: {session.end_message}")
    if catalog.path.parent == analysis.study.path and (unmatched_areas := catalog.find_unmatched_areas()):
        warnings.append(f"no stimulus matches the areas {list_areas(unmatched_areas)}")
    try:
        check_area_units(analysis, catalog)
    except FoveateError as error:
        warnings.append(str(error))
    return warnings


class ReviewState:
    """`changed` is emitted when the results of `plan_results` would differ."""

    def __init__(self, loaded: LoadedStudy) -> None:
        self.changed = Signal[()]()
        self.analysis = loaded.analysis
        self.is_complete = loaded.is_complete
        self.editor = AreaEditor(loaded.catalog, next(iter(self.analysis.trials_by_stimulus)))
        self.editor.changed.connect(self._handle_editor_change)
        self.trial_filter = TrialFilter(stimulus=self.editor.stimulus)
        self.reference_shift_s = 0.0  # a manual change of the clock offset that is displayed but not yet saved
        self._catalog = loaded.catalog

    @property
    def stimulus(self) -> str:
        return self.editor.stimulus

    def replace_study(self, loaded: LoadedStudy) -> None:
        """Keep the selection, the exclusion criteria and the undo history."""
        self.analysis = replace(loaded.analysis, criteria=self.analysis.criteria)
        self.is_complete = loaded.is_complete
        self.reference_shift_s = 0.0
        self._catalog = self.editor.catalog = replace(self.editor.catalog, stimulus_names=loaded.catalog.stimulus_names)
        self.changed.emit()

    def select_participant(self, code: str | None) -> None:
        self._set_filter(replace(self.trial_filter, participant=code, trial_number=None))

    def select_condition(self, condition: str | None) -> None:
        self._set_filter(replace(self.trial_filter, condition=condition, trial_number=None))

    def select_trial(self, number: int | None) -> None:
        self._set_filter(replace(self.trial_filter, trial_number=number))

    def set_criteria(self, criteria: ExclusionCriteria) -> None:
        self.analysis = replace(self.analysis, criteria=criteria)
        self.changed.emit()

    def list_presentations(self) -> list[TrialAnalysis]:
        """The trials of the selected stimulus and condition, if they are all one participant's."""
        trials = self.analysis.select_trials(replace(self.get_effective_filter(), trial_number=None))
        return trials if len({trial.session.participant for trial in trials}) == 1 else []

    def get_effective_filter(self) -> TrialFilter:
        """A whole session has no condition."""
        return replace(self.trial_filter, condition=None) if self.stimulus == WHOLE_SESSION else self.trial_filter

    def find_selected_session(self) -> SessionAnalysis | None:
        """The session to which the selection is confined, if it is confined to one."""
        code = self.trial_filter.participant
        if code is None and len(self.analysis.study.participants) > 1:
            return None
        sessions = {session for session in self.analysis.sessions if code in (None, session.participant)}
        if len(sessions) > 1:
            sessions = {trial.session for trial in self.analysis.select_trials(self.get_effective_filter())}
        return sessions.pop() if len(sessions) == 1 else None

    def create_bare_figure(self) -> Figure:
        """The selected stimulus without gaze."""
        analysis = self.analysis
        trials = analysis.select_trials(self.get_effective_filter()) or analysis.trials_by_stimulus.get(self.stimulus)
        return create_figure(trials or [analysis.sessions[0].whole_session])

    def plan_results(self) -> Callable[[], ReviewResults]:
        """Return a function that computes the current selection's results on any thread."""
        analysis, catalog, stimulus = self.analysis, self.editor.catalog, self.stimulus
        trial_filter = self.get_effective_filter()
        bare_figure = self.create_bare_figure()

        def compute_results() -> ReviewResults:
            trials = analysis.select_trials(trial_filter)
            figure = bare_figure.with_heatmap(trials)
            return ReviewResults(
                trials=trials,
                figure=figure.with_scanpaths(trials[:MAX_OVERVIEW_SCANPATH_COUNT]),
                area_summaries=summarize_areas(trials, catalog, stimulus),
                time_courses=compute_plotted_time_courses(trials, catalog),
                traces=_load_traces(analysis, trials[0]) if len(trials) == 1 else None,
            )

        return compute_results

    def _set_filter(self, trial_filter: TrialFilter) -> None:
        previous_session = self.find_selected_session()
        self.trial_filter = trial_filter
        if self.find_selected_session() is not previous_session:
            self.reference_shift_s = 0.0
        self.changed.emit()

    def _handle_editor_change(self) -> None:
        has_new_areas = self.editor.catalog is not self._catalog
        self._catalog = self.editor.catalog
        if self.trial_filter.stimulus != self.stimulus:
            self._set_filter(replace(self.trial_filter, stimulus=self.stimulus, trial_number=None))
        elif has_new_areas:
            self.changed.emit()


def _load_traces(analysis: StudyAnalysis, trial: TrialAnalysis) -> SessionTraces:
    session = open_session(trial.session.path)
    return SessionTraces(session, load_reference_trace(session), analysis.find_video_directory(trial.session))
