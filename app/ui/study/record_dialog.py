"""The dialog that configures the recording of a single session."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...application.recording_run import RecordingPlan
from ...application.recording_setup import DriftCheckMode, RecordingChoices, RecordingRequest, RecordingSetup
from ...session.camera_position import CameraPosition
from ...session.design import MAX_DURATION_S
from ..common.context import WindowContext
from ..common.theme import scale_px
from ..common.widgets import CompactComboBox, MessageBanner, create_button, create_label, create_row, format_sentence
from .participant_form import ParticipantForm
from .titles import CAMERA_POSITION_TITLES


class RecordDialog(QDialog):
    planned = Signal(object)  # a RecordingPlan

    def __init__(self, parent: QWidget, context: WindowContext) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Record a session")
        self._context = context
        self.setup = RecordingSetup(context.tracking, context.settings)
        self.participant_form = ParticipantForm()
        self.repeat_box = QCheckBox("This is another session of the same participant")
        self.output_field = QLineEdit()
        self.calibration_box = QCheckBox("Calibration")
        self.validation_box = QCheckBox("Accuracy check")
        self.images_box = QCheckBox("Images")
        self.image_directory_field = QLineEdit(placeholderText="A directory of images")
        self.image_duration_box = QDoubleSpinBox(minimum=0.1, maximum=3600, decimals=1, suffix=" s each")
        self.free_viewing_box = QCheckBox("Free viewing")
        self.free_viewing_duration_box = QDoubleSpinBox(minimum=1, maximum=MAX_DURATION_S, decimals=0, suffix=" s")
        self.screen_box = QCheckBox("Record the screen, for the replay")
        self.drift_box = CompactComboBox("Between blocks")
        self.drift_box.addItems(["Nothing", "A drift check", "A drift check with correction"])
        self.camera_box = CompactComboBox("Camera position")
        self.camera_box.addItems(list(CAMERA_POSITION_TITLES.values()))
        self.video_box = QCheckBox("Store the face video, to track it again or to train on it")
        self.lsl_box = QCheckBox("Send gaze to the local network")
        self.markers_field = QLineEdit(placeholderText="A stream's name")
        self.reference_field = QLineEdit(placeholderText="A stream's name")
        self.privacy_label = create_label(style="muted", wrap=True)
        self.calibration_banner = MessageBanner()
        self.error_banner = MessageBanner()
        self.start_button = create_button("Start", primary=True)
        self._build_layout()
        self._show_choices(self.setup.load_choices())
        self.start_button.clicked.connect(self._submit_request)
        for box in (self.video_box, self.lsl_box):
            box.toggled.connect(self._show_privacy_status)
        self._show_privacy_status()
        self.calibration_box.toggled.connect(self._show_calibration_status)
        self.image_directory_field.textChanged.connect(lambda text: self.images_box.setChecked(bool(text)))
        self.participant_form.code_field.textChanged.connect(self._reset_repeat_box)

    def open_for_next_participant(self) -> None:
        self.participant_form.reset_fields()
        self._reset_repeat_box()
        if self.setup.get_profile_user():
            self.calibration_box.setChecked(True)
        self._show_calibration_status()
        self.error_banner.show_message("")
        self.show()
        self.participant_form.code_field.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # minimizing the window is spontaneous
            self.setup.cancel()
            self._set_checking(False)

    def _build_layout(self) -> None:
        blocks_form = QFormLayout()
        blocks_form.addRow(self.calibration_box, create_label("The tasks selected in the main window", "muted"))
        blocks_form.addRow(self.validation_box, create_label("Eight targets, for the data-quality figures", "muted"))
        image_button = self._create_directory_button(self.image_directory_field, "Directory of images")
        blocks_form.addRow(
            self.images_box, create_row(self.image_directory_field, image_button, self.image_duration_box)
        )
        blocks_form.addRow(self.free_viewing_box, create_row(self.screen_box, self.free_viewing_duration_box))
        blocks_form.addRow("&Between blocks", self.drift_box)
        blocks_form.setHorizontalSpacing(scale_px(16))
        for box in (self.calibration_box, self.validation_box, self.images_box, self.free_viewing_box):
            box.setMinimumHeight(image_button.sizeHint().height())
        details_form = QFormLayout()
        details_form.addRow("&Camera", self.camera_box)
        details_form.addRow(self.video_box)
        self.participant_form.add_detail_rows(details_form)
        lsl_form = QFormLayout()
        lsl_form.addRow(self.lsl_box)
        lsl_form.addRow("&Markers from", self.markers_field)
        lsl_form.addRow("&Reference gaze from", self.reference_field)
        tabs = QTabWidget()
        for title, form in (
            ("Blocks, in this order", blocks_form),
            ("Camera and details", details_form),
            ("Lab Streaming Layer", lsl_form),
        ):
            page = QWidget()
            form.setContentsMargins(0, 12, 0, 0)
            page.setLayout(form)
            tabs.addTab(page, title)
        header_form = QFormLayout()
        header_form.addRow("&Participant", self.participant_form.code_field)
        header_form.addRow(
            "Save in",
            create_row(self.output_field, self._create_directory_button(self.output_field, "Save sessions in")),
        )
        cancel_button = create_button("Cancel")
        cancel_button.clicked.connect(self.reject)
        self._inputs = QWidget()
        inputs_layout = QVBoxLayout(self._inputs)
        inputs_layout.setContentsMargins(0, 0, 0, 0)
        inputs_layout.setSpacing(12)
        inputs_layout.addLayout(header_form)
        inputs_layout.addWidget(tabs)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(20, 16, 20, 16)
        layout.setSpacing(10)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        for widget in (self._inputs, self.privacy_label, self.calibration_banner, self.error_banner, self.repeat_box):
            layout.addWidget(widget)
        layout.addLayout(create_row(None, cancel_button, self.start_button))
        self._inputs.setMinimumWidth(scale_px(580))
        self.start_button.setDefault(True)

    def _create_directory_button(self, field: QLineEdit, title: str) -> QPushButton:
        button = create_button("Choose…")
        field.setAccessibleName(title)
        button.clicked.connect(
            lambda: field.setText(QFileDialog.getExistingDirectory(self, title, field.text()) or field.text())
        )
        return button

    def _show_choices(self, choices: RecordingChoices) -> None:
        self.output_field.setText(choices.output_directory)
        self.calibration_box.setChecked(choices.calibrates)
        self.validation_box.setChecked(choices.validates)
        self.images_box.setChecked(choices.shows_images)
        self.image_directory_field.setText(choices.image_directory)
        self.image_duration_box.setValue(choices.image_s)
        self.free_viewing_box.setChecked(choices.has_free_viewing)
        self.free_viewing_duration_box.setValue(choices.free_viewing_s)
        self.screen_box.setChecked(choices.records_screen)
        self.drift_box.setCurrentIndex(list(DriftCheckMode).index(choices.drift_check_mode))
        self.camera_box.setCurrentIndex(list(CameraPosition).index(choices.camera_position))
        self.video_box.setChecked(choices.stores_video)
        self.lsl_box.setChecked(choices.sends_lsl)
        self.markers_field.setText(choices.lsl_markers)
        self.reference_field.setText(choices.lsl_reference)

    def _read_choices(self) -> RecordingChoices:
        return RecordingChoices(
            output_directory=self.output_field.text(),
            calibrates=self.calibration_box.isChecked(),
            validates=self.validation_box.isChecked(),
            shows_images=self.images_box.isChecked(),
            image_directory=self.image_directory_field.text(),
            image_s=self.image_duration_box.value(),
            has_free_viewing=self.free_viewing_box.isChecked(),
            free_viewing_s=self.free_viewing_duration_box.value(),
            records_screen=self.screen_box.isChecked(),
            drift_check_mode=list(DriftCheckMode)[self.drift_box.currentIndex()],
            camera_position=list(CameraPosition)[self.camera_box.currentIndex()],
            stores_video=self.video_box.isChecked(),
            sends_lsl=self.lsl_box.isChecked(),
            lsl_markers=self.markers_field.text().strip(),
            lsl_reference=self.reference_field.text().strip(),
        )

    def _show_privacy_status(self) -> None:
        """Summarize the face video and LSL options, which persist but are on tabs that may never be opened."""
        sentences = ["The face video is stored." if self.video_box.isChecked() else "No face image is stored."]
        if self.lsl_box.isChecked():
            sentences.append("Gaze is sent to the local network.")
        self.privacy_label.setText(" ".join(sentences))

    def _show_calibration_status(self) -> None:
        profile = self._context.tracking.profile
        banner = self.calibration_banner
        if self.calibration_box.isChecked():
            banner.show_message("This participant is calibrated at the start of the session.", is_warning=False)
        elif profile is None:
            banner.show_message("There is no calibration, so gaze will be inaccurate.")
        elif participant_code := self.setup.get_profile_user():
            banner.show_message(
                f"The current calibration belongs to {participant_code}, and can be used only with that code."
            )
        else:
            banner.show_message(f"Uses the current calibration: {profile.name or 'not saved'}", is_warning=False)

    def _submit_request(self) -> None:
        options = self.participant_form.get_options()
        request = RecordingRequest(
            self._read_choices(), options, self._context.calibration_plan, self.repeat_box.isChecked()
        )
        self._set_checking(True)
        self.error_banner.show_message("Checking the images…" if request.choices.shows_images else "", is_warning=False)
        self.setup.prepare_plan(request, self._accept_plan, self._show_error)

    def _set_checking(self, is_checking: bool) -> None:
        for widget in (self._inputs, self.start_button):
            widget.setEnabled(not is_checking)

    def _reset_repeat_box(self) -> None:
        self.repeat_box.setChecked(False)
        self.repeat_box.hide()

    def _show_error(self, message: str) -> None:
        self._set_checking(False)
        self.error_banner.show_message(format_sentence(message))
        self.repeat_box.setVisible(self.repeat_box.isChecked() or bool(self.setup.repeated_code))
        self.participant_form.code_field.setFocus()

    def _accept_plan(self, plan: RecordingPlan) -> None:
        self.accept()
        self.planned.emit(plan)
