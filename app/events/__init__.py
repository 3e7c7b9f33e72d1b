"""Pupil tracking in event-camera recordings."""
