"""Whether a window can be opened, without importing Qt."""

import os
import sys


def list_linux_platforms() -> list[str]:
    """Qt's platform plug-ins for the available display servers. X11 is first: Wayland has no window positioning."""
    return [name for name, key in (("xcb", "DISPLAY"), ("wayland", "WAYLAND_DISPLAY")) if os.environ.get(key)]


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("QT_QPA_PLATFORM") or list_linux_platforms())
