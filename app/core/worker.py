"""Short-lived worker processes that exchange named arrays with their parent.

Training FPGC-CNN and loading Numba would hold the GIL, and permanently enlarge the window's process.
`multiprocessing` is not used because it imports the caller's main script again.
"""

import io
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from .arrays import Array
from .errors import FoveateError

_POLL_INTERVAL_S = 0.05
_EXIT_TIMEOUT_S = 1.0
_WORKER_NICENESS = 5  # tracking and the GUI have priority
_LENGTH_BYTES = 8
_READY_LINE = b"foveate is ready\n"


class Channel:
    """One end of a pipe pair. Each message is a length-prefixed archive of named arrays."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def send(self, **arrays: Any) -> None:
        np.savez(archive := io.BytesIO(), allow_pickle=False, **arrays)
        self._outgoing.writelines([archive.getbuffer().nbytes.to_bytes(_LENGTH_BYTES), archive.getbuffer()])
        self._outgoing.flush()

    def receive(self) -> dict[str, Array]:
        """Raises the peer's FoveateError, or EOFError if the peer has exited."""
        byte_count = int.from_bytes(self._read_exactly(_LENGTH_BYTES))
        message = dict(np.load(io.BytesIO(self._read_exactly(byte_count))))
        if "failure" in message:
            raise FoveateError(str(message["failure"]))
        return message

    def _read_exactly(self, byte_count: int) -> bytes:
        if len(content := self._incoming.read(byte_count)) < byte_count:
            raise EOFError
        return content


@contextmanager
def start_worker(module: str, task: str, cancelled: threading.Event) -> Iterator[Channel]:
    """Run a module that calls `serve_worker`. Setting `cancelled` kills the process, which ends the `with` block."""
    # -P keeps the working directory off the import path, where a user's random.py would shadow Python's.
    command = [sys.executable, "-P", "-m", module]
    with tempfile.TemporaryFile() as error_log:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=error_log)
        assert process.stdin is not None
        assert process.stdout is not None
        threading.Thread(target=_kill_when_cancelled, args=(process, cancelled), daemon=True).start()
        try:
            for line in process.stdout:  # skip the libraries' import-time output
                if line.endswith(_READY_LINE):
                    break
            yield Channel(process.stdout, process.stdin)
        except (EOFError, OSError) as error:
            if not cancelled.is_set():
                raise FoveateError(f"{task} failed: {_read_failure_cause(process, error_log)}") from error
        finally:
            with suppress(OSError), process:  # closing flushes, which fails after a partial write
                process.kill()
            process.wait()


def serve_worker(handle_channel: Callable[[Channel], None]) -> None:
    """The entry point of a worker process."""
    if hasattr(os, "nice"):
        os.nice(_WORKER_NICENESS)
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's output must not corrupt a message
    outgoing.write(_READY_LINE)
    outgoing.flush()
    channel = Channel(sys.stdin.buffer, outgoing)
    try:
        handle_channel(channel)
    except FoveateError as error:
        channel.send(failure=str(error))


def _read_failure_cause(process: subprocess.Popen[bytes], error_log: IO[bytes]) -> str:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_TIMEOUT_S)  # until its standard error is complete
    error_log.seek(0)
    output = error_log.read().decode(errors="replace").strip()
    if "Traceback" in output:
        logging.getLogger("foveate").error(output)
    return output.rpartition("\n")[2] or "its process was terminated"


def _kill_when_cancelled(process: subprocess.Popen[bytes], cancelled: threading.Event) -> None:
    while process.poll() is None:
        if cancelled.wait(_POLL_INTERVAL_S):
            process.kill()
            process.wait()
