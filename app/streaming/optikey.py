"""The ITU GazeTracker UDP format, which OptiKey reads."""

import socket
from contextlib import suppress
from datetime import datetime, timedelta

from ..tracking.sinks import FrameResult
from .output import OutputHost
from .ports import LOOPBACK_ADDRESS


class OptiKeyOutput:
    """Sends one datagram to loopback for each sample on the screen, and nothing while gaze is missing."""

    def __init__(self, host: OutputHost, port: int) -> None:
        self._host = host
        self._address = LOOPBACK_ADDRESS, port
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def publish(self, result: FrameResult) -> None:
        if result.sample.on_screen:
            x_px, y_px = self._host.monitor_px.to_pixels(result.sample.x, result.sample.y)
            # Local milliseconds since the year 1, at sending: OptiKey discards a point that is over 150 ms old.
            timestamp_ms = (datetime.now() - datetime.min) // timedelta(milliseconds=1)
            with suppress(ConnectionError):  # OptiKey is not running
                self._socket.sendto(f"STREAM_DATA {timestamp_ms} {x_px:.1f} {y_px:.1f}".encode(), self._address)

    def list_clients(self) -> list[str]:
        """UDP has no connections."""
        return []

    def close(self) -> None:
        self._socket.close()
