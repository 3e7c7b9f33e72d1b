"""Checks that an export replaces only earlier exports."""

from collections.abc import Iterable
from pathlib import Path

from ..analysis.study_analysis import StudyAnalysis
from ..core.video_writing import has_video_tag
from ..session.file_names import STUDY_FILE
from ..session.outputs import OutputRecognizer, refuse_overwriting
from .formats import SIGNATURE
from .options import ExportOptions

_SEARCH_BYTE_COUNT = 4096


def check_destinations(
    analysis: StudyAnalysis, options: ExportOptions, paths: Iterable[Path], is_own_output: OutputRecognizer
) -> None:
    """Raise FoveateError unless every path may be written. A study's own files are rejected even with `force`."""
    study = analysis.study
    stimuli = [study.path / trial.stimulus for trial in study.design.iterate_trials()] if study.design else []
    inputs = [options.areas_path, study.path / STUDY_FILE, study.areas_path, *dict.fromkeys(stimuli)]
    refuse_overwriting(inputs, paths, is_own_output, options.force)


def is_exported_table(path: Path) -> bool:
    """Every exported table has the provenance flags in its header."""
    with path.open("rb") as file:
        header = file.readline(_SEARCH_BYTE_COUNT)
    return b"simulated,calibrated,screen_mm_assumed,screen_px_assumed" in header.replace(b"\t", b",")


def has_signature(path: Path) -> bool:
    """Images and documents have the signature near their start, and videos in their metadata."""
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(_SEARCH_BYTE_COUNT) or has_video_tag(path, SIGNATURE)
