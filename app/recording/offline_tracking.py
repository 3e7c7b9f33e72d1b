"""Tracks stored frames into a session's gaze table, optionally after calibrating on some of those frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..calibration.fitting import make_profile
from ..calibration.method import Method
from ..calibration.samples import Samples
from ..capture.source import Frame
from ..core.progress import ProgressCallback
from ..gaze.features import Observation
from ..gaze.reason import Reason
from ..session.directory import SessionDirectory
from ..session.file_names import GAZE
from ..session.schema import SESSION_TASKS_PROFILE_NAME, TaskRole
from ..tracking.tracker import Tracker
from .writer import Target, build_gaze_row

MAX_CACHED_FRAME_COUNT = 5000  # observations without a target, at 12 kB each; above this, the video is tracked twice
MAX_SAMPLE_COUNT = 20_000  # frames per role that are used for calibration or validation


class FrameLabel(NamedTuple):
    target: Target | None = None
    role: TaskRole | None = None
    dropped_count: int = 0


type LabeledFrame = tuple[Frame, FrameLabel]
type LabeledObservation = tuple[Observation, FrameLabel]


@dataclass(frozen=True)
class TrackingTotals:
    frame_count: int
    valid_count: int
    last_time_s: float
    validation_observations: list[LabeledObservation]


def build_samples(labeled_observations: list[LabeledObservation]) -> Samples:
    """Raises CalibrationError if no observation has a face."""
    targets = np.array([label.target for _, label in labeled_observations], float).reshape(-1, 3)
    return Samples.from_observations(
        [observation for observation, _ in labeled_observations], targets[:, :2], targets[:, 2] == 1
    )


def observe_frames(tracker: Tracker, frames: Iterator[LabeledFrame]) -> Iterator[LabeledObservation]:
    """A repeated image is not a new sample, and is skipped."""
    for frame, label in frames:
        observation = tracker.extractor.observe(frame.image_bgr, frame.time_s)
        if observation.reason is not Reason.REPEATED:
            yield observation, label


def calibrate_tracker(
    tracker: Tracker,
    read_frames: Callable[[], Iterator[LabeledFrame]],
    calibration_end_s: float,
    method: Method,
    report_progress: ProgressCallback,
) -> Iterator[LabeledObservation]:
    """Fit the tracker's profile to the calibration frames, and return the observations of all frames."""
    observations = observe_frames(tracker, read_frames())
    cached_observations: list[LabeledObservation] | None = []
    calibration_observations: list[LabeledObservation] = []
    for observation, label in observations:
        if label.target and label.role is TaskRole.CALIBRATION and len(calibration_observations) < MAX_SAMPLE_COUNT:
            calibration_observations.append((observation, label))
        if cached_observations is not None:
            cached_observations.append((observation, label))
            cached_observations = (
                cached_observations
                if len(cached_observations) - len(calibration_observations) <= MAX_CACHED_FRAME_COUNT
                else None
            )
        if observation.time_s >= calibration_end_s:
            break
    profile, _ = make_profile(
        build_samples(calibration_observations), tracker.screen, tracker.setup, method, report_progress
    )
    profile = replace(profile, name=SESSION_TASKS_PROFILE_NAME)
    if cached_observations is None:
        tracker.reset(profile)
        return observe_frames(tracker, read_frames())
    tracker.state = tracker.state.with_profile(profile)
    return chain(cached_observations, observations)


def write_gaze_rows(
    tracker: Tracker, observations: Iterator[LabeledObservation], directory: SessionDirectory
) -> TrackingTotals:
    frame_count = valid_count = 0
    last_time_s = 0.0
    validation_observations: list[LabeledObservation] = []
    for observation, label in observations:
        sample = tracker.interpret(observation)
        directory.add_row(GAZE, build_gaze_row(frame_count, sample, label.dropped_count, label.target))
        frame_count += 1
        valid_count += sample.valid
        last_time_s = observation.time_s
        if label.target and label.role is TaskRole.VALIDATION and len(validation_observations) < MAX_SAMPLE_COUNT:
            validation_observations.append((observation, label))
    return TrackingTotals(frame_count, valid_count, last_time_s, validation_observations)
