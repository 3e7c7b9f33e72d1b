"""A study: an optional design, and participants with their sessions and trials."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from ..core.errors import FoveateError
from .design import FREE_VIEWING_NAME, FreeViewingStep, StudyDesign
from .design_file import DesignFile
from .file_names import AREAS, HEADER, STIMULI, STUDY_FILE
from .images import get_natural_sort_key
from .reader import Session, list_session_directories, open_session, read_session_header, read_session_metadata
from .schema import EventKind, SessionHeader
from .trials import RecordedTrial


@dataclass(frozen=True)
class Stimulus:
    name: str
    media_path: Path | None  # an image or a video; None if only the name is known


@dataclass(frozen=True)
class SessionEntry:
    path: Path
    header: SessionHeader


@dataclass(frozen=True)
class Participant:
    code: str  # for a session without a code, its directory's path in the study
    sessions: tuple[SessionEntry, ...]  # in order of recording


@dataclass(frozen=True, eq=False)
class Study:
    """Opening a study reads only the headers. `read_sessions` reads one participant's gaze."""

    path: Path
    design: StudyDesign | None
    participants: tuple[Participant, ...]  # sorted by code
    superseded_paths: tuple[Path, ...] = ()  # sessions that are omitted because a retrack or a copy is included
    unreadable_sessions: tuple[str, ...] = ()  # one error message for each session with an invalid header

    @property
    def title(self) -> str:
        return (self.design and self.design.title) or self.path.resolve().name

    @property
    def areas_path(self) -> Path:
        """The study's areas of interest. The file may not exist, and each session may have its own."""
        return self.path / AREAS

    @property
    def sessions(self) -> list[SessionEntry]:
        return [entry for participant in self.participants for entry in participant.sessions]

    def read_sessions(self, participant: Participant) -> Iterator[tuple[Session, list[RecordedTrial]]]:
        """Yield each session with its trials, whose numbers are unique across the participant's sessions."""
        last_number = 0
        for entry in participant.sessions:
            session = open_session(entry.path)
            number_offset = last_number if session.trials and session.trials[0].number <= last_number else 0
            trials = [self._resolve_trial(trial, number_offset) for trial in session.trials]
            last_number = max((trial.number for trial in trials), default=last_number)
            yield session, trials

    def list_stimuli(self) -> list[Stimulus]:
        """The design's stimuli, then those that only the sessions contain."""
        media_paths = dict(self._design_media_paths)
        for entry in self.sessions:
            for event in read_session_metadata(entry.path)[1]:
                if event.kind is EventKind.STIMULUS and not media_paths.get(event.name):
                    media_paths[event.name] = entry.path / STIMULI / event.file if event.file else None
        return [Stimulus(name, path) for name, path in media_paths.items()]

    @cached_property
    def _design_media_paths(self) -> dict[str, Path | None]:
        if self.design is None:
            return {}
        paths: dict[str, Path | None] = {
            trial.stimulus_name: self.path / trial.stimulus for trial in self.design.iterate_trials()
        }
        has_free_viewing = any(isinstance(step, FreeViewingStep) for step in self.design.steps)
        return paths | ({FREE_VIEWING_NAME: None} if has_free_viewing else {})

    def _resolve_trial(self, trial: RecordedTrial, number_offset: int) -> RecordedTrial:
        """A video stimulus is not copied into each session, so its path comes from the design."""
        media_path = trial.media_path or self._design_media_paths.get(trial.stimulus)
        if not number_offset and media_path is trial.media_path:
            return trial
        return replace(trial, number=trial.number + number_offset, media_path=media_path)


def open_study(path: str | PathLike[str]) -> Study:
    """`path` is a study directory, its study.toml, any directory of sessions, or one session."""
    directory = Path(path).parent if Path(path).name in (STUDY_FILE, HEADER) else Path(path)
    design = DesignFile.read(directory / STUDY_FILE).parse_design() if (directory / STUDY_FILE).exists() else None
    paths = [directory] if (directory / HEADER).exists() else list_session_directories(directory)
    entries, errors = [], []
    for session_path in paths:
        try:
            entries.append(SessionEntry(session_path, read_session_header(session_path)))
        except FoveateError as error:
            errors.append(str(error))
    if not entries and design is None:
        raise FoveateError(errors[0] if errors else f"{directory}: holds no sessions and no {STUDY_FILE}")
    included_entries = _select_latest_versions(entries)
    superseded_paths = sorted({entry.path for entry in entries} - {entry.path for entry in included_entries})
    return Study(
        directory, design, _group_by_participant(directory, included_entries), tuple(superseded_paths), tuple(errors)
    )


def _select_latest_versions(entries: Sequence[SessionEntry]) -> list[SessionEntry]:
    """Keep one session of each recording, preferring the latest retrack, so that no trial is counted twice."""
    retracked_keys = {(entry.header.participant_key, entry.header.retracked_from) for entry in entries}
    latest_entries: dict[object, SessionEntry] = {}
    for entry in sorted(
        entries,
        key=lambda candidate: (bool(candidate.header.retracked_from), (candidate.path / HEADER).stat().st_mtime),
    ):
        header = entry.header
        if header.started:
            latest_entries[header.participant_key, header.started] = entry
        elif (
            header.retracked_from == entry.path.name or (header.participant_key, entry.path.name) not in retracked_keys
        ):
            latest_entries[(header.participant_key, header.retracked_from) if header.retracked_from else entry.path] = (
                entry
            )
    return list(latest_entries.values())


def _group_by_participant(directory: Path, entries: Sequence[SessionEntry]) -> tuple[Participant, ...]:
    def get_recording_order(entry: SessionEntry) -> tuple[float, str]:
        started = entry.header.started
        return started.timestamp() if started else 0, get_natural_sort_key(str(entry.path))

    groups: dict[object, list[SessionEntry]] = {}
    for entry in sorted(entries, key=get_recording_order):
        groups.setdefault(entry.header.participant_key or entry.path, []).append(entry)
    participants = [Participant(_get_participant_code(directory, group[0]), tuple(group)) for group in groups.values()]
    return tuple(sorted(participants, key=lambda participant: get_natural_sort_key(participant.code)))


def _get_participant_code(directory: Path, entry: SessionEntry) -> str:
    relative_path = (
        entry.path.resolve().name if entry.path == directory else entry.path.relative_to(directory).as_posix()
    )
    return entry.header.participant.strip() or relative_path
