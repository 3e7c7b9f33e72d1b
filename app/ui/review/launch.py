"""Opens the review window."""

from pathlib import Path

from PySide6.QtWidgets import QWidget


def open_review(path: Path, model: Path | None = None) -> QWidget:
    """Show a study or a session. The window loads it in the background, and shows any error itself."""
    from .review_window import ReviewWindow

    window = ReviewWindow(path, model)
    window.show()
    return window


def run_review(path: Path) -> None:
    """Run the review as an application. A path that cannot be reviewed raises FoveateError before any window opens."""
    from ...analysis.study_analysis import analyze_participant, open_recorded_study
    from ..main import launch

    study = open_recorded_study(path)
    if len(study.participants) == 1:
        analyze_participant(study, study.participants[0])
    application = launch.start_qt()
    open_review(path)
    application.exec()
