"""The built-in calibration tasks."""
