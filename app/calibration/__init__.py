"""The sample filter, calibrators, validation and profiles."""
