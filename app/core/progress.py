"""Progress reporting for long-running jobs."""

from collections.abc import Callable

# Arguments: the stage's name, the completed amount, and the total, which is zero if it is unknown.
type ProgressCallback = Callable[[str, float, float], None]
