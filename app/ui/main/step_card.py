"""A collapsible card for one workflow step, and the column that contains the cards."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QScrollArea, QVBoxLayout, QWidget

from ...application.app_controller import Step
from ..common.canvas import CENTERED, make_square
from ..common.theme import Color, scale_px, set_shape_style, set_text_style
from ..common.widgets import set_style_property

COLUMN_WIDTH_PX = 320
_CHECK_MARK = ((-5, 0), (-1.5, 4), (5, -4))
_CHEVRON = ((-4, -2), (0, 2), (4, -2))


class StepHeader(QAbstractButton):
    """Shows the step's number, title and summary. It is checked while the card is expanded."""

    def __init__(self, number: int, title: str) -> None:
        super().__init__()
        self.setText(title)
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._number = number
        self.is_next = False
        self.is_done = False

    def sizeHint(self) -> QSize:
        return QSize(scale_px(200), scale_px(42))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_number(painter, make_square(QPointF(scale_px(15), area.center().y()), scale_px(28)))
            text_rect = area.adjusted(scale_px(40), 0, -scale_px(18), 0)
            set_text_style(painter, Color.TEXT, 17, bold=True)
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignTop, self.text())
            set_text_style(painter, Color.MUTED)
            elide_mode = Qt.TextElideMode.ElideRight
            summary = painter.fontMetrics().elidedText(self.accessibleDescription(), elide_mode, int(text_rect.width()))
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignBottom, summary)
            set_shape_style(painter, Color.GAZE if self.hasFocus() else Color.MUTED, 2)
            center = QPointF(area.right() - scale_px(8), scale_px(11))
            _draw_polyline(painter, center, _CHEVRON, -1 if self.isChecked() else 1)

    def _draw_number(self, painter: QPainter, rect: QRectF) -> None:
        fill = Color.GAZE if self.is_next else Color.GOOD if self.is_done else None
        set_shape_style(painter, fill or Color.LINE, 2, fill)
        painter.drawEllipse(rect)
        if self.is_done:
            set_shape_style(painter, Color.ON_ACCENT, scale_px(2.4))
            _draw_polyline(painter, rect.center(), _CHECK_MARK)
        else:
            set_text_style(painter, Color.ON_ACCENT if fill else Color.MUTED, 15, bold=True)
            painter.drawText(rect, CENTERED, str(self._number))


def _draw_polyline(
    painter: QPainter, center: QPointF, offsets_px: tuple[tuple[float, float], ...], y_sign: int = 1
) -> None:
    painter.drawPolyline(QPolygonF([center + QPointF(scale_px(x), y_sign * scale_px(y)) for x, y in offsets_px]))


class StepCard(QFrame):
    def __init__(self, number: int, title: str, body: QWidget) -> None:
        super().__init__()
        self.setObjectName("card")
        self.header = StepHeader(number, title)
        self.body = body
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 8, 10, 10)
        layout.setSpacing(10)
        layout.addWidget(self.header)
        layout.addWidget(body)
        body.hide()
        self.header.toggled.connect(body.setVisible)

    def show_status(self, summary: str, is_next: bool, is_done: bool) -> None:
        self.header.setAccessibleDescription(summary)
        self.header.is_next = is_next
        self.header.is_done = is_done
        self.header.update()
        set_style_property(self, "current", is_next)


class StepColumn(QScrollArea):
    """Expands the next step, and as many others as fit, until the user expands or collapses a card."""

    def __init__(self, cards: dict[Step, StepCard]) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.cards = cards
        self._next_step = Step.SET_UP
        self._is_automatic = True
        content = QWidget()
        self._layout = QVBoxLayout(content)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(8)
        for card in cards.values():
            self._layout.addWidget(card)
            card.header.clicked.connect(self._stop_automatic_expansion)
        self._layout.addStretch()
        self.setWidget(content)

    def set_next_step(self, step: Step) -> None:
        if step is not self._next_step:
            self._next_step = step
            self._is_automatic = True
        self.expand_cards()

    def expand_cards(self) -> None:
        if not self._is_automatic:
            return
        body_width = self.width() - 24
        collapsed_height = sum(card.header.sizeHint().height() + 30 for card in self.cards.values()) - 8
        free_height = self.height() - collapsed_height
        for step in sorted((Step.CALIBRATE, Step.USE, Step.SET_UP), key=lambda step: step is not self._next_step):
            card = self.cards[step]
            body_height = 10 + max(card.body.minimumSizeHint().height(), card.body.heightForWidth(body_width))
            is_expanded = step is self._next_step or body_height <= free_height
            card.header.setChecked(is_expanded)
            free_height -= body_height if is_expanded else 0

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.expand_cards()

    def _stop_automatic_expansion(self) -> None:
        self._is_automatic = False
