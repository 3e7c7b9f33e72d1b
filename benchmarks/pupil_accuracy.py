"""Pupil error on real recordings and on simulated eyes, in pixels of an 80x60 sensor.

    python benchmarks/pupil_accuracy.py [--data DIRECTORY] [--model FILE] [SECTION ...]

DIRECTORY contains 3et/<name>/<name>.h5 with label.txt, and etrack_windows.npz. The default is every section that the
available data allows.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.events.events import Events
from foveate.events.movements import MovementKind, detect_movements
from foveate.events.reading import PupilLabels, find_labels, open_recording
from foveate.events.sample import PupilSample
from foveate.events.scoring import PUBLISHED_SCALE_PX, Scores, compute_label_errors_px
from foveate.events.tracker import PupilTracker
from foveate.events.windows import Windowing
from foveate.training.eyes.distractors import simulate_distractor
from foveate.training.eyes.sensor import SENSOR_PX
from foveate.training.eyes.simulator import simulate_eye
from foveate.training.pupil.etrack import ETRACK_SENSOR_PX, read_etrack

MODES = {"default": Windowing(), "causal": Windowing(causal=True), "fixed 10 ms": Windowing(adaptive=False)}
SEED_STREAM = 3  # training uses the streams 0 and 1
SIMULATED_EYE_COUNT = 20
BASELINE_EVENT_COUNT = 2000


class Case(NamedTuple):
    events: Events
    labels: PupilLabels


def track_events(tracker: PupilTracker, events: Events, mode: str = "default") -> list[PupilSample]:
    return list(tracker.track([events], SENSOR_PX, int(events.time_us[0]), MODES[mode]))


def compute_baseline_errors_px(case: Case) -> np.ndarray:
    """Return the errors of the median of the most recent events."""
    events, labels = case
    end_indices = np.searchsorted(events.time_us, events.time_us[0] + labels.time_s * 1e6, "right")
    medians = [[np.median(axis[:end][-BASELINE_EVENT_COUNT:]) for axis in (events.x, events.y)] for end in end_indices]
    return compute_label_errors_px(np.column_stack([labels.time_s, medians]), labels, SENSOR_PX)


def find_runs_s(is_set: np.ndarray, times_s: np.ndarray) -> list[tuple[float, float]]:
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)).reshape(-1, 2)
    return [(times_s[start], times_s[end - 1]) for start, end in edges]


def count_overlapping(intervals: list[tuple[float, float]], other_intervals: list[tuple[float, float]]) -> int:
    return sum(any(start <= other[1] and other[0] <= end for other in other_intervals) for start, end in intervals)


def print_scores(tracker: PupilTracker, title: str, cases: list[Case], mode: str = "default") -> None:
    errors_px, missing_flags = [], []
    labeled_count = true_positive_count = false_positive_count = 0
    for events, labels in cases:
        samples = track_events(tracker, events, mode)
        errors_px.append(compute_label_errors_px(np.array(samples), labels, SENSOR_PX))
        missing_flags += [np.isnan(sample.x) for sample in samples]
        detected_blinks = [
            movement[1:3] for movement in detect_movements(samples) if movement.kind == MovementKind.BLINK
        ]
        labeled_blinks = find_runs_s(labels.closed, labels.time_s)
        labeled_count += len(labeled_blinks)
        true_positive_count += count_overlapping(labeled_blinks, detected_blinks)
        false_positive_count += len(detected_blinks) - count_overlapping(detected_blinks, labeled_blinks)
    print(
        f"{title}, {mode}: {Scores.from_errors(np.concatenate(errors_px))}, missing {np.mean(missing_flags):.1%}, "
        f"blinks {true_positive_count}/{labeled_count} with {false_positive_count} false",
        flush=True,
    )


def print_mode_scores(tracker: PupilTracker, title: str, cases: list[Case]) -> None:
    baseline_scores = Scores.from_errors(np.concatenate([compute_baseline_errors_px(case) for case in cases]))
    print(f"{title}, median of recent events: {baseline_scores}")
    for mode in MODES:
        print_scores(tracker, title, cases, mode)


def transform_case(case: Case) -> Iterator[tuple[str, Case]]:
    """Yield mirrored, shifted and rotated copies. A rotated eye is moved to the sensor's center."""
    transforms = {
        "mirrored": (np.diag([-1, 1]), (639, 0)),
        "shifted": (np.eye(2), (70, 200)),
        "mirrored and shifted": (np.diag([-1, 1]), (560, 110)),
        "upside down": (np.diag([1, -1]), (0, 479)),
    }
    for angle_deg in (20, -45, 90, 180):
        cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
        matrix = np.array([[cos, sin], [-sin, cos]])
        offset_px = np.divide(SENSOR_PX, 2) - case.labels.points_px.mean(0) @ matrix
        transforms[f"rotated by {angle_deg} degrees"] = matrix, offset_px
    for name, (matrix, offset_px) in transforms.items():
        points_px = np.rint(np.column_stack([case.events.x, case.events.y]) @ matrix + offset_px)
        is_on_sensor = ((points_px >= 0) & (points_px < SENSOR_PX)).all(1)
        events = Events.from_arrays(case.events.time_us, *points_px.T, case.events.brighter)[is_on_sensor]
        yield name, Case(events, replace(case.labels, points_px=case.labels.points_px @ matrix + offset_px))


