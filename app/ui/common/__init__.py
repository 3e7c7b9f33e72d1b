"""Widgets, theme and workers that every feature uses."""
