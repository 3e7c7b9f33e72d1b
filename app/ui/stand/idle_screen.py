"""The stand's idle screen: two animated eyes that track the detected head, or an orbiting planet if there is none."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QRadialGradient

from ...core.arrays import Array
from ...tracking.sample import GazeSample
from ..common.canvas import make_square, map_point
from ..common.theme import Color, get_color, get_planet_renderer, set_shape_style

EYES_CENTER = (0.5, 0.46)
EYE_RADIUS = 0.125  # this and the other lengths are fractions of the screen's shorter side
ORBIT_RADII = (0.6, 0.2)
ORBIT_PERIOD_S = 9.0
PLANET_SIZE = 0.13
BLINK_INTERVAL_S = 4.3
BLINK_DURATION_S = 0.25
FOLLOW_GAIN = 2.5  # pupil displacement per unit of a head's offset over its distance
SMOOTHING_S = 0.12
_STARS = np.random.default_rng(3).random((70, 4))  # x, y, size and twinkle phase


class IdleAnimation:
    def __init__(self) -> None:
        self._time_s = 0.0
        self._direction = np.zeros(2)  # of the pupils, within the unit circle

    def advance(self, time_s: float, sample: GazeSample | None) -> None:
        weight = 1 - math.exp(-abs(time_s - self._time_s) / SMOOTHING_S)
        self._time_s = time_s
        if sample and math.isfinite(sample.head_z_mm):
            target = FOLLOW_GAIN * np.array([sample.head_x_mm, sample.head_y_mm]) / sample.head_z_mm
        else:
            target = self._get_orbit_direction() * (1, 0.7)
        self._direction += weight * (target / max(1, math.hypot(*target)) - self._direction)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        unit_px = min(area.width() / 1.4, area.height())
        center = map_point(area, *EYES_CENTER)
        for x, y, size, phase in _STARS:
            opacity = 0.4 + 0.35 * math.sin(self._time_s * (0.6 + size) + 2 * math.pi * phase)
            set_shape_style(painter, fill=get_color(Color.TEXT, opacity))
            painter.drawEllipse(make_square(map_point(area, x, y), unit_px * (0.002 + 0.004 * size)))
        orbit_x, orbit_y = self._get_orbit_direction()
        planet_center = center + QPointF(ORBIT_RADII[0] * orbit_x, ORBIT_RADII[1] * orbit_y) * unit_px
        get_planet_renderer().render(painter, make_square(planet_center, unit_px * PLANET_SIZE * (1 + 0.25 * orbit_y)))
        for side in (-1, 1):
            self._draw_eye(painter, center + QPointF(1.2 * side * EYE_RADIUS * unit_px, 0), EYE_RADIUS * unit_px)

    def _get_orbit_direction(self) -> Array:
        angle_rad = 2 * math.pi * self._time_s / ORBIT_PERIOD_S
        return np.array([math.cos(angle_rad), math.sin(angle_rad)])

    def _draw_eye(self, painter: QPainter, center: QPointF, radius: float) -> None:
        blink_phase = min(1, self._time_s % BLINK_INTERVAL_S / BLINK_DURATION_S)
        eye_outline = QPainterPath()
        eye_outline.addEllipse(center, radius, radius * (1.1 - 1.05 * math.sin(math.pi * blink_phase)))
        painter.fillPath(eye_outline, QColor("#f4f7fb"))
        painter.save()
        painter.setClipPath(eye_outline)
        iris_center = center + QPointF(*self._direction) * (0.42 * radius)
        gradient = QRadialGradient(iris_center, 0.52 * radius)
        gradient.setStops([(0.4, QColor("#8fdcff")), (0.85, QColor("#2d8fd5")), (1, QColor("#12466f"))])
        set_shape_style(painter)
        painter.setBrush(gradient)
        painter.drawEllipse(make_square(iris_center, 1.04 * radius))
        set_shape_style(painter, fill=Color.CANVAS)
        painter.drawEllipse(make_square(iris_center, 0.5 * radius))
        set_shape_style(painter, fill="white")
        painter.drawEllipse(make_square(iris_center - QPointF(0.15, 0.15) * radius, 0.17 * radius))
        painter.restore()
