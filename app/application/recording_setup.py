"""Builds the plan of a single recording, and prevents the reuse of a participant's code and profile."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from platformdirs import user_documents_path
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..calibration.profile import Profile
from ..core.errors import FoveateError
from ..core.files import sanitize_file_name
from ..recording.calibration_blocks import Calibration, ValidationBlock
from ..recording.enrollment import check_code
from ..recording.options import RecordingOptions
from ..recording.protocol import (
    DEFAULT_IMAGE_S,
    Block,
    FreeViewing,
    Images,
    check_source_sees_blocks,
    insert_drift_checks,
)
from ..session.camera_position import CameraPosition
from ..session.design import FREE_VIEWING_S
from ..session.file_names import HEADER
from ..session.reader import read_session_header
from ..session.schema import normalize_participant_code
from ..targets.tasks import load_built_in_task
from .calibration_run import CalibrationPlan
from .dispatch import BackgroundTask
from .recording_run import RecordingPlan
from .settings import Settings
from .tracking_controller import TrackingController

_CHOICES_KEY = "recording_choices"
_DIRECTORY_KEY = "sessions"


class DriftCheckMode(StrEnum):
    OFF = "off"
    MEASURE = "measure"
    CORRECT = "correct"


class RecordingChoices(BaseModel):
    """The choices that persist between participants and between runs."""

    model_config = ConfigDict(frozen=True)
    output_directory: str = Field(default_factory=lambda: str(user_documents_path() / "Foveate sessions"))
    calibrates: bool = False
    validates: bool = False
    shows_images: bool = False
    image_directory: str = ""
    image_s: float = DEFAULT_IMAGE_S
    has_free_viewing: bool = True
    free_viewing_s: float = FREE_VIEWING_S
    records_screen: bool = False
    drift_check_mode: DriftCheckMode = DriftCheckMode.OFF
    camera_position: CameraPosition = CameraPosition.ABOVE
    stores_video: bool = False
    sends_lsl: bool = False
    lsl_markers: str = ""
    lsl_reference: str = ""


@dataclass(frozen=True)
class RecordingRequest:
    choices: RecordingChoices
    participant_options: RecordingOptions  # the code and the participant's details
    calibration_plan: CalibrationPlan
    allows_repeated_code: bool = False


class RecordingSetup:
    def __init__(self, tracking: TrackingController, settings: Settings) -> None:
        self._tracking = tracking
        self._settings = settings
        self._codes_by_calibration: dict[Hashable, str] = {}
        self._task: BackgroundTask | None = None
        self._planned_profile: Profile | None = None
        self.repeated_code = ""  # the code that the latest request was refused for

    def load_choices(self) -> RecordingChoices:
        stored_choices: dict[str, object] = self._settings.get(_CHOICES_KEY, {})
        if directory := self._settings.get(_DIRECTORY_KEY, ""):
            stored_choices = stored_choices | {"output_directory": directory}
        try:
            return RecordingChoices.model_validate(stored_choices)
        except ValidationError:
            return RecordingChoices()

    def get_profile_user(self) -> str | None:
        """The code of the participant who was recorded with the current calibration, if any."""
        profile = self._tracking.profile
        return self._codes_by_calibration.get(_identify_calibration(profile)) if profile else None

    def prepare_plan(
        self, request: RecordingRequest, on_ready: Callable[[RecordingPlan], object], on_error: Callable[[str], object]
    ) -> None:
        """Check `request` in the background. It replaces a pending request."""
        self.cancel()
        tracking = self._tracking
        choices = request.choices
        source = tracking.source
        profile = None if choices.calibrates else tracking.profile
        profile_user = None if choices.calibrates else self.get_profile_user()
        assert source is not None
        options = replace(
            request.participant_options,
            video=choices.stores_video,
            camera_mm=choices.camera_position.get_camera_mm(tracking.screen),
            lsl=choices.sends_lsl,
            lsl_markers=choices.lsl_markers,
            lsl_reference=choices.lsl_reference,
        )

        def build_plan(task: BackgroundTask) -> None:
            code = check_code(options.participant)
            if profile_user and normalize_participant_code(profile_user) != normalize_participant_code(code):
                raise FoveateError(
                    f"the current calibration belongs to {profile_user!r}; select Calibration for {code!r}"
                )
            directory = _parse_directory(choices.output_directory, "choose a directory for the sessions")
            if not request.allows_repeated_code and _has_session(directory, code):
                self.repeated_code = code
                raise FoveateError(f"the code {code!r} already has a session in {directory}")
            blocks = _build_blocks(choices, request.calibration_plan)
            check_source_sees_blocks(source, blocks)
            path = directory / f"{sanitize_file_name(code, 'session')}_{datetime.now():%Y-%m-%d_%H-%M-%S}"
            plan = RecordingPlan(path, blocks, replace(options, participant=code), keeps_profile=not choices.calibrates)
            task.post(deliver_plan, plan)

        def deliver_plan(plan: RecordingPlan) -> None:
            self._settings.set(_CHOICES_KEY, choices.model_dump(mode="json", exclude={"output_directory"}))
            self._settings.set(_DIRECTORY_KEY, str(plan.path.parent))
            self._planned_profile = profile
            on_ready(plan)

        self.repeated_code = ""
        self._task = BackgroundTask(tracking.dispatcher, build_plan, on_error)

    def mark_recorded(self, plan: RecordingPlan) -> None:
        """Reserve the calibration of the latest plan for its participant."""
        if self._planned_profile:
            self._codes_by_calibration[_identify_calibration(self._planned_profile)] = plan.options.participant

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()


def _identify_calibration(profile: Profile) -> Hashable:
    """A key that is invariant under saving and drift correction, since each fit has its own held-out error."""
    return profile.held_out_error_cm or profile.name or profile


def _parse_directory(text: str, message_if_empty: str) -> Path:
    if not text.strip():
        raise FoveateError(message_if_empty)
    return Path(os.path.expanduser(text.strip())).absolute()  # noqa: PTH111 (Path's method raises for an unknown user)


def _has_session(directory: Path, code: str) -> bool:
    for header_path in directory.glob(f"*/{HEADER}"):
        with suppress(FoveateError):
            if read_session_header(header_path.parent).participant_key == normalize_participant_code(code):
                return True
    return False


def _build_blocks(choices: RecordingChoices, calibration_plan: CalibrationPlan) -> list[Block]:
    setup_blocks: list[Block] = (
        [Calibration(calibration_plan.tasks, calibration_plan.method)] if choices.calibrates else []
    )
    if choices.validates:
        setup_blocks.append(ValidationBlock([load_built_in_task("validation")]))
    stimulus_blocks: list[Block] = []
    if choices.shows_images:
        stimulus_blocks.append(
            Images(_parse_directory(choices.image_directory, "choose a directory of images"), choices.image_s)
        )
    if choices.has_free_viewing:
        stimulus_blocks.append(FreeViewing(choices.free_viewing_s, choices.records_screen))
    if not setup_blocks + stimulus_blocks:
        raise FoveateError("select at least one block")
    if choices.drift_check_mode is DriftCheckMode.OFF:
        return setup_blocks + stimulus_blocks
    return setup_blocks[:-1] + insert_drift_checks(
        setup_blocks[-1:] + stimulus_blocks, choices.drift_check_mode is DriftCheckMode.CORRECT
    )
