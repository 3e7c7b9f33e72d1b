"""The outputs that use the desktop's mouse: the gaze pointer, and learning from clicks."""

import math
import threading

from ...tracking.sinks import FrameResult
from ..output import OutputHost
from .controller import DEFAULT_DWELL_S, PointerController
from .desktop import InputCallbacks, open_desktop

_POSITION_TOLERANCE_PX = 1.5  # rounding, and the window system's scaling


class DesktopOutput:
    """Moves and clicks the pointer, learns from the user's own clicks, or both. No click is stored.

    Both use one listener so that a dwell click, which would only confirm the current estimate, is never learnt.
    """

    def __init__(
        self, host: OutputHost, moves_pointer: bool, learns_clicks: bool, dwell_s: float | None = DEFAULT_DWELL_S
    ) -> None:
        self._host = host
        self._learns_clicks = learns_clicks
        self._controller = PointerController(dwell_s) if moves_pointer else None
        self.dwell_progress = 0.0
        self.is_paused = False
        self._is_pause_key_down = False
        self._is_button_down = False
        self._mouse_used = threading.Event()
        self._own_clicks = threading.Semaphore(0)  # synthetic presses that the listener has yet to report
        self._desktop = open_desktop(InputCallbacks(self._handle_button, self._mouse_used.set, self._handle_pause_key))
        self._expected_px = self._desktop.get_pointer_position()

    def publish(self, result: FrameResult) -> None:
        if not self._controller:
            return
        monitor = self._host.monitor_px
        position_px = self._desktop.get_pointer_position()
        is_moved = math.dist(position_px, self._expected_px) > _POSITION_TOLERANCE_PX
        if is_moved:
            self._expected_px = position_px
        is_mouse_active = is_moved or self._is_button_down or self._mouse_used.is_set()
        self._mouse_used.clear()
        is_suspended = self.is_paused or self._host.is_busy
        pointer = monitor.to_screen_point(*self._expected_px)
        step = self._controller.update(result.sample, self._host.screen, pointer, is_mouse_active or is_suspended)
        if step.move_to:
            self._expected_px = x_px, y_px = monitor.to_pixels(*step.move_to)
            self._desktop.move_pointer(round(x_px), round(y_px))
        if step.should_click:
            self._own_clicks.release()
            self._desktop.click()
        self.dwell_progress = 0.0 if step.should_click else step.dwell_progress

    def list_clients(self) -> list[str]:
        return []

    def close(self) -> None:
        self._desktop.close()

    def _handle_pause_key(self, is_press: bool) -> None:
        if is_press and not self._is_pause_key_down:
            self.is_paused = not self.is_paused
        self._is_pause_key_down = is_press

    def _handle_button(self, x_px: float, y_px: float, is_press: bool) -> None:
        if not is_press:
            self._is_button_down = False
        elif not self._own_clicks.acquire(blocking=False):
            self._is_button_down = True
            self._mouse_used.set()
            x, y = self._host.monitor_px.to_screen_point(x_px, y_px)
            if self._learns_clicks and not self._host.is_busy and 0 <= x <= 1 and 0 <= y <= 1:
                self._host.learn(x, y)
