import socket
import time
from xml.etree import ElementTree

import numpy as np
import pytest

from foveate.application.dispatch import QueueDispatcher
from foveate.application.stream_controller import StreamController
from foveate.application.tracking_controller import TrackingController
from foveate.capture.simulated import DEMO_BIAS_MM, SimulatedParticipant
from foveate.core.clock import SimulatedClock
from foveate.streaming.output import PixelRectangle


class LiveStreams:
    """The real pipeline on a simulated clock. Frames advance only inside `run_until` and `run_for`."""

    def __init__(self, screen):
        self.dispatcher = QueueDispatcher()
        self.tracking = TrackingController(self.dispatcher)
        self.streams = StreamController(self.tracking, PixelRectangle(0, 0, 1920, 1080))
        self.participant = SimulatedParticipant(screen, DEMO_BIAS_MM, clock=SimulatedClock(), frame_rate_hz=10)
        self.participant.blinks = False
        self.results = []
        self.markers = []
        self.tracking.frame_tracked.connect(self.results.append)
        self.tracking.marker_received.connect(lambda text, _, origin: self.markers.append((text, origin)))
        self.tracking.start(self.participant, screen)
        self.run_until(lambda: self.results)

    def look_at(self, x, y):
        self.participant.attention = lambda _: np.array([x, y])

    def run_until(self, predicate):
        self.dispatcher.run_until(predicate, timeout_s=60)

    def run_for(self, duration_s):
        end_s = self.results[-1].frame.time_s + duration_s
        self.run_until(lambda: self.results[-1].frame.time_s >= end_s)


class OpenGazeClient:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.messages = []
        self.is_disconnected = False
        self._buffer = b""

    def request(self, line):
        """Send a line and return its ACK or NACK."""
        first_index = len(self.messages)
        self.socket.sendall(line.encode() + b"\r\n")
        while not (replies := [message for message in self.messages[first_index:] if message.tag.endswith("ACK")]):
            assert not self.is_disconnected
            self.receive(timeout_s=30)
        return replies[0]

    def subscribe(self, *groups):
        for group in (*groups, "DATA"):
            assert self.request(f'<SET ID="ENABLE_SEND_{group}" STATE="1" />').get("STATE") == "1"

    def receive(self, timeout_s=0.0):
        self.socket.settimeout(timeout_s)
        try:
            data = self.socket.recv(1 << 20)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self.is_disconnected = not data
        *lines, self._buffer = (self._buffer + data).split(b"\r\n")
        self.messages += map(ElementTree.fromstring, lines)

    def find_messages(self, name):
        self.receive()
        return [message.attrib for message in self.messages if name in (message.tag, message.get("ID"))]


@pytest.fixture
def live(screen):
    live = LiveStreams(screen)
    yield live
    live.tracking.close()
    live.streams.close()


@pytest.fixture
def connect_open_gaze(live):
    live.streams.enable_open_gaze(0)
    (output,) = live.streams.outputs.values()
    clients = []

    def connect_client():
        clients.append(OpenGazeClient(output.port))
        return clients[-1]

    yield connect_client
    for client in clients:
        client.socket.close()


@pytest.fixture
def wait_until():
    def poll_predicate(predicate):
        deadline_s = time.monotonic() + 30
        while not predicate():
            assert time.monotonic() < deadline_s
            time.sleep(0.005)

    return poll_predicate
