"""Reads a session's face video synchronized with its gaze table, and labels the frames with their targets."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..calibration.samples import Samples
from ..capture.source import Frame
from ..capture.video import VideoFile
from ..core.arrays import Mask
from ..core.progress import ProgressCallback
from ..gaze.features import Observation
from .file_names import VIDEO_INDEX
from .reader import Session
from .schema import TARGET_SCHEMA, VIDEO_INDEX_SCHEMA
from .stored_files import read_table

if TYPE_CHECKING:
    from ..gaze.extractor import FeatureExtractor

MAX_CRASH_LOSS_S = 1.0  # after a crash, the video and the gaze table can differ in length by this much
UNTRACKED_REASON = "not_tracked"
_MAX_EARLY_S = 1e-4  # the rounding error of a stored timestamp
_MAX_LATE_S = 5e-3  # the decoder separates frames by at least 1 ms


def read_session_frames(session: Session) -> Iterator[Frame]:
    """Yield the video frame of each gaze row in order, and stop at the first row that has none."""
    last_time_s = 0.0
    with closing(VideoFile(session.video_path).read_frames()) as frames:
        for time_s in session.time_s.tolist():
            frame = next((frame for frame in frames if frame.time_s > time_s - _MAX_EARLY_S), None)
            if frame is None or frame.time_s > time_s + _MAX_LATE_S:
                break
            last_time_s = time_s
            yield Frame(frame.image_bgr, time_s)
    if session.time_s[-1] - last_time_s > MAX_CRASH_LOSS_S:
        message = f"{session.video_path}: ends after {last_time_s:.1f} of {session.duration_s:.1f} s"
        warnings.warn(message, stacklevel=1)


def include_untracked_frames(session: Session) -> Session:
    """The session with a row for every video frame. A frame that was not tracked has a target but no gaze."""
    if not (session.path / VIDEO_INDEX).exists():
        return session
    video_index = read_table(session.path / VIDEO_INDEX, VIDEO_INDEX_SCHEMA)
    untracked_rows = video_index.join(session.gaze, on="time_s", how="anti").with_columns(
        valid=pl.lit(0), on_screen=pl.lit(0), reason=pl.lit(UNTRACKED_REASON)
    )
    gaze = pl.concat([session.gaze, untracked_rows], how="diagonal_relaxed").sort("time_s")
    return replace(session, gaze=gaze.with_columns(frame=pl.int_range(pl.len()), dropped=pl.lit(0, pl.Int64)))


def observe_rows(
    session: Session, extractor: FeatureExtractor, mask: Mask, report_progress: ProgressCallback
) -> dict[int, Observation]:
    """Extract the features of the rows in `mask`, by row index. The video is read only up to the last of them."""
    observations = {}
    row_count = int(np.flatnonzero(mask).max(initial=-1)) + 1
    for index, frame in zip(range(row_count), read_session_frames(session), strict=False):
        if mask[index]:
            observations[index] = extractor.observe(frame.image_bgr, frame.time_s)
        report_progress(f"Reading {session.path.name}", index, row_count)
    return observations


def mask_task_rows(session: Session) -> Mask:
    return session.gaze["target_x"].is_not_null().to_numpy()


def collect_task_samples(session: Session, observations: dict[int, Observation]) -> Samples:
    """Label the observations of the rows that have a target."""
    targets = session.get_columns(*TARGET_SCHEMA)
    indices = [index for index in observations if np.isfinite(targets[index, 0])]
    return Samples.from_observations(
        [observations[index] for index in indices], targets[indices, :2], targets[indices, 2] == 1
    )
