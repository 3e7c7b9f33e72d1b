"""Mouse and keyboard access on X11, through the XTEST and RECORD extensions."""

import os
import threading
from contextlib import suppress
from typing import Any

import Xlib.threaded  # noqa: F401 (enables Xlib's locks)
from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import ConnectionClosedError, DisplayError
from Xlib.ext import record
from Xlib.protocol.rq import EventField

from ...core.errors import FoveateError
from .desktop import PAUSE_KEY, InputCallbacks

_TIMEOUT_S = 5.0
_UNUSED_RANGES = {
    "core_requests": (0, 0),
    "core_replies": (0, 0),
    "ext_requests": (0, 0, 0, 0),
    "ext_replies": (0, 0, 0, 0),
    "delivered_events": (0, 0),
    "errors": (0, 0),
    "client_started": False,
    "client_died": False,
}


class X11Desktop:
    def __init__(self, callbacks: InputCallbacks) -> None:
        if os.environ.get("WAYLAND_DISPLAY"):
            raise FoveateError("Wayland does not let programs move the pointer or observe clicks; use an X11 session")
        try:
            self._display = Display()
            self._record_display = Display()  # recording blocks its connection
        except DisplayError as error:
            raise FoveateError(f"the pointer needs an X11 display: {error}") from error
        if not all(map(self._display.has_extension, ("XTEST", "RECORD"))):
            raise FoveateError("the X server lacks the XTEST or RECORD extension, which the pointer needs")
        self._callbacks = callbacks
        self._pause_keycode = self._display.keysym_to_keycode(XK.string_to_keysym(PAUSE_KEY))
        ranges = [_UNUSED_RANGES | {"device_events": (X.KeyPress, X.ButtonRelease)}]
        self._context = self._record_display.record_create_context(0, [record.AllClients], ranges)
        self._started = threading.Event()
        self._thread = threading.Thread(target=self._record_events, daemon=True)
        self._thread.start()
        self._started.wait(_TIMEOUT_S)

    def get_pointer_position(self) -> tuple[float, float]:
        pointer = self._display.screen().root.query_pointer()
        return pointer.root_x, pointer.root_y

    def move_pointer(self, x_px: int, y_px: int) -> None:
        self._display.xtest_fake_input(X.MotionNotify, x=x_px, y=y_px)
        self._display.sync()

    def click(self) -> None:
        for event_type in (X.ButtonPress, X.ButtonRelease):
            self._display.xtest_fake_input(event_type, X.Button1)
        self._display.sync()

    def close(self) -> None:
        with suppress(ConnectionClosedError):
            self._display.record_disable_context(self._context)
            self._display.sync()
            self._display.close()
        self._thread.join(_TIMEOUT_S)

    def _record_events(self) -> None:
        with suppress(ConnectionClosedError):
            self._record_display.record_enable_context(self._context, self._dispatch_events)
            self._record_display.close()

    def _dispatch_events(self, reply: Any) -> None:
        self._started.set()
        data = reply.data if reply.category == record.FromServer else b""
        while data:
            event, data = EventField(None).parse_binary_value(data, self._record_display.display, None, None)
            if event.type in (X.KeyPress, X.KeyRelease):
                if event.detail == self._pause_keycode:
                    self._callbacks.on_pause_key(event.type == X.KeyPress)
            elif event.detail > X.Button3:  # 4 to 7 are the wheel; further buttons select no screen point either
                self._callbacks.on_wheel()
            else:
                self._callbacks.on_button(event.root_x, event.root_y, event.type == X.ButtonPress)
