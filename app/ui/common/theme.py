"""Colors, fonts and zoom. Gaze is blue and targets are orange, a color-blind-safe pair."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, StrEnum
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QPen
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

BODY_TEXT_PX = 14
ZOOM_LEVELS = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
_ASSETS_DIRECTORY = Path(str(files("foveate.assets")))
_PLANET_PATH = str(_ASSETS_DIRECTORY / "planet.svg")


class Scheme(StrEnum):
    DARK = "dark"
    LIGHT = "light"


class Color(Enum):
    """A color's role. The value is its dark and its light variant; resolve it with `get_color` when painting."""

    CANVAS = "#0b0e12", "#f6f8fb"  # behind images and maps
    WINDOW = "#12161c", "#e8ecf1"
    CARD = "#1b212a", "#ffffff"
    CONTROL = "#29323e", "#f0f3f7"
    LINE = "#3a4656", "#c3ccd8"
    TEXT = "#eef1f6", "#151b24"
    MUTED = "#aebacb", "#4a5668"
    DISABLED = "#687486", "#98a2b0"
    GAZE = "#56b4e9", "#0a66ad"
    TARGET = "#f0a13c", "#a85a00"
    GOOD = "#3fc9a0", "#087a58"
    ALERT = "#ff7ab0", "#c2185b"
    ON_ACCENT = "#0b0e12", "#ffffff"  # text on GAZE, TARGET or GOOD
    WARNING = "#3d2f18", "#ffefd2"
    ON_WARNING = "#ffdca8", "#5c3800"


type Paint = Color | QColor | str


@dataclass(frozen=True)
class Appearance:
    scheme: Scheme = Scheme.DARK
    zoom: float = 1.0


class _Notifier(QObject):
    changed = Signal()


appearance_notifier = _Notifier()  # for widgets that store colors or sizes
_appearance = Appearance()


def get_appearance() -> Appearance:
    return _appearance


def apply_theme(application: QApplication, appearance: Appearance | None = None) -> None:
    """Restyle every window. Without `appearance`, the current appearance is reapplied."""
    global _appearance
    _appearance = appearance or _appearance
    if not application.styleSheet():
        application.setStyle("Fusion")
        application.setWindowIcon(QIcon(_PLANET_PATH))
    font = application.font()
    font.setPixelSize(scale_px(BODY_TEXT_PX))
    application.setFont(font)
    application.setPalette(_build_palette())
    colors = {color.name: get_color(color).name() for color in Color}
    lengths = {f"px{length}": f"{scale_px(length)}px" for length in range(1, 33)}
    template = Template((files("foveate.ui.common") / "style.qss").read_text("utf-8"))
    application.setStyleSheet(template.substitute(colors | lengths, assets=_ASSETS_DIRECTORY.as_posix()))
    appearance_notifier.changed.emit()


def _build_palette() -> QPalette:
    palette = QPalette(get_color(Color.CONTROL), get_color(Color.WINDOW))
    role = QPalette.ColorRole
    for text_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(text_role, get_color(Color.TEXT))
        palette.setColor(QPalette.ColorGroup.Disabled, text_role, get_color(Color.DISABLED))
    palette.setColor(role.Base, get_color(Color.CONTROL))
    palette.setColor(role.Highlight, get_color(Color.GAZE))
    palette.setColor(role.Accent, get_color(Color.GAZE))
    palette.setColor(role.HighlightedText, get_color(Color.ON_ACCENT))
    palette.setColor(role.PlaceholderText, get_color(Color.MUTED))
    return palette


@contextmanager
def override_appearance(scheme: Scheme | None = None, zoom: float | None = None) -> Iterator[None]:
    """Paint with another scheme or zoom inside the block."""
    global _appearance
    previous_appearance = _appearance
    _appearance = replace(
        previous_appearance, scheme=scheme or previous_appearance.scheme, zoom=zoom or previous_appearance.zoom
    )
    try:
        yield
    finally:
        _appearance = previous_appearance


def get_color(paint: Paint, opacity: float = 1.0) -> QColor:
    color = QColor(paint.value[_appearance.scheme is Scheme.LIGHT] if isinstance(paint, Color) else paint)
    color.setAlphaF(color.alphaF() * opacity)
    return color


def scale_px(length_px: float) -> int:
    """A length at the current zoom."""
    return round(length_px * _appearance.zoom)


def set_shape_style(painter: QPainter, line: Paint | None = None, width: float = 1, fill: Paint | None = None) -> None:
    """Set the pen and the brush. An omitted `line` or `fill` is not drawn."""
    painter.setPen(QPen(get_color(line), width) if line else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(get_color(fill) if fill else Qt.BrushStyle.NoBrush)


def set_text_style(painter: QPainter, color: Paint, size_px: float = BODY_TEXT_PX, bold: bool = False) -> None:
    """`size_px` is multiplied by the zoom."""
    font = painter.font()
    font.setPixelSize(max(1, scale_px(size_px)))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    painter.setFont(font)
    set_shape_style(painter, color)


@cache
def get_planet_renderer() -> QSvgRenderer:
    return QSvgRenderer(_PLANET_PATH)
