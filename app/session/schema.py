"""The stored schema of a session, as docs/sessions.md specifies it.

Column names and JSON keys are written here and derived from no other class. A field's `alias` is its stored key.
"""

from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from ..calibration.validation import Quality
from ..core.migrations import SESSION_FORMAT
from ..core.screen import CAMERA_ON_TOP_MM, NOMINAL_WIDTH_PX, SCREEN_SIDE_LIMITS_MM, Screen
from .consent import Consent

type TableSchema = dict[str, type[int | float | str]]

# The writer ends a recording at these limits, so the reader accepts every recorded session.
MAX_FILE_BYTES = 2_000_000_000  # a day of gaze at 60 Hz takes 1 GB
MAX_LINE_BYTES = 100_000_000
MAX_IDLE_S = 24 * 3600
MAX_CODE_LENGTH = 100

TARGET_SCHEMA: TableSchema = {"target_x": float, "target_y": float, "target_settled": int}
REQUIRED_GAZE_SCHEMA: TableSchema = {
    "frame": int,
    "time_s": float,
    "x": float,
    "y": float,
    "valid": int,
    "reason": str,
    "on_screen": int,
    "raw_x": float,
    "raw_y": float,
    "head_x_mm": float,
    "head_y_mm": float,
    "head_z_mm": float,
    "head_yaw_deg": float,
    "head_pitch_deg": float,
    "head_roll_deg": float,
    "right_eye_probability": float,
    "left_eye_probability": float,
    "dropped": int,
    **TARGET_SCHEMA,
}
# Append new columns here. They are null in a file that was written without them.
GAZE_SCHEMA: TableSchema = REQUIRED_GAZE_SCHEMA | {"left_x": float, "left_y": float, "right_x": float, "right_y": float}
VIDEO_INDEX_SCHEMA: TableSchema = {"time_s": float, **TARGET_SCHEMA}
TRACE_SCHEMA: TableSchema = {"time_s": float, "x": float, "y": float}

SESSION_TASKS_PROFILE_NAME = "the session's own tasks"  # a profile that was fitted to this session's frames
# Names of the end event. Any other name is the error message of a failure.
FINISHED = "finished"
STOPPED = "stopped early"

type _Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
type Rectangle = tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate]  # left, top, width, height
FULL_SCREEN: Rectangle = (0, 0, 1, 1)

type _SideMm = Annotated[float, Field(ge=SCREEN_SIDE_LIMITS_MM[0], le=SCREEN_SIDE_LIMITS_MM[1])]
type _SidePx = Annotated[int, Field(ge=1, le=100_000)]


def get_max_time_s(row_count: int) -> float:
    """The largest valid timestamp in a gaze table of `row_count` rows. It bounds the size of a resampled table."""
    return MAX_IDLE_S + row_count


class StoredModel(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True)


class SessionHeader(StoredModel):
    format_version: int = SESSION_FORMAT.version
    software: str
    participant: str = Field(max_length=MAX_CODE_LENGTH)
    started: datetime | None = None  # wall-clock time of the first frame's capture, which is time zero
    screen_mm: tuple[_SideMm, _SideMm]
    screen_px: tuple[_SidePx, _SidePx]
    screen_assumed: bool = False  # `screen_mm` is a default, not a measurement
    screen_px_assumed: bool | None = None  # None in sessions that did not store it; see `is_screen_px_known`
    monitor: str
    camera: str
    camera_mm: tuple[float, float] = CAMERA_ON_TOP_MM
    frame_px: tuple[int, int] | None = None
    simulated: bool
    model: str
    # The calibration in effect at the first stimulus. All three are None without one.
    profile: str | None
    calibrator: str | None
    validation: Quality | None
    retracked_from: str | None = Field(default=None, alias="tracked_again_from")
    glasses: bool | None = None
    light: str | None = None
    consent: Consent | None = None
    participant_index: int | None = Field(default=None, ge=0)  # selects the counterbalancing and the shuffle
    group: str | None = None
    design_hash: str | None = None  # identifies the study's sequence of steps and trials
    resumed_from: str | None = None  # the directory name of the interrupted session that this one continues
    import_hash: str | None = None  # identifies the video, log and screen of an imported session
    attributes: dict[str, str] = {}  # additional columns of an import manifest

    @property
    def screen(self) -> Screen:
        return Screen(*self.screen_mm, self.camera_mm)

    @property
    def is_screen_px_known(self) -> bool:
        """False if `screen_px` may be the nominal size. Only the window stored a monitor, and it measured the size."""
        if self.screen_px_assumed is None:
            return bool(self.monitor) or self.screen_px[0] != NOMINAL_WIDTH_PX
        return not self.screen_px_assumed

    @property
    def participant_key(self) -> str:
        return normalize_participant_code(self.participant)

    @property
    def tracked_again_from(self) -> str | None:
        """Public API: `retracked_from` under its documented key."""
        return self.retracked_from


def normalize_participant_code(code: str) -> str:
    """Codes that differ only in case or surrounding whitespace identify the same participant."""
    return code.strip().casefold()


class EventKind(StrEnum):
    MARKER = "marker"
    STIMULUS = "stimulus"  # a stimulus, task or blank lasts until the next event of these three kinds
    TASK = "task"
    BLANK = "blank"
    RESPONSE = "response"
    CALIBRATION = "calibration"
    VALIDATION = "validation"
    DRIFT_CHECK = "drift_check"
    STEP = "step"  # a step of the study was completed
    NOTE = "note"
    END = "end"


class TaskRole(StrEnum):
    CALIBRATION = "calibration"
    VALIDATION = "validation"
    DRIFT_CHECK = "drift_check"


class ValidationOutcome(StrEnum):
    """The name of a validation event."""

    PASSED = "passed"
    FAILED = "failed"
    MEASURED = "measured"  # without a threshold


class Event(StoredModel):
    time_s: float = Field(ge=-1e12, le=1e12)
    kind: EventKind
    name: str = ""
    origin: str | None = None  # the source of a marker or response
    file: str | None = Field(default=None, pattern=r"^[\w-]+\.\w+$")  # a stimulus file or a profile in the session
    screen_rect: Rectangle | None = Field(default=None, alias="place")  # normalized screen coordinates
    error_deg: float | None = None
    role: TaskRole | None = None
    trial: int | None = Field(default=None, ge=1)  # position in the participant's presentation order
    block: str | None = None
    condition: str | None = None
    attributes: dict[str, str] | None = None
    background: str | None = Field(default=None, pattern=r"^#[0-9a-fA-F]{6}$")
    reaction_time_s: float | None = None
    point: tuple[_Coordinate, _Coordinate] | None = None  # of a click, in normalized screen coordinates
    is_correct: bool | None = Field(default=None, alias="correct")
    step_index: int | None = Field(default=None, alias="step")

    @property
    def place(self) -> Rectangle | None:
        """Public API: `screen_rect` under its documented key."""
        return self.screen_rect
