"""The analysis of a study. The review window, the report and every export read it; one session is a study too."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..session.areas import load_areas
from ..session.design_file import DesignFile
from ..session.file_names import AREAS, HEADER, STUDY_FILE, VIDEO
from ..session.images import get_natural_sort_key
from ..session.reader import read_session_header
from ..session.schema import normalize_participant_code
from ..session.study import Participant, Study, open_study
from .area_catalog import WHOLE_SESSION, AreaCatalog
from .data_quality import (
    ExclusionCriteria,
    ExclusionReason,
    ParticipantQuality,
    average_accuracies,
    compute_finite_mean,
)
from .session_analysis import SessionAnalysis, TrialAnalysis, analyze_session


@dataclass(frozen=True, eq=False)
class ParticipantAnalysis:
    code: str
    sessions: tuple[SessionAnalysis, ...]
    quality: ParticipantQuality


@dataclass(frozen=True)
class TrialFilter:
    """None matches every value."""

    participant: str | None = None
    stimulus: str | None = None
    condition: str | None = None
    trial_number: int | None = None

    def matches(self, trial: TrialAnalysis) -> bool:
        return (
            self.participant in (None, trial.session.participant)
            and self.stimulus in (None, trial.stimulus)
            and self.condition in (None, trial.record.condition)
            and self.trial_number in (None, trial.number)
        )


@dataclass(frozen=True, eq=False)
class StudyAnalysis:
    study: Study
    participants: tuple[ParticipantAnalysis, ...]
    criteria: ExclusionCriteria = field(default_factory=ExclusionCriteria)

    @cached_property
    def sessions(self) -> list[SessionAnalysis]:
        return [session for participant in self.participants for session in participant.sessions]

    @cached_property
    def trials(self) -> list[TrialAnalysis]:
        return [trial for session in self.sessions for trial in session.trials]

    @cached_property
    def trials_by_stimulus(self) -> dict[str, list[TrialAnalysis]]:
        """Sorted by name, or for one participant in order of presentation; followed by `WHOLE_SESSION`."""
        names = list(dict.fromkeys(trial.stimulus for trial in self.trials))
        if len(self.study.participants) > 1:
            names.sort(key=get_natural_sort_key)
        trials: dict[str, list[TrialAnalysis]] = {name: [] for name in (*names, WHOLE_SESSION)}
        for trial in (*self.trials, *(session.whole_session for session in self.sessions)):
            trials[trial.stimulus].append(trial)
        return trials

    @cached_property
    def conditions(self) -> list[str]:
        return sorted({trial.record.condition for trial in self.trials if trial.record.condition})

    @cached_property
    def exclusions(self) -> dict[str, list[ExclusionReason]]:
        """The reasons for each excluded participant, by code."""
        reasons = {
            participant.code: self.criteria.find_reasons(participant.quality) for participant in self.participants
        }
        return {code: participant_reasons for code, participant_reasons in reasons.items() if participant_reasons}

    def select_trials(self, trial_filter: TrialFilter) -> list[TrialAnalysis]:
        """The trials of a group result. Exclusions do not apply to a result about one participant."""
        is_group = trial_filter.participant is None and len(self.study.participants) > 1
        excluded_codes = self.exclusions if is_group else {}
        stimulus = trial_filter.stimulus
        return [
            trial
            for trial in (self.trials if stimulus is None else self.trials_by_stimulus.get(stimulus, []))
            if trial_filter.matches(trial) and trial.session.participant not in excluded_codes
        ]

    def require_trials(self, trial_filter: TrialFilter) -> list[TrialAnalysis]:
        """As `select_trials`, with whole sessions if the study has no trials. An empty result raises FoveateError."""
        if not self.trials and trial_filter.stimulus is None:
            trial_filter = replace(trial_filter, stimulus=WHOLE_SESSION)
        if trials := self.select_trials(trial_filter):
            return trials
        if any(trial_filter.matches(trial) for group in self.trials_by_stimulus.values() for trial in group):
            raise FoveateError(
                f"{self.study.path}: every participant is excluded; see --format quality, and change "
                "--min-tracked-share or --max-error-deg"
            )
        terms = [
            f'{name.replace("_", " ")} "{value}"' for name, value in vars(trial_filter).items() if value is not None
        ]
        raise FoveateError(f"{self.study.path}: has no trial with {' and '.join(terms)}")

    def find_video_directory(self, session: SessionAnalysis) -> Path | None:
        """The session directory that has this session's face video: its own, or that of the original of a retrack."""
        if (session.path / VIDEO).exists():
            return session.path
        if original_name := session.header.retracked_from:
            for path in (session.path.parent / Path(original_name).name, *self.study.superseded_paths):
                if path.name == original_name and (path / VIDEO).exists():
                    header = read_session_header(path)
                    if (header.participant, header.started) == (session.header.participant, session.header.started):
                        return path
        return None

    def load_area_catalog(self, path: Path | None = None) -> AreaCatalog:
        """Load `path`, or by default the study's areas and those of its sessions."""
        design = self.study.design
        design_names = [trial.stimulus_name for trial in design.iterate_trials()] if design else []
        names = tuple(dict.fromkeys((*self.trials_by_stimulus, *design_names, WHOLE_SESSION)))
        if path:
            return AreaCatalog(path, {path: load_areas(path)}, names)
        session_files = [file for entry in self.study.sessions if (file := entry.path / AREAS).exists()]
        return AreaCatalog.load(_find_areas_path(self.study), session_files, names)


