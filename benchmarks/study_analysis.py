"""Time and peak memory of group analysis, on generated gaze. Run it on an idle machine.

    python benchmarks/study_analysis.py [DIRECTORY]

Each participant has 100 trials of 3 s at 30 Hz, each after a blank of 0.7 s, and looks left 65% of the time.
With DIRECTORY, the generated studies are kept there and reused.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from measure import run_foveate
from PIL import Image

from foveate.core.table_writing import write_table
from foveate.session.schema import GAZE_SCHEMA, SessionHeader

PARTICIPANT_COUNTS = (20, 200)
TRIAL_COUNT = 100
TRIAL_S = 3.0
BLANK_S = 0.7
FRAME_RATE_HZ = 30
LEFT_PROBABILITY = 0.65
AREAS = [
    {"stimulus": "*", "name": name, "left": left, "top": 0, "width": 0.5, "height": 1}
    for name, left in (("left", 0), ("right", 0.5))
]
_OPEN_REVIEW_SCRIPT = """
import sys
from pathlib import Path
from foveate.ui.main.launch import start_qt
from foveate.ui.review.launch import open_review
from PySide6.QtCore import QEventLoop
application = start_qt()
window = open_review(Path(sys.argv[1]))
for is_ready in (lambda page: page.results, lambda page: page.state.is_complete and page.is_up_to_date):
    while not (window.page and is_ready(window.page)):
        application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    print(flush=True)
window.close()
"""


def generate_gaze(rng: np.random.Generator) -> pl.DataFrame:
    time_s = np.arange(round(TRIAL_COUNT * (TRIAL_S + BLANK_S) * FRAME_RATE_HZ)) / FRAME_RATE_HZ
    ends_s = rng.uniform(0.2, 0.6, len(time_s) // 5).cumsum()
    points = rng.uniform((0.1, 0.2), (0.4, 0.8), (len(ends_s), 2))
    points[:, 0] += 0.5 * (rng.random(len(ends_s)) > LEFT_PROBABILITY)
    points[rng.random(len(ends_s)) < 0.03] = np.nan
    x, y = (points[ends_s.searchsorted(time_s)] + rng.normal(0, 0.008, (len(time_s), 2))).T
    is_valid = np.isfinite(x).astype(int)
    columns = {
        name: rng.normal(0, 10, len(time_s)) for name, column_type in GAZE_SCHEMA.items() if column_type is float
    }
    columns |= {"frame": np.arange(len(time_s)), "time_s": time_s, "x": x, "y": y, "raw_x": x, "raw_y": y}
    columns |= {"valid": is_valid, "on_screen": is_valid, "reason": np.where(is_valid, "", "eyes_closed")}
    columns["head_z_mm"] += 600
    table = pl.DataFrame(columns).with_columns(dropped=0, target_x=None, target_y=None, target_settled=None)
    return table.select(*GAZE_SCHEMA)


def write_session(directory: Path, rng: np.random.Generator) -> None:
    (directory / "stimuli").mkdir(parents=True)
    Image.new("RGB", (1280, 720), "#607080").save(directory / "stimuli" / "image.jpg")
    fields = dict.fromkeys(("monitor", "camera", "model"), "") | dict.fromkeys(("profile", "calibrator", "validation"))
    sizes = {"screen_mm": (480, 270), "screen_px": (1920, 1080), "screen_px_assumed": False}
    header = SessionHeader(software="Foveate", participant=directory.name, simulated=True, **sizes, **fields)
    (directory / "session.json").write_text(header.model_dump_json())
    write_table(directory / "gaze.csv", generate_gaze(rng))
    events: list[dict[str, object]] = []
    for trial, stimulus in enumerate(rng.permutation(TRIAL_COUNT).tolist(), 1):
        end_s = trial * (TRIAL_S + BLANK_S)
        labels = {"name": f"{stimulus}.jpg", "file": "image.jpg", "trial": trial, "condition": "ab"[stimulus % 2]}
        events.append({"time_s": end_s - TRIAL_S, "kind": "stimulus", **labels})
        events.append({"time_s": end_s - 1, "kind": "response", "name": "f", "trial": trial, "reaction_time_s": 2})
        events.append({"time_s": end_s, "kind": "blank"})
    events.append({"time_s": end_s, "kind": "end", "name": "finished"})
    (directory / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))


def write_study(directory: Path, participant_count: int) -> None:
    for index in range(participant_count):
        write_session(directory / f"P{index:03d}", np.random.default_rng(index))
    (directory / "areas.json").write_text(json.dumps({"areas": AREAS}))


def measure_review(directory: Path) -> list[float]:
    """Seconds from the start of the process until the first results, and until those of every participant."""
    started_s = time.perf_counter()
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", _OPEN_REVIEW_SCRIPT, str(directory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        return [time.perf_counter() - started_s for _ in process.stdout]


def run_benchmark(root_directory: Path) -> None:
    for participant_count in PARTICIPANT_COUNTS:
        study_directory = root_directory / str(participant_count)
        if not study_directory.exists():
            write_study(study_directory, participant_count)
        for export_format in ("trials", "timecourse", "report"):
            elapsed_s, peak_mb = run_foveate(
                "export", study_directory, "--format", export_format, "-o", root_directory / export_format
            )
            print(f"{participant_count} participants, --format {export_format}: {elapsed_s:.1f} s, {peak_mb:.0f} MB")
        first_results_s, all_results_s = measure_review(study_directory)
        print(
            f"{participant_count} participants, review: first results after {first_results_s:.1f} s, "
            f"all after {all_results_s:.1f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(Path(sys.argv[1] if len(sys.argv) > 1 else temporary_directory))
