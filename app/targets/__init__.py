"""Calibration tasks, timelines and target tables."""
