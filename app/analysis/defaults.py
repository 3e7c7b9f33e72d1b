"""Default analysis parameters. The command line imports them at start-up, so this module imports nothing."""

DEFAULT_BIN_MS = 100
DEFAULT_MIN_TRACKED_SHARE = 0.5
DEFAULT_MAX_ERROR_DEG = 5.0
