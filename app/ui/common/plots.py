"""pyqtgraph plots that follow the theme."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFont

from .theme import Color, Paint, appearance_notifier, get_color, scale_px


class _StyleBinding(QObject):
    def __init__(self, owner: QObject, apply_style: Callable[[], object]) -> None:
        super().__init__(owner)
        self._apply_style = apply_style
        appearance_notifier.changed.connect(self._restyle)

    def _restyle(self) -> None:
        self._apply_style()


def bind_style(owner: QObject, apply_style: Callable[[], object]) -> None:
    """Call `apply_style` now, and after each change of scheme or zoom while `owner` exists."""
    apply_style()
    _StyleBinding(owner, apply_style)


def style_plot(plot_item: Any) -> None:
    """Theme the axes of a PlotItem, and disable its menu, buttons and dragging."""
    plot_item.setMenuEnabled(False)
    plot_item.setMouseEnabled(False, False)
    plot_item.hideButtons()

    def style_axes() -> None:
        font = QFont()
        font.setPixelSize(scale_px(12))
        for axis in map(plot_item.getAxis, ("left", "bottom")):
            axis.setPen(get_color(Color.LINE))
            axis.setTextPen(get_color(Color.MUTED))
            axis.setTickFont(font)

    bind_style(plot_item, style_axes)


def style_plot_background(view: Any) -> None:
    """Give a PlotWidget or GraphicsLayoutWidget the color of a card."""
    bind_style(view, lambda: view.setBackground(get_color(Color.CARD)))


def create_gaze_plot() -> Any:
    """A PlotWidget for normalized screen coordinates against time."""
    widget = pg.PlotWidget(enableMenu=False)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    style_plot_background(widget)
    style_plot(widget.getPlotItem())
    widget.invertY()
    widget.getAxis("left").setTicks([[(0, "left, top"), (0.5, "middle"), (1, "right, bottom")]])
    return widget


def add_curve(plot: Any, color: Paint, width: int = 1) -> Any:
    """Add a line that breaks at NaN."""
    curve = plot.plot(connect="finite")
    bind_style(curve, lambda: curve.setPen(pg.mkPen(get_color(color), width=width)))
    return curve
