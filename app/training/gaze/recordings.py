"""Converts real recordings to cached examples, and splits them by person."""

import hashlib
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...core.errors import FoveateError
from ...core.progress import ProgressCallback
from ...session.file_names import GAZE, HEADER, REFERENCE, VIDEO
from ...session.reader import find_sessions, open_session
from ..examples import EXAMPLE_VERSION, Example, save_examples
from .mpii import find_annotation_files, read_mpii_examples
from .session_examples import read_session_examples

HELD_OUT_INTERVAL = 5  # by default, one person in this many is held out


@dataclass(frozen=True)
class LabeledRecording:
    person: str
    path: Path
    input_files: list[Path]
    read_examples: Callable[[int, ProgressCallback], Iterator[Example]]  # its first argument is `crop_px`


def prepare_recordings(
    sessions: Path | None,
    mpii: Path | None,
    leave_out: Collection[str],
    work_directory: Path,
    crop_px: int,
    report_progress: ProgressCallback,
) -> tuple[list[tuple[Path, bool]], list[str]]:
    """Return each file of examples with whether it is held out, and the held-out people."""
    if not (sessions or mpii):
        return [], []
    recordings = find_recordings(sessions, mpii)
    select_held_out_people(recordings, leave_out)  # reports an unknown name before any video is read
    cached_recordings = [
        (recording, path)
        for recording in recordings
        if (path := _cache_examples(recording, work_directory, crop_px, report_progress))
    ]
    held_out_people = select_held_out_people([recording for recording, _ in cached_recordings], leave_out)
    return [(path, recording.person in held_out_people) for recording, path in cached_recordings], held_out_people


def find_recordings(sessions: Path | None, mpii: Path | None) -> list[LabeledRecording]:
    recordings = []
    for path in find_sessions(sessions) if sessions else ():
        if (path / VIDEO).exists():
            session = open_session(path)
            input_files = [path / name for name in (HEADER, GAZE, VIDEO, REFERENCE)]
            recordings.append(
                LabeledRecording(session.participant_key, path, input_files, partial(read_session_examples, session))
            )
        else:
            warnings.warn(f"skipped {path}: it has no face video", stacklevel=1)
    for path in find_annotation_files(mpii) if mpii else ():
        recordings.append(LabeledRecording(f"mpii-{path.stem}", path, [path], partial(read_mpii_examples, path)))
    return recordings


def select_held_out_people(recordings: list[LabeledRecording], leave_out: Collection[str]) -> list[str]:
    people = sorted({recording.person for recording in recordings})
    held_out_names = [name.strip().casefold() for name in leave_out] or people[::-HELD_OUT_INTERVAL]
    if unknown_names := [name for name in held_out_names if name not in people]:
        raise FoveateError(f"--leave-out: there is no participant {unknown_names[0]!r}; there are: {', '.join(people)}")
    if set(people) <= set(held_out_names):
        raise FoveateError(
            "fine-tuning needs labeled face video of two people or more: one to train on, one to test on"
        )
    return held_out_names


def _cache_examples(
    recording: LabeledRecording, work_directory: Path, crop_px: int, report_progress: ProgressCallback
) -> Path | None:
    """Return the file of its examples, named after a hash of its inputs' metadata, or None if it has no labels."""
    metadata = [
        (path.resolve(), path.stat().st_size, path.stat().st_mtime_ns)
        for path in recording.input_files
        if path.exists()
    ]
    digest = hashlib.sha256(repr(metadata).encode()).hexdigest()[:16]
    path = work_directory / f"real-v{EXAMPLE_VERSION}-{crop_px}px" / f"{digest}.npz"
    if not path.exists():
        examples = list(recording.read_examples(crop_px, report_progress))
        if not any(np.isfinite(example["angles_rad"]).all() for example in examples):
            warnings.warn(f"skipped {recording.path}: it has no aligned reference and no usable task", stacklevel=1)
            return None
        save_examples(path, examples)
    return path
