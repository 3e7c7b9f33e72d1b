"""FPGC against ridge regression on real recordings, with the entire calibration and with ten random samples.

    python benchmarks/fpgc_accuracy.py CASES [REPEATS [CALIBRATOR ...]]

Errors are those of unsmoothed estimates, clipped to the screen, in the test frames that have gaze. The fit time
includes the linear calibrators and the start of the worker process. `webcam_cases.py` describes CASES.
"""

import sys
import time
from pathlib import Path

import numpy as np
from webcam_cases import Case, Points, average_over_people, load_cases

from foveate import Tracker
from foveate.calibration.fitting import fit_calibrators
from foveate.calibration.method import Method
from foveate.calibration.sample_filter import filter_samples
from foveate.calibration.samples import Samples, group_targets
from foveate.capture.video import VideoFile

SUBSET_SAMPLE_COUNT = 10


def collect_samples(case: Case) -> tuple[Samples, Samples]:
    """The usable calibration samples, and the test samples."""
    extractor = Tracker((case.screen.width_mm, case.screen.height_mm)).extractor
    frames = VideoFile(case.video_path).read_frames()
    observations = [extractor.observe(frame.image_bgr, frame.time_s) for frame in frames]

    def select_samples(points: Points) -> Samples:
        indices = sorted(points)
        targets = np.array([points[index] for index in indices])
        return Samples.from_observations([observations[index] for index in indices], targets)

    test_samples = select_samples(case.truth)
    return filter_samples(select_samples(case.calibration), case.screen).get_usable_samples(), test_samples[
        test_samples.has_gaze
    ]


def sample_subset(samples: Samples, rng: np.random.Generator) -> Samples:
    """Random samples, with the three distinct targets that FPGC needs."""
    while True:
        subset = samples[np.sort(rng.choice(len(samples), SUBSET_SAMPLE_COUNT, replace=False))]
        if group_targets(subset.targets).max() >= 2:
            return subset


def measure_fit(case: Case, calibration_samples: Samples, test_samples: Samples, method: Method) -> tuple[float, float]:
    """The mean error in centimeters, and the fit time in seconds."""
    start_s = time.perf_counter()
    *_, calibrator = fit_calibrators(calibration_samples, case.screen, method)
    duration_s = time.perf_counter() - start_s
    points = calibrator.predict(test_samples.features).clip(0, 1)
    return float(case.screen.distance_mm(points, test_samples.targets).mean()) / 10, duration_s


def main(cases_directory: Path, repetition_count: int, methods: list[Method]) -> None:
    cases = load_cases(cases_directory)
    samples = list(map(collect_samples, cases))
    print("| Calibrator | Entire calibration, cm | Ten samples, cm | Longest fit, s |")
    for method in methods:
        rng = np.random.default_rng(0)
        results = []
        for case, (calibration_samples, test_samples) in zip(cases, samples, strict=True):
            error_cm, duration_s = measure_fit(case, calibration_samples, test_samples, method)
            subset_errors_cm = [
                measure_fit(case, sample_subset(calibration_samples, rng), test_samples, method)[0]
                for _ in range(repetition_count)
            ]
            results.append((error_cm, np.mean(subset_errors_cm), duration_s))
        full_cm, subset_cm, durations_s = np.transpose(results)
        mean_cells = (f"{average_over_people(cases, errors_cm):.2f} |" for errors_cm in (full_cm, subset_cm))
        print(f"| `{method}` |", *mean_cells, f"{durations_s.max():.1f} |", flush=True)


if __name__ == "__main__":
    repeat_count = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    main(Path(sys.argv[1]), repeat_count, list(map(Method, sys.argv[3:] or ["ridge", "fpgc-fc"])))
