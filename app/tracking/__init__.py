"""The tracker, gaze samples, smoothing, and live and offline runs."""
