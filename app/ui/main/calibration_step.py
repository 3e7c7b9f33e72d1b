"""Step 2: calibrating, and choosing a profile."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from ...application.app_controller import AppController, Step
from ...application.calibration_run import make_quick_plan, make_validated_plan
from ...calibration.method import Method
from ...calibration.profile import Profile
from ..common.widgets import (
    CompactComboBox,
    Disclosure,
    create_button,
    create_column,
    create_even_row,
    create_label,
    create_row,
    set_style_property,
)
from .profile_dialog import ProfileDialog
from .selectors import ProfileSelector

_METHOD_TITLES = {
    Method.AUTO: "Automatic",
    Method.RIDGE: "Ridge",
    Method.FPGC_FC: "FPGC-FC",
    Method.FPGC_CNN: "FPGC-CNN",
    Method.OFFSET: "Offset only",
}


def describe_profile_error(profile: Profile) -> str:
    """The measured accuracy, or else the held-out error; empty if neither is known."""
    if profile.quality:
        return f"Accuracy {profile.quality.accuracy_deg:.1f}° ({profile.quality.accuracy_cm:.1f} cm)"
    error_cm = profile.held_out_error_cm
    return "" if error_cm is None else f"Held-out error {error_cm:.1f} cm"


class CalibrationCard(QWidget):
    def __init__(self, controller: AppController) -> None:
        super().__init__()
        self._controller = controller
        self._options = options = controller.calibration_options
        self.calibrate_button = create_button("")
        self.calibrate_button.setToolTip("The most accurate: several tasks, and then an accuracy check.")
        self.quick_button = create_button(f"&Quick, {make_quick_plan().duration_s:.0f} s")
        self.quick_button.setToolTip("One moving target.")
        self.check_button = create_button("Check &accuracy")
        self.drift_button = create_button("Correct &drift")
        self.drift_button.setToolTip("One target, for a calibration that has become offset.")
        self.profile_selector = ProfileSelector(controller)
        self.profiles_button = create_button("Profiles…")
        self.profile_dialog: ProfileDialog | None = None
        self.method_box = CompactComboBox("Calibrator")
        self.method_box.set_items(list(_METHOD_TITLES.values()), list(_METHOD_TITLES).index(options.method))
        self.task_boxes = [QCheckBox(task.title.replace("&", "&&")) for task in options.tasks]
        for index, task_box in enumerate(self.task_boxes):
            task_box.setChecked(options.is_task_enabled[index])
            task_box.setMinimumWidth(1)  # a long title is truncated
            task_box.toggled.connect(partial(self._set_task_enabled, index))
        method_row = create_even_row(create_label("Calibrator", "muted"), self.method_box)
        self.advanced = Disclosure("Advanced", *self.task_boxes, method_row)
        self._calibration_rows = QWidget()
        self._calibration_rows.setLayout(
            create_column(
                create_even_row(self.calibrate_button, self.quick_button),
                create_even_row(self.check_button, self.drift_button),
            )
        )
        profile_row = create_row(self.profile_selector, self.profiles_button)
        self.setLayout(create_column(self._calibration_rows, profile_row, self.advanced))
        self.calibrate_button.clicked.connect(lambda: controller.start_calibration(options.plan))
        self.quick_button.clicked.connect(lambda: controller.start_quick_calibration())
        self.check_button.clicked.connect(lambda: controller.start_calibration(make_validated_plan()))
        self.drift_button.clicked.connect(lambda: controller.start_drift_correction())
        self.profiles_button.clicked.connect(self._open_profile_dialog)
        self.method_box.currentIndexChanged.connect(lambda index: options.set_method(list(_METHOD_TITLES)[index]))
        controller.changed.connect(self._show_state)
        self._show_plan()

    def get_summary(self) -> str:
        controller = self._controller
        if profile := controller.tracking.profile:
            if controller.profiles.is_modified:
                return "Adjusted, not saved" if profile.name else "Not saved"
            return describe_profile_error(profile) or "Calibrated"
        if not controller.tracking.is_tracking:
            return "Needs a camera"
        if not controller.can_calibrate:
            return "Optional: choose a profile"
        return "Not yet: gaze is approximate"

    def _set_task_enabled(self, task_index: int, is_enabled: bool) -> None:
        self._options.set_task_enabled(task_index, is_enabled)
        self._show_plan()

    def _show_plan(self) -> None:
        plan = self._options.plan
        self._has_tasks = bool(plan.tasks)
        self.calibrate_button.setText(f"&Calibrate, {plan.duration_s:.0f} s" if plan.tasks else "&Calibrate")
        self._show_state()

    def _show_state(self) -> None:
        controller = self._controller
        can_calibrate = controller.can_calibrate
        is_video = controller.tracking.is_tracking and not can_calibrate
        self._calibration_rows.setVisible(not is_video)
        self.advanced.setVisible(not is_video)
        self.calibrate_button.setEnabled(can_calibrate and self._has_tasks)
        self.quick_button.setEnabled(can_calibrate)
        self.check_button.setEnabled(can_calibrate)
        self.drift_button.setEnabled(can_calibrate and controller.tracking.profile is not None)
        style = "primary" if controller.next_step is Step.CALIBRATE else ""
        set_style_property(self.calibrate_button, "objectName", style)

    def _open_profile_dialog(self) -> None:
        self.profile_dialog = self.profile_dialog or ProfileDialog(self.window(), self._controller.profiles)
        self._controller.profiles.refresh_entries()
        self.profile_dialog.show()
