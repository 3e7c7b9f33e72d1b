"""Errors, clock, files, tables, workers, screen geometry and quality metrics."""
