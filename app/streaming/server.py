"""The event loop, listening socket and client limits common to the TCP outputs."""

import asyncio
import math
import os
import socket
import threading
import time
from abc import ABC, abstractmethod

from ..core.errors import FoveateError
from ..tracking.sinks import FrameResult
from .ports import LOOPBACK_ADDRESS

MAX_CLIENT_COUNT = 32
MAX_MESSAGE_BYTES = 4096
MAX_UNSENT_BYTES = 262_144  # over ten seconds of samples
FIRST_MESSAGE_TIMEOUT_S = 10.0
MAX_MESSAGE_RATE_HZ = 200
MAX_BURST_MESSAGE_COUNT = 1000
_SOCKET_BUFFER_BYTES = 65_536  # otherwise the kernel would queue minutes of samples for a stalled client


class RateLimiter:
    """A token bucket for one client's messages, so that excess ones delay neither tracking nor the other clients."""

    def __init__(self) -> None:
        self._next_message_s = -math.inf

    async def wait_for_token(self) -> None:
        """Always yields to the event loop, which a read of buffered messages does not."""
        now_s = time.monotonic()
        burst_start_s = now_s - MAX_BURST_MESSAGE_COUNT / MAX_MESSAGE_RATE_HZ
        self._next_message_s = max(self._next_message_s, burst_start_s) + 1 / MAX_MESSAGE_RATE_HZ
        await asyncio.sleep(self._next_message_s - now_s)


class LoopbackServer(ABC):
    """Serves loopback clients from an event loop on its own thread. A subclass calls `_start` last."""

    def __init__(self, port: int, protocol_name: str) -> None:
        try:
            self._listener = socket.create_server((LOOPBACK_ADDRESS, port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise FoveateError(
                f"{protocol_name}: cannot listen on {LOOPBACK_ADDRESS}:{port}: {cause}; "
                "close the program that uses this port, or choose another"
            ) from error
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER_BYTES)
        self.port: int = self._listener.getsockname()[1]
        self.address = f"{LOOPBACK_ADDRESS}:{self.port}"
        self._client_names: dict[asyncio.Transport, str] = {}  # a name is empty until the handshake is complete
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, daemon=True)

    @abstractmethod
    async def _serve(self) -> None:
        """Accept clients on `_listener` until `_closing` is set."""

    @abstractmethod
    def _broadcast(self, result: FrameResult) -> None:
        """Send a result to the clients without blocking. Runs on the event loop."""

    def publish(self, result: FrameResult) -> None:
        """Returns after the broadcast, so that the caller's bounded queue is the only backlog."""

        async def broadcast() -> None:
            self._broadcast(result)
            for transport in self._client_names:
                self._drop_if_stalled(transport)

        if not self._closing.is_set():
            asyncio.run_coroutine_threadsafe(broadcast(), self._loop).result()

    def list_clients(self) -> list[str]:
        return list(filter(None, self._client_names.copy().values()))

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._disconnect_clients)
            self._thread.join()

    def _start(self) -> None:
        self._thread.start()

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    def _register_client(self, transport: asyncio.Transport, name: str) -> bool:
        """False if there are already `MAX_CLIENT_COUNT` clients."""
        if len(self._client_names) >= MAX_CLIENT_COUNT or self._closing.is_set():
            return False
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client_names[transport] = name
        return True

    def _unregister_client(self, transport: asyncio.Transport) -> None:
        self._client_names.pop(transport, None)
        transport.abort()

    def _drop_if_stalled(self, transport: asyncio.Transport) -> None:
        if transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            transport.abort()

    def _disconnect_clients(self) -> None:
        self._closing.set()
        for transport in self._client_names:
            transport.abort()
