"""Starts a new participant of a study, or resumes an interrupted one."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QVBoxLayout, QWidget

from ...application.recording_run import RecordingPlan
from ...application.study_run import plan_study_recording
from ...application.tracking_controller import TrackingController
from ...recording.enrollment import Roster
from ..common.theme import scale_px
from ..common.widgets import CompactComboBox, MessageBanner, create_button, create_label, create_row, format_sentence
from ..common.worker import Worker
from .participant_form import ParticipantForm


class ParticipantDialog(QDialog):
    planned = Signal(object)  # a RecordingPlan

    def __init__(self, parent: QWidget, tracking: TrackingController, roster: Roster) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Run a participant")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._tracking = tracking
        self._roster = roster
        self._interrupted = roster.list_interrupted()
        self._worker = Worker()
        self.session_box = CompactComboBox("Session")
        self.session_box.addItem("A new participant")
        for enrollment in self._interrupted:
            plan = enrollment.plan
            position_text = (
                f" at trial {plan.next_trial_number} of {plan.trial_count}"
                if plan.next_trial_number <= plan.trial_count
                else ""
            )
            self.session_box.addItem(f"Resume {enrollment.code}{position_text}")
        self.participant_form = ParticipantForm()
        self.participant_form.reset_fields(roster.suggest_code())
        self.error_banner = MessageBanner()
        self.start_button = create_button("Start", primary=True)
        cancel_button = create_button("Cancel")
        self._form = QFormLayout()
        self._form.setVerticalSpacing(8)
        self._form.addRow("&Session", self.session_box)
        self._form.setRowVisible(0, bool(self._interrupted))
        self._form.addRow("&Code", self.participant_form.code_field)
        self.participant_form.add_detail_rows(self._form, roster.study.design.participant_fields)
        for widget in (self.session_box, self.participant_form.code_field):
            widget.setMinimumWidth(scale_px(300))
        counts_text = f"Recorded so far: {roster.participant_count}. Interrupted: {len(self._interrupted)}."
        layout = QVBoxLayout(self)
        layout.setContentsMargins(20, 16, 20, 16)
        layout.setSpacing(10)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        layout.addWidget(create_label(f"The study and its stimuli were checked.\n{counts_text}", "muted"))
        layout.addLayout(self._form)
        layout.addWidget(self.error_banner)
        layout.addLayout(create_row(None, cancel_button, self.start_button))
        self.start_button.setDefault(True)
        self.participant_form.code_field.setFocus()
        self.participant_form.code_field.selectAll()
        self.session_box.currentIndexChanged.connect(self._show_session_choice)
        self.start_button.clicked.connect(self._plan_recording)
        cancel_button.clicked.connect(self.reject)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # minimizing the window is spontaneous
            self._worker.cancel()

    def _show_session_choice(self, index: int) -> None:
        """A resumed participant keeps the details of their first session."""
        for row in range(1, self._form.rowCount()):
            self._form.setRowVisible(row, index == 0)

    def _plan_recording(self) -> None:
        tracking = self._tracking
        source = tracking.source
        if source is None or not tracking.is_tracking:
            self._show_error("no camera is running; choose one in the main window")
            return
        details = self.participant_form.get_options()
        is_resuming = self.session_box.currentIndex() > 0
        if is_resuming:
            details = replace(details, participant=self._interrupted[self.session_box.currentIndex() - 1].code)
        study, screen = self._roster.study, tracking.screen
        self.start_button.setEnabled(False)
        self._worker = Worker(lambda _: plan_study_recording(study, details, is_resuming, source, screen))
        self._worker.succeeded.connect(self._accept_plan)
        self._worker.failed.connect(self._show_error)
        self._worker.start()

    def _show_error(self, message: str) -> None:
        self.start_button.setEnabled(True)
        self.error_banner.show_message(format_sentence(message))

    def _accept_plan(self, plan: RecordingPlan) -> None:
        self.accept()
        self.planned.emit(plan)
