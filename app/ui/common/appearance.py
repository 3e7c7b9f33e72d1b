"""The stored color scheme and zoom, and the actions that change them."""

from dataclasses import replace

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QApplication

from ...application.settings import Settings
from .theme import ZOOM_LEVELS, Appearance, Scheme, apply_theme, get_appearance


def load_appearance(settings: Settings) -> Appearance:
    """Without a stored scheme, the desktop's color scheme is used."""
    scheme = settings.get("appearance/scheme", "")
    zoom = settings.get("appearance/zoom", 1.0)
    is_desktop_light = QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Light
    default_scheme = Scheme.LIGHT if is_desktop_light else Scheme.DARK
    return Appearance(Scheme(scheme) if scheme in Scheme else default_scheme, zoom if zoom in ZOOM_LEVELS else 1.0)


class AppearanceActions(QObject):
    """Their shortcuts work in every window of the application."""

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self.scheme_actions: dict[Scheme, QAction] = {}
        group = QActionGroup(self)
        for scheme in Scheme:
            self.scheme_actions[scheme] = action = group.addAction(f"{scheme.capitalize()} theme")
            action.setCheckable(True)
            action.setChecked(scheme is get_appearance().scheme)
            action.triggered.connect(lambda _=False, scheme=scheme: self.set_scheme(scheme))
        self.zoom_actions = [QAction(title, self) for title in ("Zoom in", "Zoom out", "Actual size")]
        shortcuts = (("Ctrl++", "Ctrl+="), ("Ctrl+-",), ("Ctrl+0",))
        for action, keys, direction in zip(self.zoom_actions, shortcuts, (1, -1, 0), strict=True):
            action.setShortcuts([QKeySequence(key) for key in keys])
            action.setShortcutContext(Qt.ShortcutContext.ApplicationShortcut)
            action.triggered.connect(lambda _=False, direction=direction: self.step_zoom(direction))

    def set_scheme(self, scheme: Scheme) -> None:
        self._settings.set("appearance/scheme", scheme.value)
        self.scheme_actions[scheme].setChecked(True)
        _apply_appearance(replace(get_appearance(), scheme=scheme))

    def step_zoom(self, direction: int) -> None:
        """`direction` is 1 or -1 for the next level, or 0 for no zoom."""
        index = min(max(ZOOM_LEVELS.index(get_appearance().zoom) + direction, 0), len(ZOOM_LEVELS) - 1)
        zoom = ZOOM_LEVELS[index] if direction else 1.0
        self._settings.set("appearance/zoom", zoom)
        _apply_appearance(replace(get_appearance(), zoom=zoom))


def _apply_appearance(appearance: Appearance) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    apply_theme(application, appearance)
