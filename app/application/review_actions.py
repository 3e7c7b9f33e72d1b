"""The slow operations that a review offers. Each can run on any thread, and raises FoveateError."""

from itertools import count
from pathlib import Path

from ..analysis.session_analysis import SessionAnalysis
from ..analysis.study_analysis import StudyAnalysis
from ..calibration.method import Method
from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..export.formats import ExportFormat
from ..export.options import ExportOptions
from ..export.writing import write_export
from ..session.reader import open_session
from ..session.reference.attached import attach_reference, shift_reference
from ..session.reference.tobii import read_tobii


def export_study(
    analysis: StudyAnalysis,
    export_format: ExportFormat,
    output: Path,
    options: ExportOptions,
    report_progress: ProgressCallback,
) -> list[str]:
    """Return the export's warnings. A study with an unreadable session is refused, as on the command line."""
    if analysis.study.unreadable_sessions:
        raise FoveateError(analysis.study.unreadable_sessions[0])
    return write_export(analysis, export_format, output, options, report_progress)


def import_reference(session: SessionAnalysis, tobii_path: Path | None, offset_s: float | None) -> None:
    """Attach a Tobii export, or without one the gaze recorded from LSL. It replaces an attached reference."""
    reference = read_tobii(tobii_path) if tobii_path else None
    attach_reference(open_session(session.path), reference, offset_s=offset_s, force=True)


def shift_session_reference(session: SessionAnalysis, shift_s: float) -> None:
    shift_reference(open_session(session.path), shift_s)


def retrack_session(
    directory: Path, profile: Path | None, model: Path | None, report_progress: ProgressCallback
) -> Path:
    """Track the face video into a new sibling of `directory`, and return its path."""
    from ..recording.retracking import retrack

    output_directory = next(
        path for number in count(2) if not (path := Path(f"{directory.resolve()}_{number}")).exists()
    )
    retrack(open_session(directory), output_directory, profile, model, Method.AUTO, report_progress)
    return output_directory
