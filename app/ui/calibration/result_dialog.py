"""The result of an accuracy check, with the choice to accept, repeat or discard it."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLineEdit, QProgressBar, QVBoxLayout, QWidget

from ...application.app_controller import AppController
from ...application.calibration_run import CalibrationResult, CalibrationRun
from ...application.target_run import RunPhase
from ...calibration.messages import describe_drop_rule
from ...calibration.sample_filter import FilterResult
from ...calibration.store import MAX_NAME_LENGTH
from ..common.theme import scale_px
from ..common.widgets import MessageBanner, create_button, create_label, create_row, format_sentence, limit_to_screen
from .validation_view import ValidationView

GOOD_ACCURACY_DEG = 2.5
FAIR_ACCURACY_DEG = 4.5


def describe_accuracy(accuracy_deg: float) -> str:
    if accuracy_deg <= GOOD_ACCURACY_DEG:
        return "Good accuracy"
    if accuracy_deg <= FAIR_ACCURACY_DEG:
        return "Fair accuracy: enough for large areas of the screen"
    return "Poor accuracy: sit closer, light your face, and calibrate again"


def _describe_sample_counts(filter_result: FilterResult) -> list[str]:
    rule_summaries = [
        f"{count} {describe_drop_rule(rule)}" for rule, count in filter_result.dropped_counts.items() if count
    ]
    dropped_lines = [f"Dropped: {', '.join(rule_summaries)}"] if rule_summaries else []
    return [f"Samples kept: {len(filter_result.kept)} of {filter_result.total_count}", *dropped_lines]


class ResultDialog(QDialog):
    """Visible while `run` is in REVIEWING. It deletes itself when `run` finishes."""

    def __init__(self, parent: QWidget, controller: AppController, run: CalibrationRun) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Accuracy check")
        self._controller = controller
        self._run = run
        self._validation_view = ValidationView(controller.tracking.screen)
        self._verdict_label = create_label(style="title", wrap=True)
        self._accuracy_label = create_label(style="figure")
        self._precision_label = create_label(style="figure")
        self.details_label = create_label(style="muted", wrap=True)
        self._training_label = create_label("Refining the calibration. You can accept it as it is.", wrap=True)
        self._training_bar = QProgressBar(textVisible=False)
        self.error_banner = MessageBanner()
        self._name_label = create_label("Profile name")
        self.name_edit = QLineEdit(controller.profiles.store.find_unused_name(), maxLength=MAX_NAME_LENGTH)
        can_save = controller.can_save_result(run)
        self.accept_button = create_button("Accept", primary=True)
        self.redo_button = create_button("Redo")
        self.discard_button = create_button("Discard" if run.plan.tasks else "Close", primary=not can_save)
        self._build_layout()
        for widget in (self._name_label, self.name_edit, self.accept_button):
            widget.setVisible(can_save)
        (self.accept_button if can_save else self.discard_button).setDefault(True)
        self.accept_button.clicked.connect(self._save_result)
        self.redo_button.clicked.connect(lambda: run.restart())
        self.discard_button.clicked.connect(self.reject)
        self.rejected.connect(lambda: run.cancel())
        self.name_edit.textChanged.connect(self._update_accept_button)
        run.changed.connect(self._show_run)

    def _build_layout(self) -> None:
        metrics_layout = QVBoxLayout()
        metrics_layout.setSpacing(2)
        for heading, tooltip, metric_label in (
            ("Accuracy", "The mean distance between gaze and the targets.", self._accuracy_label),
            ("Precision", "The jitter between consecutive frames.", self._precision_label),
        ):
            metric_label.setToolTip(tooltip)
            metrics_layout.addWidget(create_label(heading, "heading"))
            metrics_layout.addWidget(metric_label)
            metrics_layout.addSpacing(8)
        metrics_layout.addWidget(self.details_label)
        metrics_layout.addStretch()
        metrics_layout.addWidget(self._training_label)
        metrics_layout.addWidget(self._training_bar)
        body_layout = QHBoxLayout()
        body_layout.setSpacing(18)
        body_layout.addWidget(self._validation_view, 5)
        body_layout.addLayout(metrics_layout, 2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(20, 14, 20, 14)
        layout.setSpacing(8)
        layout.addWidget(self._verdict_label)
        legend = "Rings are new targets, which the calibration never saw. Dots are single frames."
        layout.addWidget(create_label(legend, "muted", wrap=True))
        layout.addLayout(body_layout, 1)
        layout.addWidget(self.error_banner)
        buttons = self.discard_button, self.redo_button, self.accept_button
        layout.addLayout(create_row(self._name_label, self.name_edit, None, *buttons))
        self.name_edit.setMinimumWidth(scale_px(200))
        self.resize(limit_to_screen(QSize(scale_px(1000), scale_px(560))))

    def _show_run(self) -> None:
        run = self._run
        if run.phase is not RunPhase.REVIEWING or run.result is None:
            self.hide()
            self.error_banner.show_message("")
            if run.is_finished:
                run.changed.disconnect(self._show_run)
                self.deleteLater()
            return
        self._show_result(run.result)
        self._training_label.setVisible(run.training_progress is not None)
        self._training_bar.setVisible(run.training_progress is not None)
        self._training_bar.setValue(round(100 * (run.training_progress or 0)))
        if run.error_message:
            self._show_error(run.error_message)
        if not self.isVisible():
            self._update_accept_button()
            self.show()
            self.activateWindow()
            self.name_edit.setFocus(Qt.FocusReason.TabFocusReason)
            self.name_edit.selectAll()

    def _show_result(self, result: CalibrationResult) -> None:
        assert result.validation and result.uncalibrated_validation
        quality = result.validation.quality
        self._validation_view.show_validation(result.validation)
        self._verdict_label.setText(describe_accuracy(quality.accuracy_deg))
        self._accuracy_label.setText(f"{quality.accuracy_deg:.1f}°  ·  {quality.accuracy_cm:.1f} cm")
        self._precision_label.setText(f"{quality.precision_deg:.1f}°  ·  {quality.precision_cm:.1f} cm")
        lines = [f"Worst target: {quality.worst_deg:.1f}°", f"Frames without gaze: {quality.data_loss:.0%}"]
        if result.profile:
            calibrator = result.profile.calibrator
            lines.append(f"Without calibration: {result.uncalibrated_validation.quality.accuracy_cm:.1f} cm")
            if calibrator.held_out_error_cm is not None:
                lines.append(f"Held-out error: {calibrator.held_out_error_cm:.1f} cm")
            lines.append(f"Calibrator: {calibrator.name}")
        if self._run.filter_result:
            lines += _describe_sample_counts(self._run.filter_result)
        self.details_label.setText("\n".join(lines))

    def _update_accept_button(self) -> None:
        name = self.name_edit.text().strip()
        name_exists = any(entry.name == name for entry in self._controller.profiles.entries)
        self.accept_button.setEnabled(bool(name))
        self.accept_button.setText("Accept and replace" if name_exists else "Accept")

    def _save_result(self) -> None:
        self._controller.save_result(self._run, self.name_edit.text().strip(), self._show_error)

    def _show_error(self, message: str) -> None:
        if not self._run.is_finished:
            self.error_banner.show_message(format_sentence(message))
