"""The interface to the desktop's mouse and keyboard."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

PAUSE_KEY = "F9"


@dataclass(frozen=True)
class InputCallbacks:
    """These run on the desktop's listener thread. No other key than `PAUSE_KEY` is reported."""

    on_button: Callable[[float, float, bool], None]  # the position in desktop pixels, and whether it is a press
    on_wheel: Callable[[], None]
    on_pause_key: Callable[[bool], None]  # whether it is a press, which repeats while the key is held


class DesktopInput(Protocol):
    """Positions are in the window system's own pixels: points on macOS, and device pixels elsewhere."""

    def get_pointer_position(self) -> tuple[float, float]: ...

    def move_pointer(self, x_px: int, y_px: int) -> None: ...

    def click(self) -> None: ...

    def close(self) -> None: ...


def open_desktop(callbacks: InputCallbacks) -> DesktopInput:
    """Raises FoveateError if the desktop does not let programs control the pointer."""
    if sys.platform == "linux":
        from .x11 import X11Desktop as PlatformDesktop
    else:
        from .pynput_desktop import PynputDesktop as PlatformDesktop
    return PlatformDesktop(callbacks)
