"""Tracks the start of a recording with adaptive and with fixed windows, in a worker process."""

from itertools import islice
from pathlib import Path

from ..core.worker import Channel, serve_worker
from ..events.reading import open_recording
from ..events.tracker import PupilTracker
from ..events.windows import Windowing


def trace_windows(channel: Channel) -> None:
    job = channel.receive()
    tracker = PupilTracker(Path(str(job["model_path"])) if "model_path" in job else None)
    recording = open_recording(Path(str(job["path"])))
    step_count = int(job["step_count"])
    traces = [
        (trace.sample, trace.cloud.points, trace.cloud.point_count, trace.groups[0])
        for trace in islice(tracker.trace_recording(recording, Windowing()), step_count)
    ]
    adaptive_rows, clouds, point_counts, groups = zip(*traces, strict=True)
    fixed_rows = list(islice(tracker.track_recording(recording, Windowing(adaptive=False)), step_count))
    channel.send(
        adaptive_rows=adaptive_rows, fixed_rows=fixed_rows, clouds=clouds, point_counts=point_counts, groups=groups
    )


if __name__ == "__main__":
    serve_worker(trace_windows)
