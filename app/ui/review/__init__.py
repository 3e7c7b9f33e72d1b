"""The review window and the area editor."""