def read_real_cases(directory: Path) -> Iterator[tuple[str, Case]]:
    for path in sorted(directory.glob("3et/*/*.h5")):
        recording = open_recording(path)
        yield path.stem, Case(Events.concatenate(list(recording.chunks())), find_labels(recording))


def simulate_case(duration_s: float, index: int) -> Case:
    recording = simulate_eye(duration_s, np.random.default_rng([0, SEED_STREAM, index]))
    return Case(
        recording.events, PupilLabels(np.arange(len(recording.closed)) / 100, recording.pupil_px, recording.closed)
    )


def score_real(tracker: PupilTracker, directory: Path) -> None:
    for name, case in read_real_cases(directory):
        print_mode_scores(tracker, name, [case])


def score_transformed(tracker: PupilTracker, directory: Path) -> None:
    for name, case in read_real_cases(directory):
        for transform_name, transformed_case in transform_case(case):
            print_scores(tracker, f"{name} {transform_name}", [transformed_case])


def score_etrack(tracker: PupilTracker, directory: Path) -> None:
    windows, centers_px = read_etrack(directory / "etrack_windows.npz", held_out=True)
    samples = np.array([next(tracker.track_windows([window], ETRACK_SENSOR_PX, True)) for window in windows])
    errors_px = np.linalg.norm((samples[:, 1:3] - centers_px) * PUBLISHED_SCALE_PX / ETRACK_SENSOR_PX, axis=1)
    scores = Scores.from_errors(errors_px[np.isfinite(errors_px)])
    print(f"E-Track, {len(windows)} windows of held-out subjects: {scores}, missing {np.isnan(errors_px).mean():.1%}")


def score_simulated(tracker: PupilTracker, _: Path | None) -> None:
    cases = [simulate_case(10, index) for index in range(SIMULATED_EYE_COUNT)]
    print_mode_scores(tracker, f"{SIMULATED_EYE_COUNT} simulated eyes of 10 s", cases)


def score_distractors(tracker: PupilTracker, _: Path | None) -> None:
    scenes = [simulate_distractor(1, np.random.default_rng([1, SEED_STREAM, index])) for index in range(40)]
    for mode in ("default", "causal"):
        fractions = [
            np.isfinite([sample.x for sample in track_events(tracker, scene, mode)]).mean() for scene in scenes
        ]
        print(f"{len(scenes)} simulated scenes without an eye, {mode}: a pupil in {np.mean(fractions):.1%} of the rows")


def score_drift(tracker: PupilTracker, _: Path | None) -> None:
    events, labels = simulate_case(180, 100)
    errors_px = compute_label_errors_px(np.array(track_events(tracker, events, "causal")), labels, SENSOR_PX)
    means_px = (f"{part.mean():.2f}" for part in np.array_split(errors_px, 6))
    print("1 simulated eye of 3 minutes, causal, mean error per 30 s:", *means_px)


REAL_SECTIONS = {"real": score_real, "transformed": score_transformed, "etrack": score_etrack}
SIMULATED_SECTIONS = {"simulated": score_simulated, "distractors": score_distractors, "drift": score_drift}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=REAL_SECTIONS | SIMULATED_SECTIONS)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    sections = (REAL_SECTIONS if arguments.data else {}) | SIMULATED_SECTIONS
    if unavailable_sections := set(arguments.sections) - set(sections):
        parser.error(f"--data is required for: {', '.join(sorted(unavailable_sections))}")
    tracker = PupilTracker(arguments.model)
    for name in arguments.sections or sections:
        sections[name](tracker, arguments.data)


if __name__ == "__main__":
    main()
