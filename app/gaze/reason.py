"""The reasons for a frame without gaze."""

from enum import StrEnum


class Reason(StrEnum):
    """Why a frame has no gaze. The values are written to gaze tables."""

    NO_FACE = "no_face"
    EYES_CLOSED = "eyes_closed"  # or occluded
    EYES_OUT_OF_FRAME = "eyes_out_of_frame"
    HEAD_TURNED = "head_turned"
    REPEATED = "repeated"  # the image duplicates the previous one, so it is not a new sample
    FROZEN_IMAGE = "frozen_image"
    IMAGE_ROTATED = "image_rotated"  # the face is sideways or upside down
    EYE_HIDDEN = "eye_hidden"  # an eye that the calibrator needs is occluded
    MIRRORED = "mirrored"  # relative to the calibration's frames

    @property
    def depends_on_profile(self) -> bool:
        """Whether a new calibration can use the frame, although the current profile gives no gaze for it."""
        return self in (Reason.EYE_HIDDEN, Reason.MIRRORED)
