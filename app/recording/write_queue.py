"""Runs disk writes in order on a background thread, with periodic flushes and fsyncs."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ..core.clock import now_s
from ..core.errors import describe_error
from ..core.files import wrap_write_errors

FLUSH_INTERVAL_S = 0.2
SYNC_INTERVAL_S = 3.0


class Syncable(Protocol):
    def sync_to_disk(self) -> None: ...

    def close(self) -> None: ...


class WriteQueue:
    """Owns `target` from `start` on. After a write fails, `error_message` is set and later writes are discarded."""

    def __init__(self, path: Path, target: Syncable, flush: Callable[[], None] = lambda: None) -> None:
        self._path = path
        self._target = target
        self._flush = flush
        self._writes = queue.SimpleQueue[Callable[[], object] | None]()
        self._thread = threading.Thread(target=self._process_writes, daemon=True)
        self.error_message = ""

    def start(self) -> None:
        self._thread.start()

    def submit(self, write: Callable[[], object]) -> None:
        if not self.error_message:
            self._writes.put(write)

    def close(self) -> None:
        """Wait for the submitted writes, and close the target."""
        self._writes.put(None)
        self._thread.join()

    def _process_writes(self) -> None:
        try:
            with wrap_write_errors(self._path):
                synced_s = now_s()
                while self._write_until(now_s() + FLUSH_INTERVAL_S):
                    self._flush()
                    if now_s() - synced_s >= SYNC_INTERVAL_S:
                        self._target.sync_to_disk()
                        synced_s = now_s()
                self._target.close()
        except Exception as error:
            self.error_message = describe_error(error)
            with suppress(Exception):  # the first error is the one to report
                self._target.close()

    def _write_until(self, deadline_s: float) -> bool:
        """Return False once the queue is closed."""
        with suppress(queue.Empty):
            while (timeout_s := deadline_s - now_s()) > 0:
                write = self._writes.get(timeout=timeout_s)
                if write is None:
                    return False
                write()
        return True
