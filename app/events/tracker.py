"""Tracks the pupil in an entire recording. The command and the panel both use it."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import NamedTuple

from ..core.arrays import Array
from .events import Events
from .gaps import read_continuous_chunks
from .grouping import group_cloud
from .model import PupilModel
from .pipeline import PupilPipeline, WindowBounds
from .reading import EventRecording
from .sample import PupilSample
from .sampling import Cloud, sample_cloud
from .windows import Window, Windowing, split_into_windows


class WindowTrace(NamedTuple):
    """A sample, and the network's input that produced it."""

    sample: PupilSample
    window: Window
    cloud: Cloud
    groups: list[Array]


class PupilTracker:
    """Yields 100 samples a second. Unless `Windowing.causal` is set, it fuses a forward and a backward pass."""

    def __init__(self, model: Path | None = None) -> None:
        self.model = PupilModel(model)

    def track_recording(self, recording: EventRecording, windowing: Windowing) -> Iterator[PupilSample]:
        return self.track_windows(self._split_recording(recording, windowing), recording.sensor_px, windowing.causal)

    def track(
        self, chunks: Iterable[Events], sensor_px: tuple[int, int], first_us: int, windowing: Windowing
    ) -> Iterator[PupilSample]:
        """Yield the samples from `first_us` to the last event."""
        windows = split_into_windows(chunks, sensor_px, first_us, self.model.restrict_windowing(windowing))
        return self.track_windows(windows, sensor_px, windowing.causal)

    def track_windows(
        self, windows: Iterable[Window], sensor_px: tuple[int, int], is_causal: bool
    ) -> Iterator[PupilSample]:
        pipeline = PupilPipeline(self.model, sensor_px, is_causal)
        yield from pipeline.push_windows(windows)
        yield from pipeline.finish()

    def trace_recording(self, recording: EventRecording, windowing: Windowing) -> Iterator[WindowTrace]:
        """Yield each sample of `track_recording` with the network's input, for visualization."""
        windows, tracked_windows = tee(self._split_recording(recording, windowing))
        samples = self.track_windows(tracked_windows, recording.sensor_px, windowing.causal)
        for sample, window in zip(samples, windows, strict=True):
            if WindowBounds.from_window(window) == (sample.window_ms, sample.window_start_s, sample.window_end_s):
                cloud = sample_cloud(window, recording.sensor_px, self.model.point_count)
                network_input = window, cloud, group_cloud(cloud.points, cloud.point_count, self.model.stage_shapes)
            yield WindowTrace(sample, *network_input)

    def _split_recording(self, recording: EventRecording, windowing: Windowing) -> Iterator[Window]:
        windowing = self.model.restrict_windowing(windowing)
        return split_into_windows(read_continuous_chunks(recording), recording.sensor_px, recording.first_us, windowing)
