"""Error on real recordings with one eye occluded, and with `Tracker.learn` in place of a calibration.

    python benchmarks/gaze_robustness.py CASES [MODEL]

The occluders are drawn onto the test frames. `webcam_cases.py` describes CASES.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from webcam_cases import Case, average_over_people, load_cases

from foveate import Tracker
from foveate.calibration.fitting import fit_calibrators, make_profile
from foveate.calibration.method import Method
from foveate.calibration.profile import Profile
from foveate.calibration.samples import Samples
from foveate.capture.video import VideoFile
from foveate.face.crops import compute_box_corners_px, compute_crop_boxes
from foveate.gaze.features import Eye, Observation

OCCLUDER_GRAY_LEVELS = {"patch": 25, "glare": 255}
OCCLUDER_RADII = (0.5, 0.45)  # in widths and heights of the eye crop
CLICK_COUNT = 10
OUTLIER_COUNT = 2
CLICK_TRIAL_COUNT = 5


def draw_occluder(image_bgr: np.ndarray, eye_corners_px: np.ndarray, gray_level: int) -> np.ndarray:
    centre_px = eye_corners_px.mean(0).round().astype(int).tolist()
    radii_px = (np.ptp(eye_corners_px, axis=0) * OCCLUDER_RADII).round().astype(int).tolist()
    mask = cv2.ellipse(np.zeros(image_bgr.shape[:2], np.float32), centre_px, radii_px, 0, 0, 360, 1, -1)
    mask = cv2.blur(mask, (1 + radii_px[0] // 3,) * 2)
    return cv2.blendLinear(np.full_like(image_bgr, gray_level), image_bgr, mask, 1 - mask)


def score_observations(case: Case, tracker: Tracker, observations: dict[int, Observation]) -> tuple[float, float]:
    samples = {index: tracker.interpret(observations[index]) for index in sorted(case.truth)}
    return case.score({index: (sample.x, sample.y) for index, sample in samples.items() if sample.valid})


def collect_samples(case: Case, observations: dict[int, Observation], indices: list[int]) -> Samples:
    targets = np.array([case.calibration[index] for index in indices])
    return Samples.from_observations([observations[index] for index in indices], targets)


def measure_case(case: Case, model: Path | None) -> dict[str, float]:
    tracker = Tracker((case.screen.width_mm, case.screen.height_mm), model=model)
    observations = {}
    eye_corners_px = {}
    for frame in VideoFile(case.video_path).read_frames():
        observations[frame.index] = tracker.extractor.observe(frame.image_bgr, frame.time_s)
        if face := tracker.extractor.face_crops:
            eye_corners_px[frame.index] = compute_box_corners_px(compute_crop_boxes(face.head))[1:]
    samples = collect_samples(case, observations, sorted(case.calibration))
    profile, _ = make_profile(samples, case.screen, tracker.setup, Method.RIDGE)
    tracker.reset(profile)
    results = {"plain, cm": score_observations(case, tracker, observations)[0]}

    for name, gray_level in OCCLUDER_GRAY_LEVELS.items():
        for eye in Eye:
            tracker.reset(profile)
            occluded_observations = {}
            corners_px = eye_corners_px[min(eye_corners_px)]
            for frame in VideoFile(case.video_path).read_frames():
                corners_px = eye_corners_px.get(frame.index, corners_px)
                if frame.index in case.truth:
                    image_bgr = draw_occluder(frame.image_bgr, corners_px[eye], gray_level)
                    occluded_observations[frame.index] = tracker.extractor.observe(image_bgr, frame.time_s)
            error_cm, coverage = score_observations(case, tracker, occluded_observations)
            results[f"{name} on the {eye.name.lower()} eye, times plain"] = error_cm / results["plain, cm"]
            results[f"{name} on the {eye.name.lower()} eye, coverage"] = coverage
    return results | measure_learning(case, tracker, observations)


def measure_learning(case: Case, tracker: Tracker, observations: dict[int, Observation]) -> dict[str, float]:
    errors_by_condition = defaultdict(list)
    valid_indices = [index for index in sorted(case.calibration) if not observations[index].reason]
    for seed in range(CLICK_TRIAL_COUNT):
        rng = np.random.default_rng(seed)
        indices = sorted(rng.choice(valid_indices, CLICK_COUNT, replace=False).tolist())
        samples = collect_samples(case, observations, indices)
        (calibrator,) = fit_calibrators(samples, case.screen, Method.RIDGE)
        tracker.reset(Profile(calibrator, tracker.setup, samples.frame_px))
        errors_by_condition["batch ridge on ten frames, cm"].append(score_observations(case, tracker, observations)[0])
        targets_with_outliers = samples.targets.copy()
        targets_with_outliers[rng.choice(CLICK_COUNT, OUTLIER_COUNT, replace=False)] = rng.random((OUTLIER_COUNT, 2))
        for name, targets in (("ten clicks, cm", samples.targets), ("with two outliers, cm", targets_with_outliers)):
            tracker.reset()
            for index, target in zip(indices, targets, strict=True):
                tracker.interpret(observations[index])
                tracker.learn(*target)
            errors_by_condition[name].append(score_observations(case, tracker, observations)[0])
    durations_s = []
    for index in np.resize(valid_indices, 200):
        tracker.interpret(observations[index])
        start_s = time.thread_time()
        tracker.learn(*case.calibration[index])
        durations_s.append(time.thread_time() - start_s)
    results = {name: float(np.mean(errors_cm)) for name, errors_cm in errors_by_condition.items()}
    return results | {"`learn` with a full buffer, ms": 1000 * float(np.mean(durations_s[100:]))}


def main(cases_directory: Path, model: Path | None) -> None:
    cases = load_cases(cases_directory)
    results = [measure_case(case, model) for case in cases]
    print("| |", *(f"{case.name} |" for case in cases), "Mean of people |")
    for name in results[0]:
        values = [result[name] for result in results]
        print(f"| {name} |", *(f"{value:.2f} |" for value in values), f"{average_over_people(cases, values):.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
