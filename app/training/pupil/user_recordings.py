"""Training data from a directory of labeled recordings in the layout of 3ET+ or SEET."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...core.errors import FoveateError
from ...events.reading import find_labels, open_recording
from ...events.windows import STEP_US, split_into_windows
from .config import CloudConfig
from .dataset import WindowLabels, WindowSet, build_window_set, sample_windowing


def read_labeled_recordings(directory: Path, cloud: CloudConfig, rng: Generator) -> list[WindowSet]:
    """Return one window set for each labeled .h5 file below `directory`."""
    window_sets = []
    for path in sorted(directory.rglob("*.h5")):
        recording = open_recording(path)
        if not (labels := find_labels(recording)):
            continue
        times_s = np.arange(0, labels.time_s[-1] + 1e-9, STEP_US / 1e6)
        columns = (*labels.points_px.T, labels.closed)
        x, y, closure = (np.interp(times_s, labels.time_s, column) for column in columns)
        windows = split_into_windows(
            recording.chunks(), recording.sensor_px, recording.first_us, sample_windowing(cloud, rng)
        )
        window_labels = WindowLabels(np.column_stack([x, y]), closure)
        window_sets.append(build_window_set(windows, recording.sensor_px, window_labels, cloud))
    if not any(window_set.window_count for window_set in window_sets):
        raise FoveateError(f"{directory}: contains no .h5 recording with a label file")
    return window_sets
