"""Synchronous notifications from controllers to their observers."""

from collections.abc import Callable


class Signal[*Arguments]:
    """Calls each connected callback, in order, on the emitting thread. A short-lived observer must disconnect."""

    def __init__(self) -> None:
        self._callbacks: list[Callable[[*Arguments], object]] = []

    def connect(self, callback: Callable[[*Arguments], object]) -> None:
        self._callbacks.append(callback)

    def disconnect(self, callback: Callable[[*Arguments], object]) -> None:
        self._callbacks = [connected for connected in self._callbacks if connected != callback]

    def emit(self, *arguments: *Arguments) -> None:
        for callback in tuple(self._callbacks):
            if callback in self._callbacks:  # an earlier callback may have disconnected it
                callback(*arguments)
