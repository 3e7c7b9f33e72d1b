"""The main window's switches for the gaze pointer, learning from clicks, and the network outputs."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QVBoxLayout, QWidget

from ...application.stream_controller import DesktopOptions, OutputKind, StreamController
from ...capture.camera import Camera
from ...core.errors import FoveateError
from ...streaming.pointer.controller import DEFAULT_DWELL_S
from ...streaming.pointer.desktop import PAUSE_KEY
from ...streaming.pointer.output import DesktopOutput
from ..common.context import WindowContext
from ..common.widgets import create_button, create_label, create_row, format_sentence
from .stream_dialog import StreamDialog
from .stream_overlays import StreamOverlays, get_monitor_rectangle

DWELL_KEY = "pointer/dwell_s"
STATUS_INTERVAL_MS = 500
MAX_LISTED_CLIENT_COUNT = 3


class StreamPanel(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context = context
        self._has_activity = False
        self.streams = StreamController(context.tracking, get_monitor_rectangle(context.monitor))
        self.overlays = StreamOverlays(self.streams, lambda: context.monitor)
        self.dialog: StreamDialog | None = None

        self.pointer_switch = QCheckBox("Gaze pointer")
        self.pointer_switch.setToolTip(
            "The pointer jumps to your gaze; turn your head to refine it, and rest to click."
        )
        self.dwell_field = QDoubleSpinBox(decimals=1, singleStep=0.2, maximum=5, prefix="Click in ", suffix=" s")
        self.dwell_field.setSpecialValueText("Never click")
        self.dwell_field.setAccessibleName("Dwell time")
        self.dwell_field.setValue(context.settings.get(DWELL_KEY, DEFAULT_DWELL_S))
        self.learn_switch = QCheckBox("Learn from clicks")
        self.learn_switch.setToolTip("Each mouse click on this monitor improves the calibration. No click is stored.")
        self.outputs_button = create_button("Send gaze…")
        self.status_label = create_label(style="muted", wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(create_row(self.pointer_switch, self.dwell_field))
        layout.addLayout(create_row(self.learn_switch, self.outputs_button))
        layout.addWidget(self.status_label)

        for signal in (self.pointer_switch.clicked, self.learn_switch.clicked, self.dwell_field.valueChanged):
            signal.connect(self._apply_desktop_options)
        self.outputs_button.clicked.connect(self.open_dialog)
        self._status_timer = QTimer(self, interval=STATUS_INTERVAL_MS)
        self._status_timer.timeout.connect(self._update_status)
        self.streams.changed.connect(self._update_status)
        self.streams.output_failed.connect(self._show_failure)
        self.streams.host.calibration_failed.connect(self._show_failure)
        self.streams.host.calibration_changed.connect(self._update_activity)
        self._status_timer.timeout.connect(self._update_monitor)  # its position on the desktop can change
        context.tracking.state_changed.connect(self._update_monitor)
        context.tracking.started.connect(self._release_desktop)
        self._update_status()

    def open_dialog(self) -> None:
        self.dialog = self.dialog or StreamDialog(self, self.streams, self._context.settings)
        self._update_status()
        self.dialog.show()

    def shut_down(self) -> None:
        self.streams.close()

    def _apply_desktop_options(self) -> None:
        options = DesktopOptions(
            self.pointer_switch.isChecked(), self.learn_switch.isChecked(), self.dwell_field.value()
        )
        self._context.settings.set(DWELL_KEY, options.dwell_s)
        try:
            if options.moves_pointer or options.learns_clicks:
                self.streams.enable_desktop(options)
            else:
                self.streams.disable(OutputKind.DESKTOP)
        except FoveateError as error:
            self._show_failure(str(error))

    def _release_desktop(self) -> None:
        """Gaze from a newly selected video or the demo is not the user's, and must not click on their desktop."""
        if OutputKind.DESKTOP in self.streams.outputs and not isinstance(self._context.tracking.source, Camera):
            self.pointer_switch.setChecked(False)
            self.learn_switch.setChecked(False)
            self._apply_desktop_options()

    def _show_failure(self, message: str) -> None:
        if OutputKind.DESKTOP not in self.streams.outputs:
            self.pointer_switch.setChecked(False)
            self.learn_switch.setChecked(False)
        self._context.show_message(format_sentence(message))

    def _update_monitor(self) -> None:
        self.streams.host.monitor_px = get_monitor_rectangle(self._context.monitor)

    def _update_activity(self) -> None:
        is_calibrating = self.streams.host.timeline is not None
        if is_calibrating != self._has_activity:
            self._has_activity = is_calibrating
            if is_calibrating:
                self._context.begin_activity(lambda _: self.streams.host.cancel_calibration())
            else:
                self._context.end_activity()

    def _update_status(self) -> None:
        clients_text = self._describe_clients()
        lines = list(filter(None, (self._describe_desktop(), clients_text)))
        self.status_label.setText("\n".join(lines))
        self.status_label.setVisible(bool(lines))
        if self.dialog:
            self.dialog.clients_label.setText(clients_text or "Nothing is sent.")
        if self.streams.outputs:
            self._status_timer.start()
        else:
            self._status_timer.stop()

    def _describe_desktop(self) -> str:
        output = self.streams.outputs.get(OutputKind.DESKTOP)
        tracking = self._context.tracking
        sentences = []
        if isinstance(output, DesktopOutput) and self.pointer_switch.isChecked():
            sentences.append(f"Paused; {PAUSE_KEY} resumes." if output.is_paused else f"{PAUSE_KEY} pauses.")
        if self.learn_switch.isChecked() and tracking.is_tracking:
            sentences.append(f"Clicks learnt: {tracking.tracker.learned_sample_count}.")
        return " ".join(sentences)

    def _describe_clients(self) -> str:
        output_kinds = [kind for kind in self.streams.outputs if kind is not OutputKind.DESKTOP]
        clients = [f"{kind} ({name})" for kind, name in self.streams.list_clients()]
        if not clients:
            return f"{', '.join(output_kinds)}: on, no client." if output_kinds else ""
        hidden_count = len(clients) - MAX_LISTED_CLIENT_COUNT
        suffix = f" and {hidden_count} more" if hidden_count > 0 else ""
        return f"Connected: {', '.join(clients[:MAX_LISTED_CLIENT_COUNT])}{suffix}."
