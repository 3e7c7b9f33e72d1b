"""Wall time and peak memory of `foveate pupil` and `foveate info`, from start to exit. Run it on an idle machine.

    python benchmarks/pupil_speed.py [RECORDING]

It repeats RECORDING, by default the bundled one, to about 1 and 10 minutes, and once more at 7 times the event rate.
"""

import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from measure import run_foveate

from foveate.events.events import Events
from foveate.events.reading import open_recording
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH

RECORD_DTYPE = [("t", "<u8"), ("x", "<u2"), ("y", "<u2"), ("p", "u1")]
MODES = {"default": (), "causal": ("--causal",)}
CASES = ((60, 1), (600, 1), (60, 7))  # duration in seconds, and copies of each event


def write_repeated_recording(source_path: Path, path: Path, duration_s: float, copy_count: int) -> tuple[int, float]:
    """Return the number of events and the duration. Each event is scattered into `copy_count` events."""
    recording = open_recording(source_path)
    events = Events.concatenate(list(recording.chunks()))
    period_us = int(events.time_us[-1] - events.time_us[0]) + 1
    repeat_count = max(round(1e6 * duration_s / period_us), 1)
    records = np.zeros(len(events) * copy_count, RECORD_DTYPE)
    records["t"] = (events.time_us - events.time_us[0]).repeat(copy_count)
    records["p"] = events.brighter.repeat(copy_count)
    rng = np.random.default_rng(0)
    for name, coordinates, side_px in zip("xy", (events.x, events.y), recording.sensor_px, strict=True):
        scatter_px = rng.integers(-2, 3, len(records)) if copy_count > 1 else 0
        records[name] = (coordinates.repeat(copy_count) + scatter_px).clip(0, side_px - 1)
    with h5py.File(path, "w") as file:
        file.attrs["sensor_px"] = recording.sensor_px
        dataset = file.create_dataset("events", (repeat_count * len(records),), records.dtype)
        for index in range(repeat_count):
            dataset[index * len(records) : (index + 1) * len(records)] = records
            records["t"] += period_us
    return repeat_count * len(records), repeat_count * period_us / 1e6


def main(source_path: Path = SAMPLE_RECORDING_PATH) -> None:
    with tempfile.TemporaryDirectory() as directory:
        path, output_path = Path(directory) / "events.h5", Path(directory) / "pupil.csv"
        run_foveate("pupil", source_path, "-o", output_path)  # Numba compiles on first use
        for case in CASES:
            event_count, duration_s = write_repeated_recording(source_path, path, *case)
            print(f"{event_count / 1e6:.1f} M events in {duration_s:.0f} s: info {run_foveate('info', path)[0]:.1f} s")
            for mode, options in MODES.items():
                elapsed_s, peak_mb = run_foveate("pupil", path, "-o", output_path, *options)
                print(
                    f"  {mode}: {elapsed_s:.1f} s, {duration_s / elapsed_s:.1f}x real time, {peak_mb:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
