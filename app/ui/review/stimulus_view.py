"""A figure on which areas of interest are drawn, selected, moved and resized with the mouse."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPolygonF

from ...analysis.areas import mask_inside
from ...application.review_areas import AreaEditor
from ...core.errors import FoveateError
from ...export.figure import AREA_COLOR, DEFAULT_BACKGROUND, Figure, get_label_anchor
from ...session.areas import AreaOfInterest, AreaShape, Point
from ..common.canvas import draw_badge, make_square, map_point
from ..common.theme import get_color, scale_px, set_shape_style
from .figure_view import FigureView

MIN_DRAG_PX = 4  # a shorter drag is a click
MIN_SIDE_PX = 8
HANDLE_RADIUS_PX = 8
MIN_LABELED_HEIGHT_PX = 70  # a shorter area's label is drawn above it
LABEL_OFFSET_PX = 27
SNAP_DISTANCE_PX = 5
SNAP_POSITIONS = (0.0, 0.5, 1.0)  # the stimulus's edges and centre
_KEY_DIRECTIONS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


@dataclass(frozen=True)
class _Drag:
    start_px: QPointF
    area: AreaOfInterest | None  # None while a new area is drawn
    compute_points: Callable[[QPointF], Sequence[Point]]


class StimulusView(FigureView):
    failed = Signal(str)

    def __init__(self, figure: Figure, editor: AreaEditor) -> None:
        super().__init__(figure)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._editor = editor
        self._drag: _Drag | None = None
        self._cursor_px = QPointF()
        self._vertices: list[Point] = []  # of the polygon that is being drawn
        editor.changed.connect(self._cancel_gesture)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        painter.setClipRect(area)
        drag = self._drag if self._is_dragging() else None
        for area_of_interest in self._editor.areas:
            points = (
                drag.compute_points(self._cursor_px)
                if drag and drag.area == area_of_interest
                else area_of_interest.points
            )
            self._draw_area(painter, replace(area_of_interest, points=tuple(points)))
        if drag and drag.area is None:
            self._draw_area(
                painter, AreaOfInterest("", "", self._editor.shape, tuple(drag.compute_points(self._cursor_px)))
            )
        if self._vertices:
            set_shape_style(painter, AREA_COLOR, 2)
            painter.drawPolyline(QPolygonF([*map(self._to_widget, self._vertices), self._cursor_px]))
            self._draw_handles(painter, self._vertices)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._cursor_px = position = event.position()
        self._drag = None if self._vertices else self._begin_edit(position)
        if self._drag is None and self._editor.shape is AreaShape.POLYGON:
            self._add_vertex(position)
        elif self._drag is None:
            anchor = self._snap_point(position)
            self._drag = _Drag(position, None, lambda cursor: (anchor, self._snap_point(cursor)))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._cursor_px = event.position()
        if self._drag or self._vertices:
            self.update()
        elif self._find_handle(self._cursor_px) is not None:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            is_movable = self._editor.selected_area in self._find_areas(self._cursor_px)
            self.setCursor(Qt.CursorShape.SizeAllCursor if is_movable else Qt.CursorShape.CrossCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._cursor_px = event.position()
        drag, is_dragging = self._drag, self._is_dragging()
        self._drag = None
        if drag and is_dragging:
            self._save_points(drag.area, drag.compute_points(self._cursor_px))
        elif drag:
            self._editor.select_area(next((area.name for area in self._find_areas(self._cursor_px)), None))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if len(self._vertices) >= 3:
            self._close_polygon()
        elif not self._vertices:
            self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, area = Qt.Key(event.key()), self._editor.selected_area
        if key == Qt.Key.Key_Escape:
            self._editor.select_area(None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and len(self._vertices) >= 3:
            self._close_polygon()
        elif area and key in _KEY_DIRECTIONS:
            self._save_points(area, self._translate_points(area, QPointF(*_KEY_DIRECTIONS[key])))
        else:
            super().keyPressEvent(event)

    def _cancel_gesture(self) -> None:
        self._drag = None
        self._vertices = []
        self.update()

    def _is_dragging(self) -> bool:
        return self._drag is not None and QLineF(self._drag.start_px, self._cursor_px).length() >= MIN_DRAG_PX

    def _begin_edit(self, position: QPointF) -> _Drag | None:
        """Resize the selected area by a handle, or move it by its interior."""
        if not (area := self._editor.selected_area):
            return None
        handles, index = _get_handles(area), self._find_handle(position)
        if index is not None and area.shape is AreaShape.POLYGON:
            return _Drag(
                position, area, lambda cursor: (*handles[:index], self._snap_point(cursor), *handles[index + 1 :])
            )
        if index is not None:
            return _Drag(position, area, lambda cursor: (handles[index - 2], self._snap_point(cursor)))
        if area in self._find_areas(position):
            return _Drag(position, area, lambda cursor: self._translate_points(area, cursor - position))
        return None

    def _add_vertex(self, position: QPointF) -> None:
        if (
            len(self._vertices) >= 3
            and QLineF(position, self._to_widget(self._vertices[0])).length() < HANDLE_RADIUS_PX
        ):
            self._close_polygon()
        else:
            self._vertices.append(self._snap_point(position))
            self.update()

    def _close_polygon(self) -> None:
        self._save_points(None, self._vertices)

    def _save_points(self, area: AreaOfInterest | None, points: Sequence[Point]) -> None:
        """A new or resized area that is too small to see is discarded."""
        bounds = QPolygonF(list(map(self._to_widget, points))).boundingRect()
        is_moved = area is not None and np.allclose(np.ptp(points, axis=0), area.bounds[2:])
        try:
            if is_moved or min(bounds.width(), bounds.height()) >= MIN_SIDE_PX:
                self._editor.reshape_area(area, points) if area else self._editor.add_area(points)
        except FoveateError as error:
            self.failed.emit(str(error))
        self._cancel_gesture()

    def _translate_points(self, area: AreaOfInterest, shift_px: QPointF) -> list[Point]:
        """The area's bounding box is not moved past the screen's edges."""
        screen = self.get_screen_outline()
        bounds = QPolygonF(list(map(self._to_widget, area.points))).boundingRect()
        x_px = np.clip(shift_px.x(), min(0, screen.left() - bounds.left()), max(0, screen.right() - bounds.right()))
        y_px = np.clip(shift_px.y(), min(0, screen.top() - bounds.top()), max(0, screen.bottom() - bounds.bottom()))
        return [self._to_stimulus(self._to_widget(point) + QPointF(x_px, y_px)) for point in area.points]

    def _snap_point(self, position: QPointF) -> Point:
        """The stimulus coordinates of a position, clamped to the screen and snapped to `SNAP_POSITIONS`."""
        screen, stimulus = self.get_screen_outline(), self.get_stimulus_outline()
        x, y = np.clip(
            self._to_stimulus(position), self._to_stimulus(screen.topLeft()), self._to_stimulus(screen.bottomRight())
        )
        return _snap_value(float(x), stimulus.width()), _snap_value(float(y), stimulus.height())

    def _to_stimulus(self, position: QPointF) -> Point:
        outline = self.get_stimulus_outline()
        offset = position - outline.topLeft()
        return round(offset.x() / outline.width(), 6), round(offset.y() / outline.height(), 6)

    def _to_widget(self, point: Point) -> QPointF:
        return map_point(self.get_stimulus_outline(), *point)

    def _find_areas(self, position: QPointF) -> list[AreaOfInterest]:
        """The areas at a position, the smallest first."""
        point = np.array([self._to_stimulus(position)])
        areas = (area for area in self._editor.areas if mask_inside(area, point)[0])
        return sorted(areas, key=lambda area: area.bounds[2] * area.bounds[3])

    def _find_handle(self, position: QPointF) -> int | None:
        handles = _get_handles(area) if (area := self._editor.selected_area) else ()
        distances_px = [QLineF(position, self._to_widget(handle)).length() for handle in handles]
        return int(np.argmin(distances_px)) if min(distances_px, default=np.inf) < HANDLE_RADIUS_PX else None

    def _draw_area(self, painter: QPainter, area: AreaOfInterest) -> None:
        is_selected = area.name == self._editor.selected_name
        polygon = QPolygonF(list(map(self._to_widget, _get_handles(area))))
        bounds = polygon.boundingRect()
        fill = get_color(AREA_COLOR, 0.12) if is_selected else None
        for color, width, brush in ((get_color(DEFAULT_BACKGROUND, 0.6), 4, fill), (get_color(AREA_COLOR), 2, None)):
            set_shape_style(painter, color, width, brush)
            painter.drawEllipse(bounds) if area.shape is AreaShape.ELLIPSE else painter.drawPolygon(polygon)
        label_position = self._to_widget(get_label_anchor(area))
        if bounds.height() < MIN_LABELED_HEIGHT_PX:
            label_position.setY(max(0, label_position.y() - scale_px(LABEL_OFFSET_PX)))
        draw_badge(painter, QRectF(label_position, bounds.size()), area.name)
        if is_selected:
            self._draw_handles(painter, _get_handles(area))

    def _draw_handles(self, painter: QPainter, points: Sequence[Point]) -> None:
        set_shape_style(painter, DEFAULT_BACKGROUND, 1, "white")
        for point in points:
            painter.drawRect(make_square(self._to_widget(point), HANDLE_RADIUS_PX))


def _get_handles(area: AreaOfInterest) -> Sequence[Point]:
    """A polygon's vertices, or the corners of the bounding box in order around it."""
    if area.shape is AreaShape.POLYGON:
        return area.points
    (x1, y1), (x2, y2) = area.points
    return (x1, y1), (x2, y1), (x2, y2), (x1, y2)


def _snap_value(value: float, length_px: float) -> float:
    return next(
        (position for position in SNAP_POSITIONS if abs(value - position) * length_px < SNAP_DISTANCE_PX), value
    )
