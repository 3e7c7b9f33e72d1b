"""The main window's buttons for recording, studies and review. Their modules load on first use."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from ...core.errors import FoveateError
from ...session.file_names import STUDY_FILE
from ...session.templates import StudyTemplate, create_study
from ..common.context import WindowContext
from ..common.widgets import create_button, create_column, create_even_row, format_sentence

if TYPE_CHECKING:
    from ...application.recording_run import RecordingPlan
    from .record_dialog import RecordDialog
    from .recording_view import RecordingView
    from .study_window import StudyWindow

LAST_STUDY_KEY = "last_study"
TEMPLATE_TITLES = {
    StudyTemplate.BLANK: "New study…",
    StudyTemplate.EXAMPLE: "New study from the example…",
    StudyTemplate.TOBIIGAZE: "New TobiiGaze-style data set…",
}


class StudyPanel(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self.record_dialog: RecordDialog | None = None
        self.recording_view: RecordingView | None = None
        self.study_window: StudyWindow | None = None
        self.last_session_path: Path | None = None
        self._restores_study_window = False
        self.record_button = create_button("&Record…")
        self.review_button = create_button("Review…")
        self.review_last_button = create_button("Review it")
        self.review_last_button.setToolTip("Review the session that was just recorded")
        self.review_last_button.hide()
        self.study_button = create_button("S&tudy ▾")
        self.study_button.setMenu(self._build_study_menu())
        buttons = create_even_row(self.record_button, self.study_button, self.review_button)
        self.setLayout(create_column(buttons, self.review_last_button))
        self.record_button.clicked.connect(self.open_record_dialog)
        self.review_button.clicked.connect(self._choose_review_directory)
        self.review_last_button.clicked.connect(lambda: self._open_review(self.last_session_path))
        context.tracking.state_changed.connect(self._update_availability)
        self._update_availability()

    def open_record_dialog(self) -> None:
        from .record_dialog import RecordDialog

        if self.record_dialog is None:
            self.record_dialog = RecordDialog(self.window(), self._context)
            self.record_dialog.planned.connect(self.start_recording)
        self.record_dialog.open_for_next_participant()

    def open_study(self, directory: Path, template: StudyTemplate | None = None) -> None:
        """With `template`, create the study first."""
        from .study_window import StudyWindow

        if self.study_window and self.study_window.isVisible() and not self.study_window.close():
            return
        try:
            if template:
                create_study(directory, template)
            self.study_window = StudyWindow(self._context.tracking, directory)
        except FoveateError as error:
            self._context.show_message(format_sentence(str(error)))
            return
        self._context.settings.set(LAST_STUDY_KEY, str(directory))
        self.study_window.planned.connect(self.start_recording)
        self.study_window.show()

    def start_recording(self, plan: RecordingPlan) -> None:
        from .recording_view import RecordingView

        if self._context.tracking.is_busy or not self._context.tracking.is_tracking:
            self._context.show_message("The recording cannot start while the camera is busy or off.")
            return
        self._restores_study_window = bool(self.study_window and self.study_window.isVisible())
        if self.study_window:
            self.study_window.hide()
        self.recording_view = view = RecordingView(self._context.tracking, plan, self._context.monitor)
        view.stage.confirmed.connect(self.window().showMinimized)  # free viewing shows the desktop
        view.ended.connect(self._show_outcome)
        self._context.begin_activity(view.run.stop)

    def shut_down(self) -> None:
        if self.recording_view:
            self.recording_view.ended.disconnect(self._show_outcome)
            self.recording_view.run.stop()
            self.recording_view = None
        if self.study_window and self.study_window.isVisible():
            self.study_window.close()  # the close event is ignored unless the changes are saved or discarded

    def _update_availability(self) -> None:
        is_tracking = self._context.tracking.is_tracking
        self.record_button.setEnabled(is_tracking)
        if self.record_dialog and not is_tracking:
            self.record_dialog.hide()

    def _show_outcome(self) -> None:
        from .recording_view import describe_outcome

        assert self.recording_view is not None
        run = self.recording_view.run
        self.recording_view = None
        self._context.end_activity()
        if self.window().isMinimized():
            self.window().showNormal()
        if run.summary and run.summary.frame_count:
            self.last_session_path = run.summary.path
            self.review_last_button.show()
            if self.record_dialog and run.plan.keeps_profile:
                self.record_dialog.setup.mark_recorded(run.plan)
        has_problem = bool(run.error_message or (run.summary and run.summary.notes))
        self._context.show_message(describe_outcome(run), has_problem)
        if self.study_window and self._restores_study_window:
            self.study_window.banner.show_message(describe_outcome(run), has_problem)
            self.study_window.show()
            self.study_window.activateWindow()

    def _build_study_menu(self) -> QMenu:
        menu = QMenu(self)
        for template, title in TEMPLATE_TITLES.items():
            menu.addAction(title, partial(self._choose_new_study, template))
        menu.addSeparator()
        menu.addAction("Open a study…", self._choose_existing_study)
        reopen_action = menu.addAction("", lambda: self.open_study(self._get_last_study_path()))

        def update_reopen_action() -> None:
            name = self._get_last_study_path().name
            reopen_action.setText(f"Open {name}".replace("&", "&&"))
            reopen_action.setVisible(bool(name))

        menu.aboutToShow.connect(update_reopen_action)
        return menu

    def _get_last_study_path(self) -> Path:
        return Path(self._context.settings.get(LAST_STUDY_KEY, ""))

    def _choose_new_study(self, template: StudyTemplate) -> None:
        last_path = self._get_last_study_path()
        suggested_path = (last_path.parent if last_path.name else Path.home()) / "My study"
        if name := QFileDialog.getSaveFileName(self, "Name the study's directory", str(suggested_path))[0]:
            self.open_study(Path(name), template)

    def _choose_existing_study(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a study", str(self._get_last_study_path()), STUDY_FILE)[0]:
            self.open_study(Path(name).parent)

    def _choose_review_directory(self) -> None:
        initial_directory = str(self.last_session_path or self._context.settings.get("sessions", ""))
        if name := QFileDialog.getExistingDirectory(
            self, "Choose the directory of a session or a study", initial_directory
        ):
            self._open_review(Path(name))

    def _open_review(self, path: Path | None) -> None:
        from ..review.launch import open_review

        if path:
            open_review(path, self._context.tracking.model)
