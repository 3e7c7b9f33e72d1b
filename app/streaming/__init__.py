"""Live gaze outputs for other programs."""
