"""Stored sessions: schemas, readers and reference trackers."""
