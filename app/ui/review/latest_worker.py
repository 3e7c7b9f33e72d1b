"""Runs background tasks, and discards superseded requests."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from ..common.worker import Worker


class LatestWorker(QObject):
    """Runs one function at a time. A request replaces any earlier one that has not started."""

    succeeded = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._worker: Worker | None = None
        self._pending: Callable[[], object] | None = None

    @property
    def is_busy(self) -> bool:
        return self._worker is not None

    @property
    def has_pending_request(self) -> bool:
        return self._pending is not None

    def request(self, task: Callable[[], object]) -> None:
        self._pending = task
        if self._worker is None:
            self._start_pending()

    def _start_pending(self) -> None:
        task, self._pending, self._worker = self._pending, None, None
        if task:
            self._worker = Worker(lambda _: task())
            self._worker.succeeded.connect(self.succeeded)
            self._worker.failed.connect(self.failed)
            self._worker.succeeded.connect(self._start_pending)
            self._worker.failed.connect(self._start_pending)
            self._worker.start()
