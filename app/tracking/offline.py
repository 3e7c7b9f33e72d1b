"""Extracts the observations of a video file, and collects calibration samples from its frames with known targets."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from ..calibration.samples import Samples
from ..capture.source import Frame
from ..capture.video import VideoFile
from ..core.errors import FoveateError
from ..gaze.features import Observation
from ..gaze.reason import Reason
from ..targets.target_file import TargetFile
from .tracker import Tracker

# Up to this many frames without a target are cached, at 12 kB each. With more, the video is observed twice.
MAX_CACHED_FRAME_COUNT = 2000
MAX_TARGET_OVERRUN_S = 1.0  # the last target may end this long after the video
PREFETCHED_FRAME_COUNT = 6

type FrameCallback = Callable[[int], None]  # receives the number of each observed frame


class IndexedObservation(NamedTuple):
    frame_index: int  # the frame number in the file
    observation: Observation


def observe_video(video: VideoFile, tracker: Tracker, on_frame: FrameCallback) -> Generator[IndexedObservation]:
    """Observe every frame from the first, while a second thread decodes the following frames."""
    tracker.extractor.reset()
    with closing(_prefetch_frames(video)) as frames:
        for frame in frames:
            yield IndexedObservation(frame.index, tracker.extractor.observe(frame.image_bgr, frame.time_s))
            on_frame(frame.index)


def collect_calibration_samples(
    video: VideoFile, tracker: Tracker, targets: TargetFile, on_frame: FrameCallback
) -> tuple[Samples, Iterator[IndexedObservation]]:
    """Return the calibration samples, and the observations of the entire video for tracking after the fit."""
    last_target_index = math.inf if targets.timed_points else max(targets.points)
    last_target_s = targets.timed_points[-1][0] if targets.timed_points else math.inf
    observations = observe_video(video, tracker, on_frame)
    cached_observations: list[IndexedObservation] = []
    labeled_observations: list[tuple[Observation, tuple[float, float]]] = []
    unlabeled_observation: Observation | None = None
    observed_count = 0
    for indexed_observation in observations:
        frame_index, observation = indexed_observation
        observed_count += 1
        if observation.reason is not Reason.REPEATED:
            unlabeled_observation = observation
        # A repeated frame's target applies to its original, unless the original has its own.
        if unlabeled_observation and (point := targets.get_target(frame_index, observation.time_s)):
            labeled_observations.append((unlabeled_observation, point))
            unlabeled_observation = None
        if (
            len(cached_observations) == observed_count - 1
            and observed_count - len(labeled_observations) <= MAX_CACHED_FRAME_COUNT
        ):
            cached_observations.append(indexed_observation)
        if frame_index >= last_target_index or observation.time_s >= last_target_s:
            break
    else:
        _check_target_range(targets, video, frame_index, observation.time_s)
    if not labeled_observations:
        raise FoveateError(f"{targets.path}: no target coincides with a frame of {video.path}")
    samples = Samples.from_observations(
        [labeled_observation for labeled_observation, _ in labeled_observations],
        np.array([point for _, point in labeled_observations]),
    )
    if len(cached_observations) == observed_count:
        return samples, chain(cached_observations, observations)
    observations.close()
    return samples, observe_video(video, tracker, on_frame)


def _check_target_range(targets: TargetFile, video: VideoFile, last_frame_index: int, last_time_s: float) -> None:
    if targets.last_frame_index is not None:
        raise FoveateError(
            f"{targets.path}: names frame {targets.last_frame_index}, "
            f"but {video.path} has frames 0 to {last_frame_index}"
        )
    if targets.end_s is not None and targets.end_s > last_time_s + video.frame_interval_s + MAX_TARGET_OVERRUN_S:
        raise FoveateError(
            f"{targets.path}: has a target at {targets.end_s:g} s, but {video.path} ends at {last_time_s:g} s"
        )


def _prefetch_frames(video: VideoFile) -> Generator[Frame]:
    with closing(video.read_frames()) as frames, ThreadPoolExecutor(1) as executor:
        for frame in executor.map(next, repeat(frames), repeat(None), buffersize=PREFETCHED_FRAME_COUNT):
            if frame is None:
                return
            yield frame
