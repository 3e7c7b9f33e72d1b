"""Pictures, and recordings made by our own simulators."""
