"""A WebSocket server for web pages, which also serves the script that replaces WebGazer."""

import asyncio
import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import urlsplit

from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from ..core.errors import FoveateError
from ..tracking.sinks import FrameResult
from .json_lines import encode_sample
from .output import OutputHost
from .server import FIRST_MESSAGE_TIMEOUT_S, MAX_MESSAGE_BYTES, LoopbackServer, RateLimiter

SCRIPT_PATH = "/webgazer.js"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOGGER = logging.getLogger(__name__)
_LOGGER.setLevel(logging.CRITICAL)  # websockets logs each malformed handshake with a traceback


def normalize_origin(url: str) -> str:
    """The origin that a browser sends for a page at `url`.

    Wildcards are refused, and so is `null`, the origin of local files: any site can send it from a sandboxed frame.
    """
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and "*" not in parts.hostname:
            hostname = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
            port_suffix = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{hostname}{port_suffix}"
    raise FoveateError(f"{url[:80]!r} is not a web origin, such as http://localhost:8000 or https://example.org")


class WebSocketOutput(LoopbackServer):
    """Sends each sample as JSON to pages from `allowed_origins`, and to programs, which send no origin."""

    def __init__(self, host: OutputHost, allowed_origins: Iterable[str], port: int) -> None:
        self._origins = {normalize_origin(origin) for origin in allowed_origins}
        super().__init__(port, "WebSocket")
        self._host = host
        self._script = files("foveate.streaming").joinpath("webgazer.js").read_text("utf-8")
        self._connections: set[ServerConnection] = set()
        self._temporary_learners: set[ServerConnection] = set()  # whose samples are discarded when they disconnect
        self._frame_count = 0
        self._start()

    async def _serve(self) -> None:
        server = self

        class RegisteredConnection(ServerConnection):
            """Counts as a client before its handshake, so that the limit applies and `close` need not wait for it."""

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                if not server._register_client(self.transport, ""):
                    self.transport.abort()

            def connection_lost(self, error: Exception | None) -> None:
                super().connection_lost(error)
                server._unregister_client(self.transport)

        async with serve(
            self._handle_connection,
            sock=self._listener,
            process_request=self._filter_request,
            create_connection=RegisteredConnection,
            logger=_LOGGER,
            compression=None,
            server_header=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=FIRST_MESSAGE_TIMEOUT_S,
        ):
            await self._closing.wait()

    def _filter_request(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets the WebSocket handshake proceed."""
        if request.path == SCRIPT_PATH:
            response = connection.respond(HTTPStatus.OK, self._script)
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
            return response
        if not self._origins.issuperset(request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "This origin is not allowed in Foveate.\n")
        return None

    async def _handle_connection(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        if connection.transport.is_closing():
            return
        name = next(iter(connection.request.headers.get_all("Origin")), f"port {connection.remote_address[1]}")
        self._client_names[connection.transport] = name
        self._connections.add(connection)
        rate_limiter = RateLimiter()
        try:
            with suppress(ConnectionClosed):
                async for message in connection:
                    if self._closing.is_set() or not self._execute_command(message, connection):
                        break
                    await rate_limiter.wait_for_token()
        finally:
            self._connections.discard(connection)
            self._unregister_client(connection.transport)
            if connection in self._temporary_learners:
                self._temporary_learners.remove(connection)
                self._host.clear_learning()

    def _execute_command(self, message: str | bytes, connection: ServerConnection) -> bool:
        """False for a malformed message."""
        try:
            command = json.loads(message)
        except ValueError, RecursionError:
            return False
        match command:
            case {"type": "learn", "x": int(x) | float(x), "y": int(y) | float(y)}:
                if 0 <= x <= 1 and 0 <= y <= 1:
                    self._host.learn(x, y)
                    if command.get("temporary"):
                        self._temporary_learners.add(connection)
            case {"type": "clear"}:
                self._host.clear_learning()
            case {"type": "marker", "text": str(text)}:
                self._host.add_marker(text, "websocket")
            case _:
                return False
        return True

    def _broadcast(self, result: FrameResult) -> None:
        if self._connections:
            broadcast(self._connections, encode_sample(self._frame_count, result.sample, latency_s=result.latency_s))
        self._frame_count += 1
