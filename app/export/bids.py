"""Adds sessions to a new or existing BIDS data set (version 1.11, the first with eye tracking)."""

import filecmp
import gzip
import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from ..analysis.session_analysis import Ending, SessionAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..core.progress import ProgressCallback
from ..core.table_writing import encode_table
from ..session.reader import Session, open_session
from ..session.schema import SessionHeader, normalize_participant_code
from .formats import DEFAULT_BIDS_TASK
from .gaze_tables import build_event_table, resample_gaze
from .row_labels import RowLabeler

BIDS_VERSION = "1.11.0"
MISSING = "n/a"
MAX_LABEL_LENGTH = 40
_DESCRIPTION_FILE = "dataset_description.json"
_README = """Eye tracking with a webcam, recorded by Foveate.

Gaze is one unsmoothed point for both eyes, from the top left of the screen. It was resampled to a constant rate by
linear interpolation between consecutive frames, and is missing wherever either frame had no gaze. The physio sidecars
state whether a recording was simulated, calibrated and complete.
"""
_EVENT_COLUMN_NAMES = {
    "time_s": "onset",
    "duration_s": "duration",
    "kind": "trial_type",
    "reaction_time_s": "response_time",
}
_EVENT_DESCRIPTIONS = {
    "trial_type": "stimulus, task (targets), marker, response, calibration, validation, drift_check or note",
    "name": "The name of the stimulus or task, the marker's text, the response, or the outcome of a check",
    "correct": "1 if the response was the expected one",
    "participant": "The participant's code",
    "session": "The number of the participant's session",
    "trial": "The position of the trial in the participant's presentation order",
    "condition": "The trial's condition",
    "block": "The trial's block",
    "group": "The participant's group",
    "simulated": "1 for the simulated participant",
    "calibrated": "0 if gaze was tracked without a calibration",
    "screen_mm_assumed": "1 if the screen's physical size was not given",
    "screen_px_assumed": "1 if the screen's resolution was not given",
}


def write_bids(
    analysis: StudyAnalysis, root: Path, task: str, step_ms: int | None, force: bool, report_progress: ProgressCallback
) -> None:
    """Write all files or none. Without `force`, a file with other content is never replaced."""
    task_label = _make_label(task, task) or DEFAULT_BIDS_TASK
    with wrap_write_errors(root), OutputTransaction() as transaction:
        names = [path.name for path in root.iterdir()] if root.exists() else []
        if _DESCRIPTION_FILE not in names:
            _stage_description(transaction, root, names)
        subjects = {name.lower(): name for name in names}
        used_subjects: set[str] = set()
        for index, participant in enumerate(analysis.participants):
            report_progress("Writing BIDS", index, len(analysis.participants))
            subject = _choose_subject(participant.sessions[0].header, subjects, used_subjects)
            stem = root / subject / "beh" / f"{subject}_task-{task_label}"
            conflict_error = FoveateError(
                f"{root}: already holds other data for {subject} in the task {task_label}; choose another --task"
            )
            has_runs = len(participant.sessions) > 1
            if Path(f"{stem}_events.tsv" if has_runs else f"{stem}_run-1_events.tsv").exists():
                raise conflict_error
            for session in participant.sessions:
                run_suffix = f"_run-{session.number}" if has_runs else ""
                for suffix, chunks in _encode_files(session, task, step_ms).items():
                    path = Path(f"{stem}{run_suffix}_{suffix}")
                    exists = path.exists()
                    staged_path = transaction.stage(path, exclusive=not exists)
                    _write_chunks(staged_path, chunks)
                    if exists and not force and not filecmp.cmp(staged_path, path, shallow=False):
                        raise conflict_error


