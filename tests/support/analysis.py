"""Helpers for the tests of analysis, export and review."""

import csv
import json

import numpy as np
from PIL import Image

from foveate.analysis.study_analysis import analyze_study, open_recorded_study

LEFT_POINT = (0.3, 0.4)
RIGHT_POINT = (0.7, 0.6)
HALVES = [
    {"stimulus": "*", "name": "left", "left": 0, "top": 0, "width": 0.5, "height": 1},
    {"stimulus": "*", "name": "right", "left": 0.5, "top": 0, "width": 0.5, "height": 1},
]
STIMULUS_COLORS = {"red.png": (200, 30, 30), "blue.png": (30, 30, 200)}


def analyze(path):
    return analyze_study(open_recorded_study(path))


def read_rows(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def write_areas(path, areas):
    path.write_text(json.dumps({"areas": areas}), "utf-8")
    return path


def write_biased_study(write_session):
    """Return a study with left and right areas, whose four participants each saw two images twice, for 2 s at 20 Hz.

    P1, P2 and P3 look left for the first 1.3, 1.5 and 1.7 s of the red image, and for 1 s of the blue one; then they
    look right. P4 looks right, and has gaze only in the first 0.5 s of each trial.
    """
    time_s = np.arange(160) / 20
    elapsed_s, is_red = np.arange(160) % 40 / 20, np.arange(160) // 40 % 2 == 0
    for number, switch_s in enumerate((1.3, 1.5, 1.7, 0), 1):
        is_left = (elapsed_s < np.where(is_red, switch_s, 1) - 1e-9) & (number < 4)
        gaze = np.where(is_left[:, None], LEFT_POINT, RIGHT_POINT)
        if number == 4:
            gaze[elapsed_s >= 0.5] = np.nan
        events = []
        for index in range(4):
            name = list(STIMULUS_COLORS)[index % 2]
            labels = {"trial": index + 1, "condition": ("biased", "neutral")[index % 2], "attributes": {"size": "big"}}
            events.append({"time_s": 2 * index, "kind": "stimulus", "name": name, "file": name, **labels})
            response = {"name": "f", "trial": index + 1, "reaction_time_s": 0.75}
            events.append({"time_s": 2 * index + 0.75, "kind": "response", **response})
        session = write_session(time_s, gaze, events, f"P{number}", f"study/P{number}", attributes={"age": "30"})
        (session.path / "stimuli").mkdir(exist_ok=True)
        for name, color in STIMULUS_COLORS.items():
            Image.new("RGB", (64, 36), color).save(session.path / "stimuli" / name)
    return write_areas(session.path.parent / "areas.json", HALVES).parent
