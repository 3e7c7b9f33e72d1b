"""Fixtures and helpers used by several test packages."""
