"""The switches for the network outputs, and the list of their clients."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QDialog, QLineEdit, QVBoxLayout, QWidget

from ...application.settings import Settings
from ...application.stream_controller import OutputKind, StreamController
from ...core.errors import FoveateError
from ...streaming.ports import LOOPBACK_ADDRESS, OPEN_GAZE_PORT, OPTIKEY_PORT, WEBSOCKET_PORT
from ..common.theme import scale_px
from ..common.widgets import MessageBanner, create_button, create_label, create_row, format_sentence

ORIGINS_KEY = "stream/allowed_origins"
_INDENT_PX = 26
_DESCRIPTIONS = {
    OutputKind.OPEN_GAZE: f"PsychoPy, PyGaze, OpenSesame: choose a Gazepoint at {LOOPBACK_ADDRESS}:{OPEN_GAZE_PORT}.",
    OutputKind.WEBSOCKET: f"jsPsych and other web pages: load http://{LOOPBACK_ADDRESS}:{WEBSOCKET_PORT}/webgazer.js. "
    "Only these sites may connect:",
    OutputKind.OPTIKEY: f"The on-screen keyboard: choose the GazeTracker source on UDP port {OPTIKEY_PORT}.",
    OutputKind.LSL: "Lab Streaming Layer. Anyone on the local network can read it.",
}


class StreamDialog(QDialog):
    """Every output is disabled at start-up. Only the allowed origins are persisted."""

    def __init__(self, parent: QWidget, streams: StreamController, settings: Settings) -> None:
        super().__init__(parent)
        self.setWindowTitle("Send gaze to other programs")
        self._streams = streams
        self._settings = settings
        self.switches = {kind: QCheckBox(kind.value) for kind in _DESCRIPTIONS}
        self.origins_field = QLineEdit(
            settings.get(ORIGINS_KEY, ""), placeholderText="For example: http://localhost:8000"
        )
        self.origins_field.setAccessibleName("Allowed sites")
        self.origins_field.editingFinished.connect(self._apply_origins)
        self.banner = MessageBanner()
        self.clients_label = create_label(wrap=True)
        close_button = create_button("Close", primary=True)
        close_button.clicked.connect(self.accept)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(20, 18, 20, 16)
        for kind, switch in self.switches.items():
            switch.clicked.connect(lambda is_checked, kind=kind: self._switch_output(kind, is_checked))
            layout.addWidget(switch)
            details_layout = QVBoxLayout()
            details_layout.setContentsMargins(scale_px(_INDENT_PX), 0, 0, 8)
            details_layout.addWidget(create_label(_DESCRIPTIONS[kind], "muted", wrap=True))
            if kind is OutputKind.WEBSOCKET:
                details_layout.addWidget(self.origins_field)
            layout.addLayout(details_layout)
        layout.addWidget(self.banner)
        layout.addStretch()
        layout.addLayout(create_row(self.clients_label, close_button))
        self.setMinimumWidth(scale_px(660))
        streams.changed.connect(self._update_switches)
        self._update_switches()

    def _switch_output(self, kind: OutputKind, is_enabled: bool) -> None:
        streams = self._streams
        source = streams.tracking.source
        enable_functions: dict[OutputKind, Callable[[], None]] = {
            OutputKind.OPEN_GAZE: lambda: streams.enable_open_gaze(OPEN_GAZE_PORT),
            OutputKind.WEBSOCKET: lambda: streams.enable_websocket(self._list_origins(), WEBSOCKET_PORT),
            OutputKind.OPTIKEY: lambda: streams.enable_optikey(OPTIKEY_PORT),
            OutputKind.LSL: lambda: streams.enable_lsl(source.camera if source else ""),
        }
        self.banner.show_message("")
        try:
            if is_enabled:
                enable_functions[kind]()
            else:
                streams.disable(kind)
        except FoveateError as error:
            self.banner.show_message(format_sentence(str(error)))
        self._update_switches()

    def _list_origins(self) -> list[str]:
        return self.origins_field.text().replace(",", " ").split()

    def _apply_origins(self) -> None:
        """Restarting the server disconnects the clients of a removed origin."""
        if self.origins_field.text() != self._settings.get(ORIGINS_KEY, ""):
            self._settings.set(ORIGINS_KEY, self.origins_field.text())
            if OutputKind.WEBSOCKET in self._streams.outputs:
                self._switch_output(OutputKind.WEBSOCKET, True)

    def _update_switches(self) -> None:
        for kind, switch in self.switches.items():
            switch.setChecked(kind in self._streams.outputs)