def _stage_description(transaction: OutputTransaction, root: Path, names: list[str]) -> None:
    """Subject directories are accepted, since a concurrent export creates them before the description."""
    if any(not name.startswith((".", "sub-")) for name in names):
        raise FoveateError(f"{root}: is neither an empty directory nor a BIDS data set")
    description = {"Name": "Foveate recordings", "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    transaction.stage(root / _DESCRIPTION_FILE).write_bytes(_encode_json(description))
    transaction.stage(root / "README").write_bytes(_README.encode())


def _make_label(text: str, hashed_text: str) -> str:
    """BIDS allows only letters and digits. If `text` has other characters, a hash separates P-1 from P_1."""
    label = re.sub(r"[^A-Za-z0-9]", "", text)[:MAX_LABEL_LENGTH]
    return label if label == text else f"{label}x{hashlib.sha256(hashed_text.encode()).hexdigest()[:6]}"


def _choose_subject(header: SessionHeader, existing_subjects: dict[str, str], used_subjects: set[str]) -> str:
    """`existing_subjects` maps lowercase names to the original case. The result is added to `used_subjects`."""
    code = header.participant.strip() or (f"{header.started:%Y%m%dT%H%M%S}" if header.started else "unnamed")
    # Existing data sets may have hashed the code without normalizing its case.
    names = [f"sub-{_make_label(code, text)}" for text in (normalize_participant_code(code), code, code.upper())]
    subject = next((existing_subjects[name.lower()] for name in names if name.lower() in existing_subjects), names[0])
    if subject.lower() in used_subjects:  # sessions without a code or a distinct start time
        subject = f"{subject}n{len(used_subjects) + 1}"
    used_subjects.add(subject.lower())
    return subject


def _encode_files(analysis: SessionAnalysis, task: str, step_ms: int | None) -> dict[str, Iterable[bytes]]:
    """The content of one session's files, keyed by file name suffix."""
    session = open_session(analysis.path)
    step_ms = step_ms or max(1, round(1000 * session.interval_s))
    events = build_event_table(session).rename(_EVENT_COLUMN_NAMES)
    events = RowLabeler([analysis]).label_by_time(events, analysis, events["onset"].to_numpy())
    if session.header.screen_assumed:
        events = events.with_columns(error_deg=None)
    if not session.header.participant:  # the label would be a directory name
        events = events.drop("participant")
    return {
        "recording-eye1_physio.tsv.gz": _encode_physio(session, step_ms),
        "recording-eye1_physio.json": [_encode_json(_build_physio_sidecar(analysis, task, step_ms))],
        "events.tsv": [encode_table(events, "\t", MISSING)],
        "events.json": [_encode_json(_build_events_sidecar(analysis, task))],
    }


def _encode_physio(session: Session, step_ms: int) -> Iterator[bytes]:
    x, y = pl.col("raw_x"), pl.col("raw_y")
    if session.header.is_screen_px_known:
        width_px, height_px = session.header.screen_px
        x, y = (x * width_px).round(2), (y * height_px).round(2)
    for part in resample_gaze(session, step_ms):
        yield encode_table(part.select("time_ms", x, y), "\t", MISSING, header=False)


def _write_chunks(path: Path, chunks: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        if path.suffix != ".gz":
            file.writelines(chunks)
            return
        with gzip.GzipFile("", "wb", 3, file, mtime=0) as compressed:
            compressed.writelines(chunks)


def _encode_json(content: object) -> bytes:
    return json.dumps(content, indent=2).encode() + b"\n"


def _describe_geometry(session: SessionAnalysis) -> dict[str, object]:
    """Values that were assumed, and the distance if no face was detected, are `MISSING`."""
    header, distance_mm = session.header, session.viewpoint.distance_mm
    return {
        "ScreenDistance": MISSING if math.isnan(distance_mm) else round(distance_mm / 1000, 3),
        "ScreenSize": MISSING if header.screen_assumed else [side_mm / 1000 for side_mm in header.screen_mm],
        "ScreenResolution": header.screen_px if header.is_screen_px_known else MISSING,
    }


def _build_physio_sidecar(session: SessionAnalysis, task: str, step_ms: int) -> dict[str, object]:
    header = session.header
    units = "pixel" if header.is_screen_px_known else "arbitrary"
    range_description = (
        "" if header.is_screen_px_known else ", from 0 to 1 across the screen, whose resolution is unknown"
    )
    sidecar: dict[str, object] = {
        "TaskName": task,
        "SamplingFrequency": 1000 / step_ms,
        "StartTime": 0,
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "PhysioType": "eyetrack",
        "RecordedEye": "cyclopean",
        # BIDS allows gaze-on-screen only with the complete geometry.
        "SampleCoordinateSystem": "custom" if MISSING in _describe_geometry(session).values() else "gaze-on-screen",
        "Manufacturer": "Foveate",
        "SoftwareVersions": header.software,
        "Simulated": header.simulated,
        "Calibrated": session.is_calibrated,
        "ScreenSizeAssumed": header.screen_assumed,
        "RecordingComplete": session.ending is Ending.FINISHED,
        "RecordingEnding": session.ending.value,
        "timestamp": {"Description": "Time since the first frame was captured", "Units": "ms"},
        "x_coordinate": {"Description": f"Gaze from the left edge of the screen{range_description}", "Units": units},
        "y_coordinate": {"Description": f"Gaze from the top edge of the screen{range_description}", "Units": units},
    }
    if (validation := header.validation) and not header.screen_assumed:
        sidecar |= {"AverageCalibrationError": validation.accuracy_deg, "MaximalCalibrationError": validation.worst_deg}
    return sidecar


def _build_events_sidecar(session: SessionAnalysis, task: str) -> dict[str, object]:
    return {
        "TaskName": task,
        "StimulusPresentation": _describe_geometry(session) | {"ScreenOrigin": ["top", "left"]},
        "ScreenDistanceSource": "Estimated from the size of the face in the video; not measured",
        "error_deg": {"Description": "The gaze error in an accuracy check or a drift check", "Units": "deg"},
        **{name: {"Description": description} for name, description in _EVENT_DESCRIPTIONS.items()},
    }
