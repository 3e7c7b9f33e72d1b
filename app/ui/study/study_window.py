"""The window in which a study is designed, and from which its participants are run."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QMenu, QMessageBox, QScrollArea, QVBoxLayout, QWidget

from ...application.study_editor import StudyEditor
from ...application.tracking_controller import TrackingController
from ...core.errors import FoveateError
from ...recording.enrollment import Roster
from ...session.design import StudyDesign
from ...session.study import Study
from ..common.theme import scale_px
from ..common.widgets import (
    MessageBanner,
    create_button,
    create_card,
    create_even_row,
    create_label,
    create_row,
    format_sentence,
    limit_to_screen,
)
from .participant_dialog import ParticipantDialog
from .step_pages import create_settings_page, create_step_page, summarize_step
from .titles import STEP_TITLES


class StudyWindow(QWidget):
    """Raises FoveateError if the study file is invalid."""

    planned = Signal(object)  # a RecordingPlan

    def __init__(self, tracking: TrackingController, directory: Path) -> None:
        editor = StudyEditor(tracking.dispatcher, directory)
        super().__init__()
        self.editor = editor
        self._tracking = tracking
        self.participant_dialog: ParticipantDialog | None = None
        self.area_window: QWidget | None = None
        self.banner = MessageBanner()
        self.step_list = QListWidget()
        self.step_list.setAccessibleName("Steps")
        self.step_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.step_list.setStyleSheet("QListWidget { background: transparent; border: none; }")
        self.step_list.setSpacing(1)
        self.page_area = QScrollArea(widgetResizable=True)
        self.page_area.setStyleSheet(
            "QScrollArea, QScrollArea > QWidget > QWidget { background: transparent; border: none; }"
        )
        self.add_button = create_button("Add step ▾")
        self.remove_button = create_button("Remove")
        self.up_button = create_button("Move up")
        self.down_button = create_button("Move down")
        self.areas_button = create_button("Areas of interest…")
        self.review_button = create_button("Review results")
        self.save_button = create_button("Save")
        self.save_button.setShortcut(QKeySequence(QKeySequence.StandardKey.Save))
        self.run_button = create_button("Run a participant…", primary=True)
        self._build_layout()
        self._connect_signals()
        self._show_steps(-1)
        self.resize(limit_to_screen(QSize(scale_px(1080), scale_px(660))))

    @property
    def selected_step_index(self) -> int:
        """-1 for the study's settings."""
        return self.step_list.currentRow() - 1

    def closeEvent(self, event: QCloseEvent) -> None:
        buttons = QMessageBox.StandardButton
        if self.editor.is_modified:
            choices = buttons.Save | buttons.Discard | buttons.Cancel
            answer = QMessageBox.question(self, "Study", "Save the changes to this study?", choices, buttons.Save)
            if answer != buttons.Discard:
                event.ignore()
                if answer == buttons.Save:
                    self.editor.save(lambda _: self.close())
                return
        self.editor.cancel()

    def _build_layout(self) -> None:
        step_card = create_card(
            self.step_list,
            create_even_row(self.add_button, self.remove_button),
            create_even_row(self.up_button, self.down_button),
        )
        step_card.setFixedWidth(scale_px(290))
        self._body = QWidget()
        columns = QHBoxLayout()
        columns.addWidget(step_card)
        columns.addWidget(create_card(self.page_area), 1)
        body_layout = QVBoxLayout(self._body)
        body_layout.setContentsMargins(0, 0, 0, 0)
        body_layout.addLayout(columns, 1)
        self._status_label = create_label(style="muted")
        body_layout.addLayout(
            create_row(
                self.areas_button, self.review_button, None, self._status_label, self.save_button, self.run_button
            )
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.banner)
        layout.addWidget(self._body, 1)

    def _connect_signals(self) -> None:
        editor = self.editor
        menu = QMenu(self)
        for step_type, title in STEP_TITLES.items():
            menu.addAction(title, partial(self._insert_step, step_type))
        self.add_button.setMenu(menu)
        self.remove_button.clicked.connect(lambda: editor.remove_step(self.selected_step_index))
        self.up_button.clicked.connect(lambda: editor.move_step(self.selected_step_index, self.selected_step_index - 1))
        self.down_button.clicked.connect(
            lambda: editor.move_step(self.selected_step_index, self.selected_step_index + 1)
        )
        self.save_button.clicked.connect(lambda: editor.save_and_check(self._show_check_result))
        self.run_button.clicked.connect(lambda: editor.save_and_check(self._open_participant_dialog))
        self.areas_button.clicked.connect(lambda: editor.save(self._open_area_editor))
        self.review_button.clicked.connect(lambda: editor.save(self._open_review))
        self.step_list.currentRowChanged.connect(self._show_page)
        editor.changed.connect(self._show_state)
        editor.steps_changed.connect(self._show_steps)
        editor.failed.connect(self._show_error)

    def _insert_step(self, step_type: str) -> None:
        index = self.selected_step_index + 1 if self.selected_step_index >= 0 else len(self.editor.steps)
        self.editor.insert_step(index, step_type)

    def _show_steps(self, selected_index: int) -> None:
        with QSignalBlocker(self.step_list):
            self.step_list.clear()
            self.step_list.addItems(["Study settings", *("" for _ in self.editor.steps)])
            for row in range(self.step_list.count()):
                self.step_list.item(row).setSizeHint(QSize(0, scale_px(28)))
            self.step_list.setCurrentRow(selected_index + 1)
        self._show_page()

    def _show_page(self) -> None:
        index = self.selected_step_index
        if previous_page := self.page_area.takeWidget():
            previous_page.deleteLater()  # one of its widgets may be handling the event that triggered the page change
        self.page_area.setWidget(
            create_step_page(self.editor, index) if index >= 0 else create_settings_page(self.editor)
        )
        self.remove_button.setEnabled(index >= 0)
        self.up_button.setEnabled(index > 0)
        self.down_button.setEnabled(0 <= index < len(self.editor.steps) - 1)
        self._show_state()

    def _show_state(self) -> None:
        editor = self.editor
        for index, step in enumerate(editor.steps):
            self.step_list.item(index + 1).setText(f"{index + 1}. {summarize_step(step)}")
        self.setWindowTitle(f"{editor.values['title'] or editor.directory.name} \u2013 Foveate")
        self._body.setEnabled(not editor.is_busy)
        self._status_label.setText("Working…" if editor.is_busy else "Unsaved changes" if editor.is_modified else "")
        if editor.is_busy:
            self.banner.show_message("")

    def _show_error(self, message: str, step_index: int | None = None) -> None:
        if step_index is not None:
            self.step_list.setCurrentRow(step_index + 1)
        self.banner.show_message(format_sentence(message))

    def _show_check_result(self, roster: Roster) -> None:
        message = (
            f"Saved in {self.editor.directory}. The study is ready to run, with {len(roster.study.media)} stimuli."
        )
        self.banner.show_message(message, is_warning=False)

    def _open_participant_dialog(self, roster: Roster) -> None:
        self.participant_dialog = ParticipantDialog(self, self._tracking, roster)
        self.participant_dialog.planned.connect(self.planned)
        self.participant_dialog.show()

    def _open_area_editor(self, design: StudyDesign) -> None:
        from ..review.area_editor import AreaEditorWindow

        study = Study(self.editor.directory, design, participants=())
        stimuli = {stimulus.name: stimulus.media_path for stimulus in study.list_stimuli()}
        try:
            self.area_window = AreaEditorWindow(study.areas_path, stimuli, self, design.background)
        except FoveateError as error:
            self._show_error(str(error))
        else:
            self.area_window.show()

    def _open_review(self, _: StudyDesign) -> None:
        from ..review.launch import open_review

        open_review(self.editor.directory, self._tracking.model)
