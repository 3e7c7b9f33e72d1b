"""Assigns a participant's code, plan and session directory in a study, or resumes an interrupted participant."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from ..core.errors import FoveateError
from ..core.files import sanitize_file_name
from ..core.screen import Screen
from ..session.file_names import SESSIONS_DIRECTORY
from ..session.images import escape_surrogates
from ..session.reader import read_session_metadata
from ..session.schema import MAX_CODE_LENGTH, EventKind, normalize_participant_code
from ..session.study import Participant, SessionEntry, open_study
from .options import RecordingOptions
from .study_check import CheckedStudy
from .study_plan import ParticipantPlan, plan_participant


@dataclass(frozen=True)
class Enrollment:
    code: str
    plan: ParticipantPlan
    session_path: Path
    interrupted_session: SessionEntry | None = None

    @property
    def header_fields(self) -> dict[str, Any]:
        interrupted_session = self.interrupted_session
        return {
            "participant_index": self.plan.participant_index,
            "group": self.plan.group,
            "design_hash": self.plan.design_hash,
            "resumed_from": interrupted_session and escape_surrogates(interrupted_session.path.name),
        }


class Roster:
    """A snapshot of the participants who were recorded in a study. The constructor reads their events."""

    def __init__(self, study: CheckedStudy) -> None:
        self.study = study
        stored_study = open_study(study.path)
        self._participants = {
            normalize_participant_code(participant.code): participant for participant in stored_study.participants
        }
        self._resumptions = {key: self._plan_resumption(participant) for key, participant in self._participants.items()}

    @property
    def participant_count(self) -> int:
        return len(self._participants)

    def list_interrupted(self) -> list[Enrollment]:
        return [resumption for resumption in self._resumptions.values() if isinstance(resumption, Enrollment)]

    def suggest_code(self) -> str:
        return suggest_code([participant.code for participant in self._participants.values()])

    def enroll_participant(self, code: str) -> Enrollment:
        """The participant gets the lowest unused index, so removing a participant frees their counterbalancing cell."""
        code = check_code(code)
        if (key := normalize_participant_code(code)) in self._participants:
            advice = "resume it, or choose" if isinstance(self._resumptions[key], Enrollment) else "choose"
            raise FoveateError(f"the code {code!r} already has a session in this study; {advice} another code")
        used_indices = {
            entry.header.participant_index
            for participant in self._participants.values()
            for entry in participant.sessions
        }
        plan = plan_participant(self.study.design, next(index for index in count() if index not in used_indices))
        return Enrollment(code, plan, find_unused_session_path(self.study.path, code))

    def resume_participant(self, code: str) -> Enrollment:
        resumption = self._resumptions.get(normalize_participant_code(code), "has no session in this study")
        if isinstance(resumption, str):
            raise FoveateError(f"participant {code!r} cannot be resumed: {resumption}")
        return resumption

    def _plan_resumption(self, participant: Participant) -> Enrollment | str:
        """The enrollment that continues the participant's sessions, or the reason that there is none."""
        last_session = participant.sessions[-1]
        if last_session.header.participant_index is None:
            return "the session was not recorded with this study file"
        plan = plan_participant(self.study.design, last_session.header.participant_index)
        if plan.design_hash != last_session.header.design_hash:
            return "the study's steps or trials have changed since the session"
        try:
            events = [event for entry in participant.sessions for event in read_session_metadata(entry.path)[1]]
        except FoveateError as error:
            return str(error)
        step_count = max((event.step_index + 1 for event in events if event.step_index is not None), default=0)
        last_trial_number = max((event.trial or 0 for event in events if event.kind is EventKind.STIMULUS), default=0)
        if (remaining_plan := plan.skip_completed(step_count, last_trial_number)) is None:
            return "the session is complete"
        path = find_unused_session_path(self.study.path, participant.code)
        return Enrollment(participant.code, remaining_plan, path, last_session)


def check_code(code: str) -> str:
    """Return `code` without surrounding whitespace. Raises FoveateError if it is empty or too long."""
    if not 0 < len(code := code.strip()) <= MAX_CODE_LENGTH:
        raise FoveateError(f"a participant code of 1 to {MAX_CODE_LENGTH} characters is required")
    return code


def suggest_code(used_codes: Iterable[str]) -> str:
    """The successor of the highest numbered code, such as P08 after P07."""
    matches = [match for code in used_codes if (match := re.fullmatch(r"(\D{0,20})(\d{1,6})", code))]
    if not matches:
        return "P01"
    prefix, digits = max(matches, key=lambda match: int(match[2])).groups()
    return f"{prefix}{int(digits) + 1:0{len(digits)}}"


def find_unused_session_path(study_path: Path, code: str) -> Path:
    stem = sanitize_file_name(code, "participant")
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    paths = (study_path / SESSIONS_DIRECTORY / name for name in names)
    return next(path for path in paths if not path.exists())


def build_study_options(
    study: CheckedStudy, enrollment: Enrollment, details: RecordingOptions, screen: Screen
) -> RecordingOptions:
    """Combine the participant's `details` with the design's settings. Raises FoveateError if one is missing."""
    design = study.design
    if enrollment.interrupted_session:
        header = enrollment.interrupted_session.header
        details = replace(details, glasses=header.glasses, light=header.light, consent=header.consent)
    elif missing_fields := [name for name in design.participant_fields if getattr(details, name) in (None, "")]:
        raise FoveateError(f"this study requires these details of the participant: {', '.join(missing_fields)}")
    return replace(
        details,
        participant=enrollment.code,
        video=design.face_video,
        camera_mm=design.camera_position.get_camera_mm(screen),
        lsl=design.lsl,
        lsl_markers=design.lsl_markers,
        lsl_reference=design.lsl_reference,
    )
