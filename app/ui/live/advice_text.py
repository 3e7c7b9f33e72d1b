"""User-facing text for positioning advice and for missing gaze."""

from ...application.advice import MIN_FRAME_RATE_HZ, Advice
from ...gaze.reason import Reason

_ADVICE_TEXTS = {
    Advice.NO_FACE: "No face in view",
    Advice.EYES_OUT_OF_FRAME: "Bring both eyes into view",
    Advice.HEAD_TURNED: "Turn toward the screen",
    Advice.FROZEN_IMAGE: "The camera's image is frozen",
    Advice.IMAGE_ROTATED: "Turn the camera upright",
    Advice.IMAGE_MIRRORED: "The image is now mirrored: calibrate again",
    Advice.EYE_HIDDEN: "Keep both eyes visible",
    Advice.TOO_CLOSE: "Move back a little",
    Advice.TOO_FAR: "Move closer",
    Advice.TOO_FAR_LEFT: "Move to your right",
    Advice.TOO_FAR_RIGHT: "Move to your left",
    Advice.TOO_HIGH: "Sit lower, or tilt the camera up",
    Advice.TOO_LOW: "Sit higher, or tilt the camera down",
    Advice.BACKLIGHT: "There is a bright light behind you. Turn away from it, or close the blind.",
    Advice.LOW_LIGHT: "Your face is dim. Add a light in front of you.",
    Advice.GLARE: "Light reflects off your glasses or eyes. Tilt the glasses a little, or move the lamp.",
    Advice.EYES_HIDDEN: "Your eyes cannot be seen. Keep hair, shadows and the rims of glasses clear of them.",
    Advice.LOW_FRAME_RATE: (
        f"The camera delivers under {MIN_FRAME_RATE_HZ:.0f} frames a second. Add light, or close other programs."
    ),
}
_REASON_TEXTS = {
    Reason.NO_FACE: "No face",
    Reason.EYES_CLOSED: "Eyes closed or hidden",
    Reason.EYES_OUT_OF_FRAME: "Eyes out of view",
    Reason.HEAD_TURNED: "Head turned away",
    Reason.EYE_HIDDEN: "An eye is hidden",
    Reason.MIRRORED: "Mirrored since the calibration",
}


def describe_advice(advice: Advice) -> str:
    return _ADVICE_TEXTS[advice]


def describe_reason(reason: Reason) -> str:
    return _REASON_TEXTS.get(reason, reason.replace("_", " ").capitalize())
