"""The Open Gaze API, which Gazepoint publishes and which PsychoPy, PyGaze and OGAMA use."""
