"""The state of an event-camera replay: its file, options, current frame, scores and exports."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.progress import ProgressCallback
from ..events.reading import EventRecording
from ..events.sample import PupilSample
from ..events.sample_recording import SAMPLE_RECORDING_PATH
from ..events.scoring import Scores, compute_label_errors_px
from ..session.outputs import refuse_overwriting
from .event_frames import BackgroundFrameBuilder, FrameBuilder, ReplayFrame
from .event_tracking import BackgroundPupilTracking, ReplayOptions

VIDEO_FRAME_RATE_HZ = 25
_VIDEO_TAG = "Foveate event replay"

type Export = Callable[[ProgressCallback], object]  # slow; any thread may run it, even after another file was opened


class EventReplay:
    """No method but `shut_down` blocks. The caller owns the playback time, and polls `get_frame` with it."""

    def __init__(self, model_path: Path | None = None) -> None:
        self.options = ReplayOptions()
        self.tracking: BackgroundPupilTracking | None = None  # None while no file is open
        self._model_path = model_path
        self._frame_builder: BackgroundFrameBuilder | None = None
        self._cancelled_tasks: list[BackgroundPupilTracking | BackgroundFrameBuilder] = []
        self._errors_px: Array = np.empty(0)
        self._scored_row_count = 0

    @property
    def is_simulated(self) -> bool:
        return self.tracking is not None and self.tracking.path == SAMPLE_RECORDING_PATH

    @property
    def has_failed(self) -> bool:
        """Whether tracking ended without any sample."""
        return self.tracking is not None and not self.tracking.is_running and not len(self.tracking.rows)

    @property
    def available_s(self) -> float:
        """The time of the last sample so far."""
        return float(self.tracking.rows[-1, 0]) if self.tracking and len(self.tracking.rows) else 0.0

    @property
    def messages(self) -> list[str]:
        if self.tracking is None:
            return []
        if self.has_failed:
            return self.tracking.errors
        notes = self.tracking.recording.notes if self.tracking.recording else []
        detection_messages = ["no eye was detected"] if self.tracking.is_complete and not self.tracking.has_eye else []
        return [*self.tracking.errors, *detection_messages, *(f"the file {note}" for note in notes)]

    def open(self, path: Path) -> None:
        """The sensor size and the time unit belong to a file, so they are reset."""
        self.options = replace(self.options, sensor_px=None, time_unit=None)
        self._start_tracking(path)

    def set_options(self, options: ReplayOptions) -> None:
        """Track the open file again if `options` differ from the current ones."""
        has_changed = options != self.options
        self.options = options
        if has_changed and self.tracking:
            self._start_tracking(self.tracking.path)

    def close(self) -> None:
        tasks = [task for task in (self.tracking, self._frame_builder) if task]
        for task in tasks:
            task.cancel()
        self._cancelled_tasks = [task for task in (*self._cancelled_tasks, *tasks) if task.is_running]
        self.tracking = None
        self._frame_builder = None
        self._errors_px = np.empty(0)
        self._scored_row_count = 0

    def shut_down(self) -> None:
        """Close, and wait for the threads: one that is inside a library when Python exits can crash the process."""
        self.close()
        for task in self._cancelled_tasks:
            task.join()

    def get_frame(self, time_s: float) -> ReplayFrame | None:
        """Request the frame at `time_s`, and return the most recent frame that is ready."""
        if self.tracking is None or self.tracking.recording is None or not len(self.tracking.rows):
            return None
        self._frame_builder = self._frame_builder or BackgroundFrameBuilder(self.tracking, self.tracking.recording)
        self._frame_builder.request_frame(min(time_s, self.available_s))
        return self._frame_builder.frame

    def compute_scores(self, end_s: float) -> Scores | None:
        """The scores of the labels up to `end_s`; None if there are no labels or no estimates."""
        tracking = self.tracking
        if tracking is None or tracking.labels is None or tracking.recording is None:
            return None
        if len(tracking.get_rows_until(end_s)) > self._scored_row_count:
            rows = tracking.rows
            self._errors_px = compute_label_errors_px(rows[:, :3], tracking.labels, tracking.recording.sensor_px)
            self._scored_row_count = len(rows)
        errors_px = self._errors_px[: np.searchsorted(tracking.labels.time_s, end_s + 1e-6)]
        return Scores.from_errors(errors_px) if len(errors_px) else None

    def prepare_table_export(self, path: Path) -> Export:
        """The same tables as `foveate pupil` writes. Tracking must be complete."""
        tracking, recording = self._get_completed_tracking()

        def export_tables(_: ProgressCallback) -> None:
            from .event_outputs import list_input_paths, write_pupil_tables  # loads Polars

            samples = (PupilSample(*row.tolist()) for row in tracking.rows)
            write_pupil_tables(path, samples, list_input_paths(recording, tracking.model_path))

        return export_tables

    def prepare_video_export(
        self, path: Path, render_frame: Callable[[ReplayFrame], Array], speed: float = 1
    ) -> Export:
        """An MP4 of the replay at `speed` times real time. `render_frame` returns RGB. Tracking must be complete."""
        tracking, recording = self._get_completed_tracking()
        times_s = np.arange(0, self.available_s + 1e-6, speed / VIDEO_FRAME_RATE_HZ)

        def export_video(report_progress: ProgressCallback) -> None:
            from ..core.video_writing import has_video_tag, write_video
            from .event_outputs import list_input_paths

            def render_frames() -> Iterator[Array]:
                builder = FrameBuilder(tracking, recording)
                for index, time_s in enumerate(times_s):
                    report_progress("Exporting the video", index, len(times_s))
                    yield render_frame(builder.build_frame(time_s))

            input_paths = list_input_paths(recording, tracking.model_path)
            refuse_overwriting(input_paths, [path], partial(has_video_tag, tag=_VIDEO_TAG))
            write_video(path, render_frames(), VIDEO_FRAME_RATE_HZ, _VIDEO_TAG)

        return export_video

    def _get_completed_tracking(self) -> tuple[BackgroundPupilTracking, EventRecording]:
        if not (self.tracking and self.tracking.is_complete and self.tracking.recording):
            raise RuntimeError("an export requires `tracking.is_complete` to be true")
        return self.tracking, self.tracking.recording

    def _start_tracking(self, path: Path) -> None:
        self.close()
        self.tracking = BackgroundPupilTracking(path, self.options, self._model_path)
