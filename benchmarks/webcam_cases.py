"""Loads and scores real webcam recordings.

Each case is a directory named <person>-<kind>, with video.mp4, calibration.csv and truth.csv (`frame,x,y`), and
screen.json (`width_mm`, `height_mm`).
"""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from foveate.core.screen import Screen

type Points = Mapping[int, Sequence[float]]  # by frame index


def read_points(path: Path) -> Points:
    with path.open(newline="") as file:
        return {int(row["frame"]): (float(row["x"]), float(row["y"])) for row in csv.DictReader(file) if row["x"]}


class Case:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.name = directory.name
        self.video_path = directory / "video.mp4"
        self.screen = Screen(**json.loads((directory / "screen.json").read_text()))
        self.calibration = read_points(directory / "calibration.csv")
        self.truth = read_points(directory / "truth.csv")

    def score(self, estimates: Points) -> tuple[float, float]:
        """The mean error in centimetres, and the fraction of test frames with an estimate."""
        estimate: Sequence[float] = (0.5, 0.5)
        errors_mm = []
        for frame_index, point in sorted(self.truth.items()):
            estimate = estimates.get(frame_index, estimate)
            errors_mm.append(self.screen.distance_mm(np.array(estimate), np.array(point)))
        return float(np.mean(errors_mm)) / 10, len(self.truth.keys() & estimates.keys()) / len(self.truth)


def load_cases(directory: Path) -> list[Case]:
    return [Case(path.parent) for path in sorted(directory.glob("*/truth.csv"))]


def average_over_people(cases: Sequence[Case], values: Iterable[float]) -> float:
    values_by_person = defaultdict(list)
    for case, value in zip(cases, values, strict=True):
        values_by_person[case.name.split("-")[0]].append(value)
    return float(np.mean([np.mean(person_values) for person_values in values_by_person.values()]))
