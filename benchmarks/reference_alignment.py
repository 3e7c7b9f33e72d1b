"""Aligns real smooth-pursuit recordings with their own targets, and with each other's, as 120 Hz references.

    python benchmarks/reference_alignment.py CASE_DIRECTORY...

A case directory has video.mp4, screen.json, and the tables calibration.csv and truth.csv with the columns frame,x,y.
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

from foveate import FoveateError, Tracker
from foveate.capture.video import VideoFile
from foveate.session.reference.alignment import align_traces
from foveate.session.trace import Trace

REFERENCE_RATE_HZ = 120
TRUE_OFFSET_S = -12.345


def load_case(directory: Path) -> tuple[Trace, Trace]:
    """The uncalibrated webcam gaze, and the targets on another clock."""
    screen = json.loads((directory / "screen.json").read_text())
    tracker = Tracker((screen["width_mm"], screen["height_mm"]))
    samples = [
        tracker.process(frame.image_bgr, frame.time_s) for frame in VideoFile(directory / "video.mp4").read_frames()
    ]
    rows = np.array([(sample.time_s, sample.raw_x, sample.raw_y) for sample in samples])
    tables = [np.loadtxt(directory / name, delimiter=",", skiprows=1) for name in ("calibration.csv", "truth.csv")]
    targets = np.unique(np.vstack(tables), axis=0)
    target_times_s = rows[targets[:, 0].astype(int), 0]
    time_s = np.arange(target_times_s[0], target_times_s[-1], 1 / REFERENCE_RATE_HZ)
    points = np.column_stack([np.interp(time_s, target_times_s, axis) for axis in targets[:, 1:].T])
    return Trace(rows[:, 0], rows[:, 1:]), Trace(time_s - TRUE_OFFSET_S, points)


if __name__ == "__main__":
    cases = {path.name: load_case(path) for path in map(Path, sys.argv[1:])}
    for webcam_name, reference_name, hint_s in product(cases, cases, (None, TRUE_OFFSET_S)):
        try:
            alignment = align_traces(cases[webcam_name][0], cases[reference_name][1], hint_s)
            error_s = alignment.mapping.offset_s - TRUE_OFFSET_S
            outcome = (
                f"error {error_s:+.2f} s; {alignment.evidence.name.lower()} correlate by {alignment.correlation:.2f}"
            )
        except FoveateError as error:
            outcome = str(error)
        print(f"{webcam_name} with {reference_name}'s targets, {'a' if hint_s else 'no'} marker: {outcome}")
