"""User-facing names of step types and camera positions."""

STEP_TITLES = {
    "instructions": "Instructions",
    "calibration": "Calibration",
    "validation": "Accuracy check",
    "drift_check": "Drift check",
    "trials": "Trials",
    "free_viewing": "Free viewing",
}
CAMERA_POSITION_TITLES = {
    "above": "Above the screen",
    "below": "Below the screen",
    "left": "On the participant's left",
    "right": "On the participant's right",
}
