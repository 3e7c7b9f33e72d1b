"""A mouse pointer that is controlled by gaze, and calibration from desktop clicks."""
