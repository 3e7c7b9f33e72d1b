"""Runs `PupilTracker` in a worker process. The parent reads the file, and sends a chunk of events on each request."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path

from ..core.worker import Channel, serve_worker
from .events import Events
from .tracker import PupilTracker
from .windows import Windowing

SAMPLES_PER_MESSAGE = 20


def track_events(channel: Channel) -> None:
    job = channel.receive()
    tracker = PupilTracker(Path(str(job["model_path"])) if "model_path" in job else None)

    def request_chunks() -> Iterator[Events]:
        while True:
            channel.send(needs_events=True)
            if not (columns := channel.receive()):
                return
            yield Events(**columns)

    width, height = job["sensor_px"].tolist()
    samples = tracker.track(request_chunks(), (width, height), int(job["first_us"]), Windowing(bool(job["is_causal"])))
    for batch in batched(samples, SAMPLES_PER_MESSAGE, strict=False):
        channel.send(rows=batch)
    channel.send(is_complete=True)


if __name__ == "__main__":
    serve_worker(track_events)
