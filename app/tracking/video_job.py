"""Tracks one video file into one CSV file."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import batched
from pathlib import Path
from typing import BinaryIO

import cv2

from ..calibration.fitting import make_profile
from ..calibration.messages import describe_calibrator, describe_filter_result
from ..calibration.method import Method
from ..calibration.profile import serialize_profile
from ..calibration.samples import CalibrationError
from ..capture.video import VideoFile
from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..core.progress import ProgressCallback
from ..core.table_writing import encode_rows
from ..gaze.reason import Reason
from ..targets.target_file import read_target_file
from .offline import IndexedObservation, collect_calibration_samples, observe_video
from .sample import GazeSample
from .tracker import Tracker

COLUMNS = ("frame", *(field.name for field in fields(GazeSample)))
_BATCH_ROW_COUNT = 1000


@dataclass(frozen=True)
class VideoJob:
    """The arguments of `foveate track` for one video. If it fails, no output file changes."""

    input_path: Path
    output_path: Path | None  # None for standard output
    screen_mm: tuple[float, float]
    target_path: Path | None = None
    method: Method = Method.AUTO
    profile_output_path: Path | None = None
    profile_path: Path | None = None
    model_path: Path | None = None
    mirrored: bool = False

    def run(self, report: ProgressCallback = lambda *_: None) -> list[str]:
        """Return the messages for the user, each of which names the video. Raises FoveateError."""
        cv2.setNumThreads(1)  # the other cores decode, or track other videos
        video = VideoFile(self.input_path, mirrored=self.mirrored)
        targets = read_target_file(self.target_path) if self.target_path else None
        tracker = Tracker(self.screen_mm, self.profile_path, model=self.model_path)
        messages = []

        def report_frame(frame_index: int) -> None:
            report("Tracking", frame_index + 1, video.declared_frame_count)

        with (
            OutputTransaction() as transaction,
            warnings.catch_warnings(record=True, action="always") as caught_warnings,
        ):
            # Staging first reports an unwritable path before any tracking.
            paths = filter(None, (self.output_path, self.profile_output_path))
            staged_paths = {path: transaction.stage(path) for path in paths}
            if targets:
                try:
                    samples, observations = collect_calibration_samples(video, tracker, targets, report_frame)
                    profile, filter_result = make_profile(samples, tracker.screen, tracker.setup, self.method, report)
                except CalibrationError as error:
                    raise FoveateError(f"{video.path}: cannot be calibrated with {targets.path}: {error}") from error
                tracker.state = tracker.state.with_profile(profile)
                messages += [describe_filter_result(filter_result), describe_calibrator(profile.calibrator)]
                if self.profile_output_path:
                    with wrap_write_errors(self.profile_output_path):
                        staged_paths[self.profile_output_path].write_bytes(serialize_profile(profile))
            else:
                observations = observe_video(video, tracker, report_frame)
            if self.output_path:
                with wrap_write_errors(self.output_path), staged_paths[self.output_path].open("wb") as file:
                    reason_counts = _write_rows(file, tracker, observations)
            else:
                with wrap_write_errors(Path("standard output")):
                    reason_counts = _write_rows(sys.stdout.buffer, tracker, observations)
        messages += dict.fromkeys(
            str(warning.message) for warning in caught_warnings if warning.category is UserWarning
        )
        messages.append(self._describe_counts(reason_counts))
        return [*video.describe_damage(), *(f"{video.path}: {message}" for message in messages)]

    def _describe_counts(self, reason_counts: Counter[Reason | None]) -> str:
        text = f"{reason_counts.total()} frames, {reason_counts[None]} with gaze"
        if reason_counts[Reason.REPEATED]:
            text += f", {reason_counts[Reason.REPEATED]} repeated"
        return f"{text}, written to {self.output_path or 'standard output'}."


def _write_rows(file: BinaryIO, tracker: Tracker, observations: Iterator[IndexedObservation]) -> Counter[Reason | None]:
    """Write the table, and return the number of rows with each reason; None counts the rows with gaze."""
    reason_counts = Counter[Reason | None]()
    samples = ((frame_index, tracker.interpret(observation)) for frame_index, observation in observations)
    for batch in batched(samples, _BATCH_ROW_COUNT, strict=False):
        rows = [(frame_index, *vars(sample).values()) for frame_index, sample in batch]
        file.write(encode_rows(COLUMNS, rows, header=not reason_counts))
        reason_counts.update(sample.reason for _, sample in batch)
    file.flush()
    return reason_counts
