"""Tracks a session's face video again, into a new session. The original is not modified."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ..calibration.method import Method
from ..calibration.profile import load_profile, save_profile
from ..calibration.samples import CalibrationError
from ..core.errors import FoveateError
from ..core.files import wrap_write_errors
from ..core.progress import ProgressCallback
from ..session.directory import SessionDirectory
from ..session.file_names import AREAS, LSL_GAZE, PROFILE, REFERENCE, STIMULI
from ..session.footage import MAX_CRASH_LOSS_S, include_untracked_frames, read_session_frames
from ..session.images import escape_surrogates
from ..session.reader import Session, open_session
from ..session.reference.attached import load_comparison, update_comparison
from ..session.schema import TARGET_SCHEMA, Event, EventKind, TaskRole
from ..tracking.tracker import Tracker
from .headers import get_tracker_fields
from .offline_tracking import (
    FrameLabel,
    LabeledFrame,
    LabeledObservation,
    calibrate_tracker,
    observe_frames,
    write_gaze_rows,
)

VIDEO_TRUNCATED = "the face video is cut short"
_CALIBRATION_SPECIFIC_KINDS = (EventKind.DRIFT_CHECK, EventKind.CALIBRATION, EventKind.VALIDATION)


def retrack(
    session: Session,
    output_path: Path,
    profile: Path | None,
    model: Path | None,
    method: Method,
    report_progress: ProgressCallback,
) -> Session:
    """Without `profile`, calibrate on the session's calibration tasks; without those, use its initial profile."""
    session.video_path  # noqa: B018 (raises before any work if there is no video)
    session = include_untracked_frames(session)
    header = session.header
    comparison = load_comparison(session)
    tracker = Tracker(header.screen_mm, profile, camera=header.camera, monitor=header.monitor, model=model)
    tracker.state = tracker.state.with_camera_position(header.camera_mm)
    directory = SessionDirectory(output_path)
    with wrap_write_errors(output_path), ExitStack() as rollback:
        rollback.callback(directory.discard)
        totals = write_gaze_rows(tracker, _observe_session(session, tracker, method, report_progress), directory)
        if tracker.profile:
            save_profile(tracker.profile, output_path / PROFILE)
        if session.time_s[-1] - totals.last_time_s > MAX_CRASH_LOSS_S:  # readers use the earliest end event
            directory.add_event(Event(time_s=totals.last_time_s, kind=EventKind.END, name=VIDEO_TRUNCATED))
        for event in session.events:
            if event.kind not in _CALIBRATION_SPECIFIC_KINDS:
                directory.add_event(event)
        directory.close()
        for name in (STIMULI, AREAS, LSL_GAZE, REFERENCE):
            if (session.path / name).exists():
                (shutil.copytree if name == STIMULI else shutil.copyfile)(session.path / name, output_path / name)
        fields = get_tracker_fields(tracker) | {"retracked_from": escape_surrogates(session.path.resolve().name)}
        directory.write_header(header.model_copy(update=fields))
        retracked_session = open_session(output_path)
        if comparison:
            update_comparison(retracked_session, comparison)
        rollback.pop_all()
    return retracked_session


def _observe_session(
    session: Session, tracker: Tracker, method: Method, report_progress: ProgressCallback
) -> Iterator[LabeledObservation]:
    spans = session.get_task_spans(TaskRole.CALIBRATION)
    is_calibration = session.mask_span_rows(spans)

    def read_frames() -> Iterator[LabeledFrame]:
        rows = session.gaze.select("dropped", *TARGET_SCHEMA).iter_rows()
        for index, (frame, (dropped_count, x, y, settled)) in enumerate(
            zip(read_session_frames(session), rows, strict=False)
        ):
            target = None if x is None or y is None else (x, y, bool(settled))
            yield frame, FrameLabel(target, TaskRole.CALIBRATION if is_calibration[index] else None, dropped_count or 0)
            report_progress("Tracking", index, len(session.time_s))

    if tracker.profile is None and spans:
        try:
            return calibrate_tracker(tracker, read_frames, spans[-1].end_s, method, report_progress)
        except CalibrationError as error:
            raise FoveateError(f"{session.path}: its tasks give no calibration: {error}") from error
    if tracker.profile is None and (session.path / PROFILE).exists():
        initial_profile = load_profile(session.path / PROFILE)
        try:
            tracker.state = tracker.state.with_profile(initial_profile)
        except FoveateError as error:
            message = f"{session.path}: has no calibration tasks, and its profile is another model's; pass --profile"
            raise FoveateError(message) from error
    return observe_frames(tracker, read_frames())
