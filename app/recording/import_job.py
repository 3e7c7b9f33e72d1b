"""Tracks one participant's video and log into a session."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import cv2

from ..calibration.method import Method
from ..calibration.profile import save_profile
from ..calibration.samples import CalibrationError
from ..calibration.validation import Quality, measure_accuracy
from ..capture.video import VideoFile
from ..core.errors import FoveateError, describe_error
from ..core.files import wrap_write_errors
from ..core.table_reading import normalize_column_name
from ..session.directory import SessionDirectory
from ..session.file_names import PROFILE
from ..session.images import check_image, fit_to_screen, is_video_file, read_image_bytes, read_image_size
from ..session.schema import FINISHED, Event, EventKind, get_max_time_s
from ..tracking.tracker import Tracker
from .headers import build_header
from .import_log import ImportLog, read_log
from .import_manifest import ManifestEntry
from .offline_tracking import (
    LabeledFrame,
    TrackingTotals,
    build_samples,
    calibrate_tracker,
    observe_frames,
    write_gaze_rows,
)
from .options import RecordingOptions

MAX_MISSING_END_S = 1.0  # a browser stops its recorder slightly before or after the last trial
MAX_LOG_TO_VIDEO_RATIO = 20  # a log that is longer by more than this factor is in another unit or on another clock


@dataclass(frozen=True)
class ImportSettings:
    method: Method = Method.RIDGE
    model: Path | None = None
    stimulus_directory: Path | None = None  # images that were displayed centered, as large as fit the screen


@dataclass(frozen=True)
class ImportedSession:
    frame_count: int
    valid_count: int
    trial_count: int
    is_calibrated: bool
    quality: Quality | None
    notes: tuple[str, ...]


@dataclass(frozen=True)
class ImportJob:
    entry: ManifestEntry
    path: Path
    import_hash: str
    settings: ImportSettings

    def run(self) -> ImportedSession:
        """Raises only FoveateError, so that no failure stops the other participants' jobs."""
        try:
            return self._write_session()
        except FoveateError:
            raise
        except Exception as error:
            raise FoveateError(f"{self.entry.video_path}: {describe_error(error)}") from error

    def _write_session(self) -> ImportedSession:
        cv2.setNumThreads(1)
        entry = self.entry
        log = read_log(entry.log_path, entry.screen_px)
        video = VideoFile(entry.video_path, loop=False)
        tracker = Tracker(entry.screen_mm, model=self.settings.model)
        attributes = {
            name: text for name, text in entry.attributes.items() if normalize_column_name(name) != "condition"
        }
        condition = next((text for name, text in entry.attributes.items() if name not in attributes), "")
        with wrap_write_errors(self.path), closing(SessionDirectory(self.path)) as directory:
            events = list(self._attach_stimuli(log.build_events(condition), tracker, directory))
            totals = self._track_video(video, log, tracker, directory)
            notes = video.describe_damage()
            quality = self._validate_calibration(totals, tracker, notes)
            end_s = totals.last_time_s + video.frame_interval_s
            ending = FINISHED
            if log.rows[-1].end_s - end_s > MAX_MISSING_END_S:
                ending = f"the video ends at {end_s:.1f} s, and the log at {log.rows[-1].end_s:.1f} s"
                notes.append(f"{entry.video_path}: {ending}; the later trials have no gaze")
            for event in (*events, Event(time_s=end_s, kind=EventKind.END, name=ending)):
                directory.add_event(event)
            if tracker.profile:
                save_profile(tracker.profile, self.path / PROFILE)
            options = RecordingOptions(entry.participant, screen_px=entry.screen_px)
            fields = {"frame_px": video.frame_px, "import_hash": self.import_hash, "attributes": attributes}
            header = build_header(tracker, options, simulated=False, **fields)
            directory.write_header(header.model_copy(update={"validation": quality}))
        trial_count = sum(event.kind is EventKind.STIMULUS for event in events)
        is_calibrated = tracker.profile is not None
        return ImportedSession(
            totals.frame_count, totals.valid_count, trial_count, is_calibrated, quality, tuple(notes)
        )

    def _track_video(
        self, video: VideoFile, log: ImportLog, tracker: Tracker, directory: SessionDirectory
    ) -> TrackingTotals:
        def read_frames() -> Iterator[LabeledFrame]:
            end_s = 0.0
            for frame_index, (frame, next_frame) in enumerate(pairwise(chain(video.read_frames(), [None]))):
                assert frame is not None
                if frame.time_s > get_max_time_s(0):
                    raise FoveateError(f"{video.path}: frame {frame_index} has the implausible time {frame.time_s:g} s")
                end_s = frame.time_s + video.frame_interval_s
                yield frame, log.label_frame(frame.time_s, next_frame.time_s if next_frame else math.inf)
            if log.rows[0].start_s >= end_s or log.rows[-1].end_s > MAX_LOG_TO_VIDEO_RATIO * end_s:
                raise FoveateError(
                    f"{self.entry.log_path}: runs from {log.rows[0].start_s:g} to {log.rows[-1].end_s:g} s, but "
                    f"{video.path.name} lasts {end_s:.1f} s; times must be in seconds from the video's first frame"
                )

        if log.calibration_end_s is None:
            return write_gaze_rows(tracker, observe_frames(tracker, read_frames()), directory)
        try:
            observations = calibrate_tracker(
                tracker, read_frames, log.calibration_end_s, self.settings.method, lambda *_: None
            )
        except CalibrationError as error:
            raise FoveateError(f"{video.path}: cannot be calibrated with {self.entry.log_path}: {error}") from error
        return write_gaze_rows(tracker, observations, directory)

    def _validate_calibration(self, totals: TrackingTotals, tracker: Tracker, notes: list[str]) -> Quality | None:
        if not totals.validation_observations:
            return None
        try:
            samples = build_samples(totals.validation_observations)
            return measure_accuracy(samples, tracker.state.calibrator, tracker.screen).quality
        except CalibrationError as error:
            notes.append(f"{self.entry.video_path}: the validation gives no accuracy: {error}")
            return None

    def _attach_stimuli(self, events: list[Event], tracker: Tracker, directory: SessionDirectory) -> Iterator[Event]:
        """Copy the image of each stimulus whose name is a file name in `stimulus_directory`."""
        stimulus_directory = self.settings.stimulus_directory
        paths_by_name = (
            {path.name: path for path in stimulus_directory.iterdir() if not is_video_file(path)}
            if stimulus_directory
            else {}
        )
        fields_by_name: dict[str, dict[str, object]] = {}
        for event in events:
            path = paths_by_name.get(event.name) if event.kind is EventKind.STIMULUS else None
            if path and event.name not in fields_by_name:
                check_image(path)
                file_name = f"{len(fields_by_name) + 1:04}{path.suffix.lower()}"
                directory.add_stimulus(file_name, read_image_bytes(path))
                screen_rect = fit_to_screen(tracker.screen, read_image_size(path))
                fields_by_name[event.name] = {"file": file_name, "screen_rect": screen_rect}
            yield event.model_copy(update=fields_by_name[event.name]) if path else event
