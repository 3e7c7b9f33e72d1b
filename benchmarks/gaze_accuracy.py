"""Mean error of `foveate track` on real recordings.

    python benchmarks/gaze_accuracy.py CASES OUTPUT [CALIBRATOR ...]

A test frame without gaze is scored with the previous estimate, so that omitting difficult frames has no benefit.
`webcam_cases.py` describes CASES.
"""

import sys
from pathlib import Path

import numpy as np
from measure import run_foveate
from webcam_cases import Case, average_over_people, load_cases, read_points


def score_case(case: Case, output_path: Path, calibrator: str) -> tuple[float, float]:
    """The mean error in centimetres, and the fraction of test frames with gaze."""
    screen_size = f"{case.screen.width_mm}x{case.screen.height_mm}"
    options = ("--calibration", case.directory / "calibration.csv", "--calibrator", calibrator)
    run_foveate("track", case.video_path, *options, "--screen-mm", screen_size, "-o", output_path)
    return case.score(read_points(output_path))


def main(cases_directory: Path, output_directory: Path, calibrators: list[str]) -> None:
    cases = load_cases(cases_directory)
    print("| Calibrator |", *(f"{case.name} |" for case in cases), "Mean of people | Least coverage |")
    for calibrator in calibrators:
        scores = [score_case(case, output_directory / calibrator / f"{case.name}.csv", calibrator) for case in cases]
        errors_cm, coverages = np.transpose(scores)
        summary = f"{average_over_people(cases, errors_cm):.2f} | {coverages.min():.0%} |"
        print(f"| `{calibrator}` |", *(f"{error_cm:.1f} |" for error_cm in errors_cm), summary, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["auto", "ridge", "fpgc-fc", "fpgc-cnn", "offset"])
