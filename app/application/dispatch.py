"""Passes callbacks to the main thread, which is the only one that calls controllers and receives their signals."""

import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Protocol

from ..core.errors import describe_error


class Dispatcher(Protocol):
    def post(self, callback: Callable[[], object]) -> None:
        """Run `callback` later on the main thread, in the order posted. Any thread may call this."""


class QueueDispatcher:
    """The dispatcher of a program without Qt."""

    def __init__(self) -> None:
        self._callbacks: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def post(self, callback: Callable[[], object]) -> None:
        self._callbacks.put(callback)

    def run_until(self, predicate: Callable[[], object], timeout_s: float = float("inf")) -> None:
        """Run posted callbacks on this thread until `predicate` is true. Raises TimeoutError after `timeout_s`."""
        deadline_s = time.monotonic() + timeout_s
        while not predicate():
            if time.monotonic() > deadline_s:
                raise TimeoutError(f"the predicate was still false after {timeout_s:g} s")
            try:
                callback = self._callbacks.get(timeout=0.1)
            except Empty:
                continue
            callback()


class BackgroundTask:
    """Runs `work` on a thread that Python joins at exit. No callback runs after `cancel`."""

    def __init__(
        self, dispatcher: Dispatcher, work: Callable[[BackgroundTask], object], on_error: Callable[[str], object]
    ) -> None:
        self._dispatcher = dispatcher
        self.cancelled = threading.Event()
        threading.Thread(target=self._run, args=(work, on_error), daemon=False).start()

    def post[*Arguments](self, callback: Callable[[*Arguments], object], *arguments: *Arguments) -> None:
        """Deliver a result of `work` to the main thread."""
        self._dispatcher.post(lambda: self.cancelled.is_set() or callback(*arguments))

    def cancel(self) -> None:
        self.cancelled.set()

    def _run(self, work: Callable[[BackgroundTask], object], on_error: Callable[[str], object]) -> None:
        try:
            work(self)
        except Exception as error:
            self.post(on_error, describe_error(error))
