"""Writes face images and gaze labels as a training set, split by person. Includes only consenting participants."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import cv2

from ..analysis.study_analysis import ParticipantAnalysis, StudyAnalysis
from ..core.errors import FoveateError
from ..core.files import wrap_write_errors
from ..core.progress import ProgressCallback
from ..core.table_writing import write_table
from ..session.consent import Consent
from ..session.footage import include_untracked_frames
from ..session.reader import open_session
from ..session.reference.attached import load_reference_trace
from . import gazecapture, mpiifacegaze
from .data_sheet import README, Subject, build_data_sheet
from .face_labels import LabeledVideo, label_video
from .formats import SIGNATURE, ExportFormat

DATA_SHEET_FILE = "data_sheet.csv"
MANIFEST_FILE = "files.txt"  # lists the exported files, which a later export may replace
JPEG_QUALITY = 95
TEST_FRACTION = 0.1  # of the participants, as in TobiiGaze
VALIDATION_FRACTION = 0.05
_LAYOUTS = {
    ExportFormat.MPIIFACEGAZE: ("MPIIFaceGaze", mpiifacegaze),
    ExportFormat.GAZECAPTURE: ("GazeCapture", gazecapture),
}


def write_face_data_set(
    analysis: StudyAnalysis, export_format: ExportFormat, root: Path, report_progress: ProgressCallback
) -> list[str]:
    """Return warnings that name the omitted sessions. An earlier export in `root` is replaced entirely."""
    layout_name, layout = _LAYOUTS[export_format]
    _refuse_foreign_files(root)
    warnings: list[str] = []
    subjects = [
        subject
        for participant in analysis.participants
        for subject in _label_participant(analysis, participant, warnings, report_progress)
    ]
    usable_subjects = [subject for subject in subjects if subject.frames]
    if not usable_subjects:
        raise FoveateError(f"{analysis.study.path}: has no frames for a data set. {'; '.join(warnings[:3])}")
    splits = assign_splits([subject.participant.code for subject in usable_subjects])
    with _replace_directory(root) as directory:
        entries = [(subject, "", "") for subject in subjects if not subject.frames]
        for index, subject in enumerate(usable_subjects):
            name, split = layout.get_subject_name(index), splits[subject.participant.code]
            videos = [video for video in subject.videos if video.frames]
            image_names = _write_images(directory / name, videos, layout, report_progress)
            layout.write_annotations(directory / name, videos, image_names, split)
            entries.insert(index, (subject, name, split))
        write_table(directory / DATA_SHEET_FILE, build_data_sheet(entries))
        (directory / "README.md").write_text(README.format(layout=layout_name, signature=SIGNATURE), "utf-8")
        (directory / MANIFEST_FILE).write_text("\n".join([SIGNATURE, *sorted(_list_files(directory)), ""]), "utf-8")
    return warnings


def assign_splits(codes: Sequence[str]) -> dict[str, str]:
    """Map each person to train, val or test, in an order that depends only on the codes."""
    ordered_codes = sorted(set(codes), key=lambda code: hashlib.sha256(code.encode(errors="replace")).digest())
    test_count = max(round(TEST_FRACTION * len(ordered_codes)), len(ordered_codes) >= 2)
    validation_count = max(round(VALIDATION_FRACTION * len(ordered_codes)), len(ordered_codes) >= 3)
    splits = ["test"] * test_count + ["val"] * validation_count + ["train"] * len(ordered_codes)
    return dict(zip(ordered_codes, splits, strict=False))


def _label_participant(
    analysis: StudyAnalysis, participant: ParticipantAnalysis, warnings: list[str], report_progress: ProgressCallback
) -> list[Subject]:
    """Consent withheld in any of a participant's sessions applies to all of them."""
    has_refused = any(session.header.consent not in (None, Consent.SHARE_FACE) for session in participant.sessions)
    videos_by_setup: dict[object, list[LabeledVideo]] = {}
    for session in participant.sessions:
        header, video_directory = session.header, analysis.find_video_directory(session)
        if has_refused or header.consent is not Consent.SHARE_FACE:
            warnings.append(f"{session.path}: omitted, since no consent to share the face is recorded")
        elif video_directory is None:
            warnings.append(f"{session.path}: omitted, since it has no face video")
        elif header.screen_assumed:
            warnings.append(f"{session.path}: omitted, since its screen size, and so its labels, would be a guess")
        else:
            reference = load_reference_trace(open_session(session.path))
            video = label_video(include_untracked_frames(open_session(video_directory)), reference, report_progress)
            videos_by_setup.setdefault((header.screen, header.screen_px, video.frame_px), []).append(video)
            if not video.frames:
                cause = "the cleaning rules rejected every frame" if video.rejection_counts else "it has no labels"
                warnings.append(f"{session.path}: omitted, since {cause}")
    return [Subject(participant, videos) for videos in videos_by_setup.values()]


def _write_images(
    directory: Path, videos: Sequence[LabeledVideo], layout: ModuleType, report_progress: ProgressCallback
) -> list[str]:
    """Return the images' paths relative to `directory`."""
    names: list[str] = []
    for video_index, video in enumerate(videos):
        for index, (_, image_bgr) in enumerate(video.read_images()):
            report_progress(f"Writing {directory.name}", index, len(video.frames))
            names.append(layout.get_image_name(video_index, index, len(names)))
            path = directory / names[-1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(".jpg", image_bgr, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes())
    return names


@contextmanager
def _replace_directory(root: Path) -> Iterator[Path]:
    """Yield an empty directory that replaces `root` when the block ends without an error."""
    destination = root.resolve()
    with wrap_write_errors(root):
        ancestor = next(parent for parent in destination.parents if parent.exists())
        with tempfile.TemporaryDirectory(prefix=".foveate-", dir=ancestor) as temporary_directory:
            new_directory, backup_directory = Path(temporary_directory, "new"), Path(temporary_directory, "old")
            new_directory.mkdir()
            yield new_directory
            _refuse_foreign_files(root)
            destination.parent.mkdir(parents=True, exist_ok=True)
            try:
                if destination.exists():
                    new_directory.chmod(destination.stat().st_mode)
                    destination.rename(backup_directory)
                new_directory.rename(destination)
            finally:
                if backup_directory.exists() and not destination.exists():
                    backup_directory.rename(destination)


def _refuse_foreign_files(root: Path) -> None:
    with wrap_write_errors(root):
        if root.exists() and not root.is_dir():
            raise FoveateError(f"{root}: is a file, but a data set needs a new or empty directory")
        manifest = root / MANIFEST_FILE
        lines = manifest.read_text("utf-8", "replace").splitlines() if manifest.exists() else []
        exported_names = {MANIFEST_FILE, *lines} if lines[:1] == [SIGNATURE] else set()
        if name := next((name for name in _list_files(root) if name not in exported_names), None):
            raise FoveateError(f"{root}: contains {name}, which no export wrote; choose a new or empty directory")


def _list_files(root: Path) -> Iterator[str]:
    for directory, _, names in root.walk():
        yield from ((directory / name).relative_to(root).as_posix() for name in names)
