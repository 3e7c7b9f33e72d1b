"""Inhibits display sleep while there is no keyboard or mouse input."""

from contextlib import AbstractContextManager


def keep_display_awake() -> AbstractContextManager[object]:
    """Inhibit the screen saver and sleep in a `with` block. It has no effect on a desktop without an inhibit API."""
    from wakepy import keep  # slow to import

    return keep.presenting(on_fail="pass")
