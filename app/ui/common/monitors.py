"""The monitor that gaze is tracked on, and its physical size, which the user can correct."""

from dataclasses import dataclass
from itertools import zip_longest

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QScreen

from ...application.settings import Settings
from ...core.screen import SCREEN_SIDE_LIMITS_MM, Screen
from .stage import get_monitor_size_px

FALLBACK_PIXEL_MM = 25.4 / 96  # projectors and virtual screens report no physical size
_WINDOWS_PANEL_NAME = r"\\.\DISPLAY1"  # the default name of an unnamed laptop panel, unless it is cloned


@dataclass(frozen=True)
class Monitor:
    qt_screen: QScreen
    identifier: str  # profiles and settings are bound to it
    title: str
    screen: Screen


def list_monitor_identifiers(model: str, serial_number: str, name: str) -> list[str]:
    """Return one identifier per physical monitor. Windows joins the fields of cloned monitors with "|".

    With a serial number, an identifier is the same on any port.
    """
    fields = zip_longest(model.split("|"), serial_number.split("|"), name.split("|"), fillvalue="")
    default_name = _WINDOWS_PANEL_NAME if "|" in name else ""
    return [f"{model} {serial or name or default_name}".strip() or "monitor" for model, serial, name in fields]


class MonitorSelection(QObject):
    changed = Signal()  # the identifier or the size of `current`
    list_changed = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._enumerate_monitors()
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        for signal in (application.primaryScreenChanged, application.screenAdded, application.screenRemoved):
            signal.connect(self._update_monitors)

    def select_monitor(self, index: int) -> None:
        self._settings.set("monitor", self.monitors[index].identifier)
        self._update_monitors()

    def set_size(self, width_mm: int, height_mm: int) -> None:
        self._settings.set(f"{self.current.identifier}/width_mm", width_mm)
        self._settings.set(f"{self.current.identifier}/height_mm", height_mm)
        self._update_monitors()

    def remember_reported_sizes(self) -> None:
        """A monitor that is later cloned to a projector may report the projector's size."""
        for monitor in self.monitors:
            if "|" not in monitor.qt_screen.name():
                self._settings.set(f"{monitor.identifier}/reported_mm", _get_reported_size_mm(monitor.qt_screen))

    def _enumerate_monitors(self) -> None:
        self.monitors: list[Monitor] = []
        base_identifiers = []
        for monitor_number, qt_screen in enumerate(QGuiApplication.screens(), 1):
            base_identifiers.append(identifier := self._choose_identifier(qt_screen))
            if (duplicate_count := base_identifiers.count(identifier)) > 1:
                identifier = f"{identifier} ({duplicate_count})"
            title = "{}, {}\u00d7{}".format(
                qt_screen.model() or f"Monitor {monitor_number}", *get_monitor_size_px(qt_screen)
            )
            self.monitors.append(Monitor(qt_screen, identifier, title, self._get_screen(qt_screen, identifier)))
            qt_screen.geometryChanged.connect(self._update_monitors, Qt.ConnectionType.UniqueConnection)
        stored_identifier = self._settings.get("monitor", "")
        self.current = next(
            (monitor for monitor in self.monitors if monitor.identifier == stored_identifier), self.monitors[0]
        )

    def _choose_identifier(self, qt_screen: QScreen) -> str:
        """Among cloned monitors: the selected one, or else one previously connected uncloned, or else the first."""
        identifiers = list_monitor_identifiers(qt_screen.model(), qt_screen.serialNumber(), qt_screen.name())
        selected_identifier = self._settings.get("monitor", "")
        return max(
            identifiers,
            key=lambda candidate: (
                candidate == selected_identifier,
                bool(self._settings.get(f"{candidate}/reported_mm", [])),
            ),
        )

    def _get_screen(self, qt_screen: QScreen, identifier: str) -> Screen:
        candidates: list[list[int]] = [
            [self._settings.get(f"{identifier}/{side}_mm", 0) for side in ("width", "height")],
            self._settings.get(f"{identifier}/reported_mm", []) if "|" in qt_screen.name() else [],
            _get_reported_size_mm(qt_screen),
        ]
        width_mm, height_mm = next(filter(_is_plausible_size, candidates))
        return Screen(width_mm, height_mm)

    def _update_monitors(self) -> None:
        previous_monitor = self.current
        if QGuiApplication.screens():
            self._enumerate_monitors()
            self.list_changed.emit()
        if (previous_monitor.identifier, previous_monitor.screen) != (self.current.identifier, self.current.screen):
            self.changed.emit()


def _is_plausible_size(size_mm: list[int]) -> bool:
    minimum_mm, maximum_mm = SCREEN_SIDE_LIMITS_MM
    return len(size_mm) == 2 and all(isinstance(side, int) and minimum_mm <= side <= maximum_mm for side in size_mm)


def _get_reported_size_mm(qt_screen: QScreen) -> list[int]:
    minimum_mm, maximum_mm = SCREEN_SIDE_LIMITS_MM
    size_mm = qt_screen.physicalSize()
    if min(size_mm.width(), size_mm.height()) < minimum_mm:
        size_mm = qt_screen.size().toSizeF() * FALLBACK_PIXEL_MM
    return [round(min(max(side, minimum_mm), maximum_mm)) for side in (size_mm.width(), size_mm.height())]
