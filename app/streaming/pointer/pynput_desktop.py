"""Mouse and keyboard access on Windows and macOS, through pynput."""

from pynput import keyboard, mouse

from ...core.errors import FoveateError
from .desktop import PAUSE_KEY, InputCallbacks


class PynputDesktop:
    def __init__(self, callbacks: InputCallbacks) -> None:
        pause_key = keyboard.Key[PAUSE_KEY.lower()]

        def handle_key(key: object, is_press: bool) -> None:
            if key == pause_key:
                callbacks.on_pause_key(is_press)

        self._mouse = mouse.Controller()
        self._listeners = (
            mouse.Listener(
                on_click=lambda x, y, _, is_press: callbacks.on_button(x, y, is_press),
                on_scroll=lambda *_: callbacks.on_wheel(),
            ),
            keyboard.Listener(
                on_press=lambda key: handle_key(key, True), on_release=lambda key: handle_key(key, False)
            ),
        )
        for listener in self._listeners:
            listener.start()
            listener.wait()
        if not getattr(self._listeners[0], "IS_TRUSTED", True):  # only macOS has the attribute
            self.close()
            raise FoveateError("allow your terminal under System Settings, Privacy & Security, Accessibility")

    def get_pointer_position(self) -> tuple[float, float]:
        x_px, y_px = self._mouse.position
        return x_px, y_px

    def move_pointer(self, x_px: int, y_px: int) -> None:
        self._mouse.position = x_px, y_px

    def click(self) -> None:
        self._mouse.click(mouse.Button.left)

    def close(self) -> None:
        for listener in self._listeners:
            listener.stop()
