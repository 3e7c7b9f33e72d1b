"""Finds the label file that belongs to a recording, by the naming conventions of the public data sets."""

from pathlib import Path

from ...core.files import wrap_read_errors
from .recording import EventRecording

_GENERIC_NAMES = ("label.txt", "labels.txt")
_NAME_SUFFIXES = ("_label.txt", "_label.csv", "_labels.txt", "_labels.csv")


def has_label_file_name(path: Path) -> bool:
    return path.name in _GENERIC_NAMES or path.name.endswith(_NAME_SUFFIXES)


def find_label_file(recording: EventRecording) -> Path | None:
    path = recording.path.absolute()
    directory = path.parent
    candidates = [directory / f"{path.stem}{suffix}" for suffix in _NAME_SUFFIXES]
    if recording.format == "SEET":
        label_directories = directory, directory.parent / "labels", directory / "labels"
        candidates += [label_directory / f"{path.stem}.txt" for label_directory in label_directories]
    with wrap_read_errors(path):
        generic_paths = [directory / name for name in _GENERIC_NAMES if (directory / name).is_file()]
        if generic_paths and (directory.name == path.stem or _is_only_recording(path)):
            candidates += generic_paths
        return next((candidate for candidate in candidates if candidate != path and candidate.is_file()), None)


def _is_only_recording(path: Path) -> bool:
    """Among several recordings, a generic `label.txt` could belong to any."""
    return not any(
        other_path.suffix == path.suffix
        and other_path != path
        and other_path.name not in _GENERIC_NAMES
        and other_path.name[0] != "."
        for other_path in path.parent.iterdir()
    )
