"""Real windows of 2,000 events from E-Track (Li, Bhat and Raychowdhury, 2023), recorded by Angelopoulos et al."""

from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.errors import FoveateError
from ...events.events import Events
from ...events.windows import MAX_WINDOW_US, STEP_US, Window
from .config import CloudConfig
from .dataset import WindowLabels, WindowSet, build_window_set

ETRACK_SENSOR_PX = (346, 260)
HELD_OUT_SUBJECT_STRIDE = 6


def read_etrack(path: Path, held_out: bool) -> tuple[list[Window], Array]:
    """Return the windows of the training or the held-out subjects, and their pupil centers in pixels.

    The file has no timestamps, so they are drawn at random.
    """
    try:
        with np.load(path) as arrays:
            is_selected = (arrays["subject"] % HELD_OUT_SUBJECT_STRIDE == 0) == held_out
            xs, ys, polarities, centers_px = (arrays[name][is_selected] for name in ("x", "y", "polarity", "centre"))
    except Exception as error:
        raise FoveateError(f"{path}: is not an .npz of E-Track windows: x, y, polarity, centre and subject") from error
    rng = np.random.default_rng(0)
    windows = []
    event_count = xs.shape[1]
    for index, columns in enumerate(zip(xs, ys, polarities, strict=True)):
        order = rng.permutation(event_count)
        length_us = STEP_US * int(rng.integers(1, MAX_WINDOW_US // STEP_US + 1))
        times_us = np.sort(rng.uniform(-0.5, 0.5, event_count)) * length_us
        events = Events.from_arrays(times_us, *(column[order] for column in columns))
        windows.append(Window(index, 0, length_us // 2, length_us, events, index * event_count, event_count))
    return windows, centers_px


def build_etrack_window_set(path: Path, cloud: CloudConfig) -> WindowSet:
    """Convert the training subjects' windows. They are not a sequence, so only the encoder can train on them."""
    windows, centers_px = read_etrack(path, held_out=False)
    return build_window_set(windows, ETRACK_SENSOR_PX, WindowLabels(centers_px, np.zeros(len(windows))), cloud)
