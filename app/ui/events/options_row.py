"""Controls for the options of a replay."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from ...application.event_replay import EventReplay
from ...core.errors import FoveateError
from ...core.sizes import parse_size_px
from ...events.file_options import TimeUnit
from ..common.widgets import create_label, create_row

_TIME_UNITS = (None, *TimeUnit)


class OptionsRow(QWidget):
    failed = Signal(str)

    def __init__(self, replay: EventReplay) -> None:
        super().__init__()
        self._replay = replay
        self.sensor_edit = QLineEdit(maxLength=11)
        self.sensor_edit.setAccessibleName("Sensor size")
        self.sensor_edit.setToolTip("The sensor size, such as 346x260, if the file's is missing or wrong.")
        self.time_unit_box = QComboBox()
        self.time_unit_box.addItems([unit or "Unit" for unit in _TIME_UNITS])
        self.time_unit_box.setAccessibleName("Time unit")
        self.time_unit_box.setToolTip("The unit of times in a text file that declares none.")
        self.causal_box = QCheckBox("Causal")
        self.causal_box.setToolTip("Use no event from after the displayed time, as with a live camera.")
        self.setLayout(
            create_row(create_label("Sensor", "muted"), self.sensor_edit, self.time_unit_box, None, self.causal_box)
        )
        self.sensor_edit.editingFinished.connect(self._apply_sensor_size)
        self.time_unit_box.activated.connect(
            lambda index: replay.set_options(replace(replay.options, time_unit=_TIME_UNITS[index]))
        )
        self.causal_box.toggled.connect(
            lambda is_causal: replay.set_options(replace(replay.options, is_causal=is_causal))
        )

    def show_options(self) -> None:
        options = self._replay.options
        self.sensor_edit.setText("{}x{}".format(*options.sensor_px) if options.sensor_px else "")
        self.time_unit_box.setCurrentIndex(_TIME_UNITS.index(options.time_unit))

    def show_recording(self) -> None:
        """Show the detected sensor size, and offer a time unit unless the file has a binary format."""
        recording = self._replay.tracking.recording if self._replay.tracking else None
        self.sensor_edit.setPlaceholderText("{}x{}".format(*recording.sensor_px) if recording else "WxH")
        self.time_unit_box.setVisible(recording is None or recording.format == "text")

    def _apply_sensor_size(self) -> None:
        text = self.sensor_edit.text().strip()
        try:
            self._replay.set_options(replace(self._replay.options, sensor_px=parse_size_px(text) if text else None))
        except FoveateError as error:
            self.failed.emit(str(error))
        self.show_options()
