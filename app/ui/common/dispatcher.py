"""Connects the application layer to Qt's event loop."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal


class QtDispatcher(QObject):
    """An `application.dispatch.Dispatcher` for the GUI thread, on which it must be created."""

    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)

    def post(self, callback: Callable[[], object]) -> None:
        self._posted.emit(callback)

    def _run_callback(self, callback: Callable[[], object]) -> None:
        callback()
