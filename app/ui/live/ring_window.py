"""A ring-shaped window above all others, transparent to input."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegion

from ..common.canvas import Canvas


class RingWindow(Canvas):
    """The window is masked to the ring, so that it needs no compositor and moves without repainting."""

    def __init__(self, diameter_px: int, thickness_px: int) -> None:
        super().__init__()
        window_type = Qt.WindowType
        self.setWindowFlags(
            window_type.ToolTip
            | window_type.FramelessWindowHint
            | window_type.WindowStaysOnTopHint
            | window_type.WindowTransparentForInput
        )
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setFixedSize(diameter_px, diameter_px)
        inner_rect = self.rect().adjusted(thickness_px, thickness_px, -thickness_px, -thickness_px)
        self.setMask(QRegion(self.rect(), QRegion.RegionType.Ellipse) - QRegion(inner_rect, QRegion.RegionType.Ellipse))
