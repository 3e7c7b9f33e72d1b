"""The experimenter's settings for one recording."""

from dataclasses import dataclass

from ..core.screen import CAMERA_ON_TOP_MM
from ..session.consent import Consent


@dataclass(frozen=True)
class RecordingOptions:
    participant: str = ""
    video: bool = False  # store the face video
    screen_px: tuple[int, int] | None = None
    camera_mm: tuple[float, float] = CAMERA_ON_TOP_MM
    lsl: bool = False  # publish gaze on an LSL outlet
    lsl_markers: str = ""  # the name of an LSL stream to record as markers
    lsl_reference: str = ""  # the name of an LSL gaze stream to record
    glasses: bool | None = None
    light: str | None = None
    consent: Consent | None = None
    # The monitor whose content free viewing can record: its number from 1, or its origin on the desktop.
    monitor: int | tuple[int, int] = 1
