"""Runs a widget's long-running task in a background thread."""

import atexit
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from ...core.errors import describe_error
from ...core.progress import ProgressCallback

if TYPE_CHECKING:
    from superqt.utils import FunctionWorker


class _CancelledError(Exception):
    pass


@cache
def load_worker_factory() -> Callable[..., FunctionWorker[object]]:
    """Import superqt, which takes 0.2 s, and wait for its workers at exit so that no file is left incomplete."""
    from superqt.utils import WorkerBase, create_worker

    atexit.register(WorkerBase.await_workers)
    return create_worker


class Worker(QObject):
    """Calls `work` with a progress callback in Qt's thread pool. Its signals arrive on the GUI thread."""

    succeeded = Signal(object)  # the return value of `work`
    failed = Signal(str)
    progressed = Signal(str, float)  # the stage, and the completed fraction

    def __init__(self, work: Callable[[ProgressCallback], object] = lambda _: None) -> None:
        super().__init__()
        self._work = work
        self._is_cancelled = False

    def start(self) -> None:
        worker = load_worker_factory()(self._run, _start_thread=False)
        worker.returned.connect(self._emit_outcome)
        worker.start()

    def cancel(self) -> None:
        """`work` is interrupted at its next progress report, and no signal follows."""
        self._is_cancelled = True

    def _report_progress(self, stage: str, completed_count: float, total_count: float) -> None:
        if self._is_cancelled:
            raise _CancelledError
        self.progressed.emit(stage, completed_count / total_count if total_count else 0.0)

    def _run(self) -> Callable[[], None]:
        """Return a callback that emits the outcome's signal, to be called on the GUI thread."""
        try:
            with suppress(_CancelledError):
                result = self._work(self._report_progress)
                return lambda: self.succeeded.emit(result)
        except Exception as error:
            message = describe_error(error)
            return lambda: self.failed.emit(message)
        return lambda: None

    def _emit_outcome(self, emit: object) -> None:
        if callable(emit) and not self._is_cancelled:
            emit()
