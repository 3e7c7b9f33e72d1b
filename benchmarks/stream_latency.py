"""Latency from a gaze sample to 20 clients, of which one is stalled; and memory over an hour of frames.

python benchmarks/stream_latency.py [SECONDS [SOAK_SECONDS]]

Clients run in another process. The soak runs on a simulated clock, so it takes less than its nominal time.
"""

import gc
import multiprocessing
import re
import selectors
import socket
import sys
import time
from pathlib import Path

import numpy as np

from foveate.application.dispatch import QueueDispatcher
from foveate.application.stream_controller import OutputKind, StreamController
from foveate.application.tracking_controller import TrackingController
from foveate.capture.simulated import SimulatedParticipant
from foveate.core.clock import SYSTEM_CLOCK, SimulatedClock
from foveate.core.screen import Screen
from foveate.streaming.open_gaze.records import FIELD_GROUPS, TICKS_PER_SECOND
from foveate.streaming.output import PixelRectangle

CLIENT_COUNT = 20


def run_clients(port, result_pipe):
    """Report each record's capture tick and arrival time when the server closes."""
    gc.disable()  # a collection in the clients would count as the server's latency
    selector = selectors.DefaultSelector()
    clients = [socket.create_connection(("127.0.0.1", port)) for _ in range(CLIENT_COUNT)]
    for client in clients:
        client.sendall(
            "".join(f'<SET ID="ENABLE_SEND_{group}" STATE="1" />\r\n' for group in (*FIELD_GROUPS, "DATA")).encode()
        )
    for client in clients[1:]:
        selector.register(client, selectors.EVENT_READ)
    arrivals = []
    while selector.get_map():
        for key, _ in selector.select():
            try:
                data = key.fileobj.recv(1 << 16)
            except ConnectionError:
                data = b""
            arrival_s = time.perf_counter()
            arrivals += [(int(tick), arrival_s) for tick in re.findall(rb' TIME_TICK="(\d+)"', data)]
            if not data:
                selector.unregister(key.fileobj)
    result_pipe.send(arrivals)


def stream_frames(clock, duration_s, on_frame):
    screen = Screen(480, 270)
    dispatcher = QueueDispatcher()
    tracking = TrackingController(dispatcher)
    streams = StreamController(tracking, PixelRectangle(0, 0, 1920, 1080))
    streams.enable_open_gaze(0)
    receiver, sender = multiprocessing.Pipe(duplex=False)
    multiprocessing.Process(target=run_clients, args=(streams.outputs[OutputKind.OPEN_GAZE].port, sender)).start()
    dispatcher.run_until(lambda: len(streams.list_clients()) == CLIENT_COUNT)
    tracking.frame_tracked.connect(on_frame)
    tracking.start(SimulatedParticipant(screen, clock=clock), screen)
    end_s = clock.now_s() + duration_s
    dispatcher.run_until(lambda: clock.now_s() >= end_s)
    print(f"Clients still connected: {len(streams.list_clients())} of {CLIENT_COUNT}")
    tracking.close()
    streams.close()
    return receiver.recv()


def measure_latency(duration_s):
    sample_times_s = {}

    def record_sample_time(result):
        sample_times_s[round(result.sample.time_s * TICKS_PER_SECOND)] = result.sample.time_s + result.latency_s

    arrivals = stream_frames(SYSTEM_CLOCK, duration_s, record_sample_time)
    latencies_ms = [1000 * (arrival_s - sample_times_s[tick]) for tick, arrival_s in arrivals if tick in sample_times_s]
    median_ms, p99_ms = np.percentile(latencies_ms, (50, 99))
    print(f"{len(latencies_ms)} records: median {median_ms:.2f} ms, 99th percentile {p99_ms:.2f} ms")


def measure_memory(duration_s):
    sizes_mb = {}

    def record_memory(result):
        if (decile := int(10 * result.sample.time_s / duration_s)) and decile not in sizes_mb:
            sizes_mb[decile] = int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1000

    stream_frames(SimulatedClock(), duration_s, record_memory)
    print(f"Resident MB after each tenth of {duration_s:g} s:", *sizes_mb.values())


if __name__ == "__main__":
    latency_s, soak_s = (*map(float, sys.argv[1:]), *(60, 3600)[len(sys.argv) - 1 :])
    if latency_s:
        measure_latency(latency_s)
    if soak_s:
        measure_memory(soak_s)
