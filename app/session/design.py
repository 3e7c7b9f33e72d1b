"""The schema of study.toml: a study's steps and trials. docs/studies.md specifies it."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from ..calibration.method import Method
from ..core.migrations import STUDY_FORMAT
from .camera_position import CameraPosition

MAX_DURATION_S = 24 * 3600
MAX_TRIAL_COUNT = 10_000
FREE_VIEWING_S = 120.0  # as in the TobiiGaze protocol
FIXATION_CROSS_S = 0.7
DEFAULT_BACKGROUND = "#808080"
FREE_VIEWING_NAME = "Free viewing"
NAMED_KEYS = ("space", "enter", "left", "right", "up", "down")
CLICK_RESPONSE = "click"


def _convert_scalar_to_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _normalize_step_type(step: Any) -> Any:
    has_type = isinstance(step, dict) and isinstance(step.get("type"), str)
    return step | {"type": step["type"].lower()} if has_type else step


def _normalize_key(key: str) -> str:
    key = "space" if key == " " else key.strip().lower()
    if key not in NAMED_KEYS and not (len(key) == 1 and key.isprintable()):
        raise ValueError(f"{key!r} is not a single character or one of {', '.join(NAMED_KEYS)}")
    return key


type _Text = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200), BeforeValidator(_convert_scalar_to_text)
]
type _Name = Annotated[_Text, Field(min_length=1)]
type _Key = Annotated[str, BeforeValidator(_convert_scalar_to_text), AfterValidator(_normalize_key)]
type _Instructions = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
type _Duration = Annotated[float, Field(gt=0, le=MAX_DURATION_S, strict=True)]
type _RelativePath = Annotated[
    str, Field(min_length=1, max_length=1000), AfterValidator(lambda path: path.replace("\\", "/"))
]
type _TaskNames = Annotated[tuple[_RelativePath, ...], Field(min_length=1, max_length=50)]


class _DesignModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class InstructionsStep(_DesignModel):
    """Text that is displayed until the participant presses Space."""

    type: Literal["instructions"] = "instructions"
    text: _Instructions


class CalibrationStep(_DesignModel):
    type: Literal["calibration"] = "calibration"
    tasks: _TaskNames = ("head-movement", "thirteen-points")
    calibrator: Method = Method.RIDGE


class ValidationStep(_DesignModel):
    """An accuracy check. Above `max_error_deg`, the preceding calibration is repeated up to `retries` times."""

    type: Literal["validation"] = "validation"
    tasks: _TaskNames = ("validation",)
    max_error_deg: float | None = Field(default=None, gt=0, le=90, strict=True)
    retries: int = Field(default=1, ge=0, le=10, strict=True)
    on_failure: Literal["continue", "stop"] = "continue"


class DriftCheckStep(_DesignModel):
    type: Literal["drift_check"] = "drift_check"
    correct: bool = True


class TrialDesign(_DesignModel):
    stimulus: _RelativePath  # an image or a video, relative to the study directory
    name: _Name | None = None
    condition: _Name | None = None
    group: _Name | None = None  # only participants of this group see the trial
    duration_s: _Duration | None = None  # overrides the block's
    correct_key: _Key | None = None
    attributes: dict[_Name, _Text] = Field(default={}, max_length=50)

    @property
    def stimulus_name(self) -> str:
        return self.name or PurePosixPath(self.stimulus).name


class TrialsStep(_DesignModel):
    """A block of trials. Each ends at its response, after its duration, or at the end of its video."""

    type: Literal["trials"] = "trials"
    name: _Name | None = None
    instructions: _Instructions | None = None  # shown before the block, wherever counterbalancing moves it
    shuffle: bool = False
    counterbalance: bool = False  # blocks with this flag exchange positions in a balanced Latin square
    duration_s: _Duration | None = None  # of each image
    keys: tuple[_Key, ...] = Field(default=(), max_length=50)
    click: bool = False
    response_ends_trial: bool = True
    fixation_s: float = Field(default=FIXATION_CROSS_S, ge=0, le=60, strict=True)
    scale: float = Field(default=1.0, ge=0.05, le=1, strict=True)  # of the largest size that fits the screen
    drift_check_every: int | None = Field(default=None, ge=1, strict=True)  # in trials
    trials: tuple[TrialDesign, ...] = Field(min_length=1, max_length=MAX_TRIAL_COUNT)


class FreeViewingStep(_DesignModel):
    type: Literal["free_viewing"] = "free_viewing"
    duration_s: _Duration = FREE_VIEWING_S
    record_screen: bool = False


type Step = Annotated[
    InstructionsStep | CalibrationStep | ValidationStep | DriftCheckStep | TrialsStep | FreeViewingStep,
    Field(discriminator="type"),
    BeforeValidator(_normalize_step_type),
]


class StudyDesign(_DesignModel):
    format_version: int = STUDY_FORMAT.version
    title: _Text = ""
    background: str = Field(default=DEFAULT_BACKGROUND, pattern=r"^#[0-9a-fA-F]{6}$")
    seed: int = Field(default=0, ge=0, lt=2**31, strict=True)
    camera_position: CameraPosition = CameraPosition.ABOVE
    face_video: bool = False
    participant_fields: tuple[Literal["glasses", "light", "consent"], ...] = ()  # required for each participant
    lsl: bool = False
    lsl_markers: _Text = ""
    lsl_reference: _Text = ""
    steps: tuple[Step, ...] = Field(min_length=1, max_length=500)

    def iterate_trials(self) -> Iterator[TrialDesign]:
        return (trial for step in self.steps if isinstance(step, TrialsStep) for trial in step.trials)

    @property
    def groups(self) -> list[str]:
        """The between-participant groups, in order of first use."""
        return list(dict.fromkeys(trial.group for trial in self.iterate_trials() if trial.group))
