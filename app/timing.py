"""Public name of the system clock, on which live frames are timestamped."""

from .core.clock import now_s

__all__ = ["now_s"]
