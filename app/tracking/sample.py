"""The tracker's output for one frame."""

from dataclasses import dataclass
from math import nan

from ..gaze.reason import Reason


@dataclass(frozen=True)
class GazeSample:
    """Gaze and head pose for one frame. Unmeasured fields are NaN."""

    time_s: float
    x: float = nan  # smoothed, and constrained to the screen: 0 to 1 from the top left
    y: float = nan
    valid: bool = False
    reason: Reason | None = None
    on_screen: bool = False
    raw_x: float = nan  # unsmoothed and unconstrained
    raw_y: float = nan
    head_x_mm: float = nan  # the midpoint between the eyes: to the person's right of the camera,
    head_y_mm: float = nan  # below it,
    head_z_mm: float = nan  # and in front of it
    head_yaw_deg: float = nan  # positive to the person's right; 0 is facing the camera
    head_pitch_deg: float = nan  # positive down
    head_roll_deg: float = nan  # positive toward the person's right shoulder
    right_eye_probability: float = nan
    left_eye_probability: float = nan
    left_x: float = nan  # as `raw_x` and `raw_y`, from one eye alone
    left_y: float = nan
    right_x: float = nan
    right_y: float = nan
