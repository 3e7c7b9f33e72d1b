"""Step 3: viewing gaze, sending it to other programs, and studies."""

from PySide6.QtWidgets import QCheckBox, QWidget

from ...application.app_controller import AppController, Step
from ..common.context import WindowContext
from ..common.widgets import create_button, create_column, create_label, set_style_property
from ..live.bubble import can_position_windows
from ..live.stream_panel import StreamPanel
from ..study.panel import StudyPanel


class UseStep(QWidget):
    def __init__(self, controller: AppController, context: WindowContext) -> None:
        super().__init__()
        self._controller = controller
        self.full_screen_button = create_button("Show gaze &full screen")
        self.bubble_box = QCheckBox("Gaze &bubble on the desktop")
        self.bubble_box.setEnabled(can_position_windows())
        self.bubble_box.setChecked(can_position_windows() and controller.settings.get("bubble", False))
        self.bubble_box.setToolTip("" if can_position_windows() else "Wayland needs XWayland for this.")
        self.stream_panel = StreamPanel(context)
        self.study_panel = StudyPanel(context)
        self.setLayout(
            create_column(
                self.full_screen_button,
                self.bubble_box,
                self.stream_panel,
                create_label("Studies", "heading"),
                self.study_panel,
            )
        )
        self.bubble_box.toggled.connect(lambda is_checked: controller.settings.set("bubble", is_checked))
        controller.changed.connect(self._show_state)
        self._show_state()

    def get_summary(self) -> str:
        return "View, stream or record gaze"

    def shut_down(self) -> None:
        self.stream_panel.shut_down()
        self.study_panel.shut_down()

    def _show_state(self) -> None:
        self.full_screen_button.setEnabled(self._controller.tracking.is_tracking)
        style = "primary" if self._controller.next_step is Step.USE else ""
        set_style_property(self.full_screen_button, "objectName", style)