def analyze_participant(study: Study, participant: Participant) -> ParticipantAnalysis:
    sessions = tuple(
        analyze_session(session, records, participant.code, number)
        for number, (session, records) in enumerate(study.read_sessions(participant), 1)
    )
    trials = [trial for session in sessions for trial in session.trials]
    intervals = trials or [session.whole_session for session in sessions]
    duration_s = sum(interval.duration_s for interval in intervals)
    tracked_s = sum(interval.tracked_s for interval in intervals)
    quality = ParticipantQuality(
        trial_count=len(trials),
        tracked_share=min(1.0, tracked_s / duration_s) if duration_s > 0 else math.nan,
        accuracy=average_accuracies([session.quality for session in sessions]),
        precision_deg=compute_finite_mean(session.quality.precision_deg for session in sessions),
        frame_rate_hz=compute_finite_mean(session.quality.frame_rate_hz for session in sessions),
        distance_cm=compute_finite_mean(session.viewpoint.distance_mm / 10 for session in sessions),
        is_screen_assumed=any(session.header.screen_assumed for session in sessions),
    )
    return ParticipantAnalysis(participant.code, sessions, quality)


def open_recorded_study(path: Path, participant_codes: Sequence[str] = ()) -> Study:
    """Open a study that has sessions, restricted to `participant_codes` if there are any."""
    study = _attach_design(open_study(path))
    if not study.participants:
        raise FoveateError(next(iter(study.unreadable_sessions), f"{study.path}: has no sessions yet"))
    if not participant_codes:
        return study
    by_key = {normalize_participant_code(participant.code): participant for participant in study.participants}
    for code in participant_codes:
        if normalize_participant_code(code) not in by_key:
            raise FoveateError(f'{study.path}: has no participant "{code}"')
    keys = set(map(normalize_participant_code, participant_codes))
    return replace(study, participants=tuple(participant for key, participant in by_key.items() if key in keys))


def analyze_study(
    study: Study, criteria: ExclusionCriteria | None = None, report_progress: ProgressCallback = lambda *_: None
) -> StudyAnalysis:
    """Raises FoveateError if any session is unreadable, since a result without it would be incomplete."""

    def analyze_participants() -> Iterator[ParticipantAnalysis]:
        for index, participant in enumerate(study.participants):
            report_progress("Reading sessions", index, len(study.participants))
            yield analyze_participant(study, participant)

    if study.unreadable_sessions:
        raise FoveateError(study.unreadable_sessions[0])
    return StudyAnalysis(study, tuple(analyze_participants()), criteria or ExclusionCriteria())


def _attach_design(study: Study) -> Study:
    """A session that is opened on its own takes its video stimuli and its areas from the study that contains it."""
    if (study.path / HEADER).exists():
        for directory in study.path.resolve().parents[:2]:
            with suppress(FoveateError):
                return replace(study, path=directory, design=DesignFile.read(directory / STUDY_FILE).parse_design())
    return study


def _find_areas_path(study: Study) -> Path:
    """A session outside a study uses the areas file of its parent directory, if that file exists."""
    shared_path = study.path.resolve().parent / AREAS
    return shared_path if (study.path / HEADER).exists() and shared_path.exists() else study.areas_path
