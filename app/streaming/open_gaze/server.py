"""The Open Gaze server."""

import asyncio
from contextlib import suppress
from importlib.metadata import version
from typing import cast

from ...tracking.sinks import FrameResult
from ..output import OutputHost
from ..server import FIRST_MESSAGE_TIMEOUT_S, MAX_MESSAGE_BYTES, LoopbackServer, RateLimiter
from .calibration_commands import CalibrationCommands
from .client import NO_MARKER, Client
from .messages import Attributes, Request, parse_request, parse_state
from .records import FIELD_GROUPS, TICKS_PER_SECOND, RecordEncoder

_CONSTANTS: dict[str, Attributes] = {
    "API_ID": {"VALUE": "2.0"},
    "COMPANY_ID": {"VALUE": "Foveate"},
    "PRODUCT_ID": {"VALUE": "Foveate"},
    "SERIAL_ID": {"VALUE": version("foveate")},
    "TIME_TICK_FREQUENCY": {"FREQ": TICKS_PER_SECOND},
    "TRACKER_DISPLAY": {"STATE": 0},
}


class OpenGazeOutput(LoopbackServer):
    """A client is disconnected at its first line that is not a request, so no web page can send one over HTTP."""

    def __init__(self, host: OutputHost, port: int) -> None:
        super().__init__(port, "Open Gaze")
        self._host = host
        self._clients: set[Client] = set()
        self._encoder = RecordEncoder()
        self._calibration = CalibrationCommands(host, self._send_calibration_message)
        self._frame_px = 0, 0
        self._start()

    async def _serve(self) -> None:
        async with await asyncio.start_server(self._handle_connection, sock=self._listener, limit=MAX_MESSAGE_BYTES):
            await self._closing.wait()

    async def _handle_connection(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = Client(cast(asyncio.Transport, writer.transport))
        try:
            address = writer.get_extra_info("peername")
            if address and self._register_client(client.transport, f"port {address[1]}"):
                self._clients.add(client)
                with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                    await self._answer_requests(reader, client)
        finally:
            self._clients.discard(client)
            self._calibration.release_client(client)
            self._unregister_client(client.transport)

    async def _answer_requests(self, reader: asyncio.StreamReader, client: Client) -> None:
        rate_limiter = RateLimiter()
        async with asyncio.timeout(FIRST_MESSAGE_TIMEOUT_S) as first_message_timeout:
            while not client.transport.is_closing():
                if (line := await reader.readuntil()).strip():
                    if not (request := parse_request(line)):
                        return
                    first_message_timeout.reschedule(None)
                    try:
                        client.send_message("ACK", request.name, self._execute(request, client))
                    except KeyError, ValueError:
                        client.send_message("NACK", request.name, {})
                    self._drop_if_stalled(client.transport)
                await rate_limiter.wait_for_token()

    def _execute(self, request: Request, client: Client) -> Attributes:
        """The ACK's attributes. Raises KeyError or ValueError for a request that is refused."""
        name = request.name
        if name.startswith("ENABLE_SEND_"):
            return {"STATE": _apply_field_group_request(request, client)}
        if name.startswith("CALIBRATE_"):
            return self._calibration.execute(request, client)
        if name == "USER_DATA":
            return self._handle_marker_request(request, client)
        # A SET of the following changes nothing, and is answered with the value in effect.
        if name == "SCREEN_SIZE":
            return dict(zip(("X", "Y", "WIDTH", "HEIGHT"), self._host.monitor_px, strict=True))
        if name == "CAMERA_SIZE":
            return dict(zip(("WIDTH", "HEIGHT"), self._frame_px, strict=True))
        return _CONSTANTS[name]

    def _handle_marker_request(self, request: Request, client: Client) -> Attributes:
        if not request.is_set:
            return {"VALUE": client.persistent_marker}
        text = request.attributes["VALUE"] or NO_MARKER
        for recipient in self._clients:
            recipient.add_marker(text, is_persistent=request.attributes.get("DUR", "0") == "0")
        if text != NO_MARKER:
            self._host.add_marker(text, "open-gaze")
        return {"VALUE": text}

    def _send_calibration_message(self, name: str, attributes: Attributes) -> None:
        for client in self._clients:
            client.send_message("CAL", name, attributes)

    def _broadcast(self, result: FrameResult) -> None:
        self._frame_px = result.observation.frame_px
        groups = self._encoder.encode_groups(result.sample, self._host.screen)
        for client in self._clients:
            if client.is_receiving:
                client.send_record(groups)
        self._calibration.add_observation(result.observation)


def _apply_field_group_request(request: Request, client: Client) -> bool:
    group = request.name.removeprefix("ENABLE_SEND_")
    if group == "DATA":
        if request.is_set:
            client.is_receiving = parse_state(request.attributes)
        return client.is_receiving
    if group not in FIELD_GROUPS:
        raise KeyError(group)
    if request.is_set:
        (client.field_groups.add if parse_state(request.attributes) else client.field_groups.discard)(group)
    return group in client.field_groups
