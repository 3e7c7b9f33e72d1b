"""Step 1: the source and the monitor."""

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from ...application.app_controller import AppController
from ...application.source_controller import SourceStatus
from ...core.screen import SCREEN_SIDE_LIMITS_MM
from ..common.monitors import MonitorSelection
from ..common.widgets import Disclosure, create_button, create_column, create_label, create_row
from .selectors import MonitorSelector, SourceSelector, describe_source


class SetupStep(QWidget):
    def __init__(self, controller: AppController, monitors: MonitorSelection) -> None:
        super().__init__()
        self._sources = controller.sources
        self._monitors = monitors
        self.source_selector = SourceSelector(controller.sources)
        self.monitor_selector = MonitorSelector(monitors)
        self.guide_button = create_button("&Guide…")
        self.mirror_box = QCheckBox("The source is mirrored")
        self.mirror_box.setToolTip("Check this if the camera driver or the video flips the image left to right.")
        minimum_mm, maximum_mm = map(int, SCREEN_SIDE_LIMITS_MM)
        self.width_box = QSpinBox(minimum=minimum_mm, maximum=maximum_mm, suffix=" mm")
        self.height_box = QSpinBox(minimum=minimum_mm, maximum=maximum_mm, suffix=" mm")
        for spin_box, side in ((self.width_box, "width"), (self.height_box, "height")):
            spin_box.setAccessibleName(f"Screen {side}")
            spin_box.setToolTip(f"The {side} of the display area. The guide measures it against a bank card.")
            spin_box.editingFinished.connect(self._store_size)
        size_row = create_row(self.width_box, create_label("\u00d7"), self.height_box)
        size_row.setStretch(2, 1)
        self.advanced = Disclosure("Advanced", self.mirror_box, create_label("Screen size", "muted"), size_row)
        self.setLayout(
            create_column(self.source_selector, create_row(self.monitor_selector, self.guide_button), self.advanced)
        )
        self.mirror_box.clicked.connect(self._sources.set_mirrored)
        controller.sources.changed.connect(self._show_state)
        monitors.list_changed.connect(self._show_state)
        self._show_state()

    def get_summary(self) -> str:
        match self._sources.status:
            case SourceStatus.TRACKING if self._sources.source:
                return describe_source(self._sources.source)
            case SourceStatus.NO_CAMERA:
                return "No camera"
            case SourceStatus.STOPPED:
                return "Tracking has stopped"
        return "Starting…"

    def _show_state(self) -> None:
        self.mirror_box.setEnabled(self._sources.is_mirrored is not None)
        self.mirror_box.setChecked(bool(self._sources.is_mirrored))
        screen = self._monitors.current.screen
        for spin_box, length_mm in ((self.width_box, screen.width_mm), (self.height_box, screen.height_mm)):
            if not spin_box.hasFocus():
                spin_box.setValue(round(length_mm))

    def _store_size(self) -> None:
        screen = self._monitors.current.screen
        size_mm = self.width_box.value(), self.height_box.value()
        if size_mm != (screen.width_mm, screen.height_mm):
            self._monitors.set_size(*size_mm)
