"""Tracks the pupil in one event file and writes its tables."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..events.file_options import TimeUnit
from ..events.movements import EyeMovement, MovementKind
from ..events.reading import PupilLabels, open_recording, read_labels, try_read_labels
from ..events.sample import PupilSample
from ..events.scoring import Scores, compute_label_errors_px, find_label_scale_error
from ..events.windows import STEP_US, Windowing
from .event_outputs import list_input_paths, write_pupil_tables

_PROGRESS_SAMPLE_COUNT = 100


@dataclass(frozen=True)
class PupilResult:
    sample_count: int
    tracked_count: int  # samples that have a position
    movements: list[EyeMovement]
    labels: PupilLabels | None
    scores: Scores | None  # None without labels or without any position
    notes: list[str]  # messages that name their file

    @property
    def duration_s(self) -> float:
        return self.sample_count * STEP_US / 1e6

    def count_movements(self, kind: MovementKind) -> int:
        return sum(movement.kind is kind for movement in self.movements)


@dataclass(frozen=True)
class PupilJob:
    path: Path
    output_path: Path
    windowing: Windowing
    model_path: Path | None = None
    sensor_px: tuple[int, int] | None = None
    time_unit: TimeUnit | None = None
    label_path: Path | None = None  # None searches the recording's directory
    label_rate_hz: float | None = None
    force: bool = False

    def run(self, report_progress: ProgressCallback | None = None) -> PupilResult:
        recording = open_recording(self.path, self.sensor_px, self.time_unit)
        label_messages: list[str] = []
        if self.label_path:
            labels: PupilLabels | None = read_labels(self.label_path, recording, self.label_rate_hz)
        else:
            labels, label_messages = try_read_labels(recording, self.label_rate_hz)
        positions = array("d")  # time_s, x and y of each sample, only for scoring
        sample_count = 0
        tracked_count = 0

        def track_samples() -> Iterator[PupilSample]:
            from ..events.tracker import PupilTracker  # loads Numba, which a refused output does not need

            nonlocal labels, sample_count, tracked_count
            for sample in PupilTracker(self.model_path).track_recording(recording, self.windowing):
                sample_count += 1
                tracked_count += math.isfinite(sample.x)
                if labels:
                    positions.extend((sample.time_s, sample.x, sample.y))
                if report_progress and sample_count % _PROGRESS_SAMPLE_COUNT == 0:
                    report_progress(f"Tracking, at {sample.time_s:.0f} s", 0, 0)
                yield sample
            if labels and (scale_factor := find_label_scale_error(np.reshape(positions, (-1, 3)), labels)):
                message = (
                    f"{labels.path}: is not in sensor pixels; the labels fit only if multiplied by {scale_factor:.2f}"
                )
                if self.label_path:
                    raise FoveateError(message)
                labels = None
                label_messages.append(message)

        input_paths = list_input_paths(recording, self.label_path, self.model_path)
        movements = write_pupil_tables(self.output_path, track_samples(), input_paths, self.force)
        scores = None
        if labels and tracked_count:
            errors_px = compute_label_errors_px(np.reshape(positions, (-1, 3)), labels, recording.sensor_px)
            scores = Scores.from_errors(errors_px) if len(errors_px) else None
        notes = [*(f"{self.path} {note}" for note in recording.notes), *label_messages]
        return PupilResult(sample_count, tracked_count, movements, labels, scores, notes)
