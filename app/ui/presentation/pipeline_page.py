"""The page that shows each step from a frame to gaze."""

import math

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from ...application.presentation_controller import PresentationController
from ...core.arrays import Array
from ...gaze.features import EYE_PROBABILITY_THRESHOLD, Features
from ...gaze.steps import PipelineStep
from ...tracking.sinks import FrameResult
from ..common.canvas import to_qimage
from ..common.theme import Color, get_color, override_appearance
from ..live.gaze_map import GazeTrail, draw_screen
from ..live.preview import draw_camera_image, draw_frame, normalize_contrast
from .drawing import (
    DETAIL_ZOOM,
    LEFT,
    METRIC_FONT_SIZE_PX,
    RIGHT,
    draw_arrow,
    draw_bar,
    draw_heading,
    draw_label,
    draw_panel,
    get_strip_above,
    get_strip_below,
)
from .page import Page

_TOP = 262
_HEIGHT = 610
_TILE_SIDE = 194
_COLUMNS = {  # the heading, left edge and width of each step
    PipelineStep.LANDMARKS: ("Frame", 70, 560),
    PipelineStep.CROPS: ("Crops", 700, _TILE_SIDE),
    PipelineStep.NETWORK: ("Features", 1050, _TILE_SIDE),
    PipelineStep.CALIBRATION: ("Gaze", 1320, 530),
}
_BRANCH_NAMES = ("Face", "Right eye", "Left eye")


def _get_column_rect(step: PipelineStep) -> QRectF:
    _, left, width = _COLUMNS[step]
    return QRectF(left, _TOP, width, _HEIGHT)


def _get_tile_rect(step: PipelineStep, branch_index: int) -> QRectF:
    top = _TOP + branch_index * (_HEIGHT - _TILE_SIDE) / 2
    return QRectF(_get_column_rect(step).left(), top, _TILE_SIDE, _TILE_SIDE)


def tile_feature_maps(maps: Array) -> Array:
    """Arrange (channels, height, width) maps in a square RGB mosaic, each channel scaled to its own range."""
    channel_count, height, width = maps.shape
    grid_size = math.ceil(math.sqrt(channel_count))
    shifted_maps = maps - maps.min((1, 2), keepdims=True)
    tiles = np.zeros((grid_size * grid_size, height + 1, width + 1), np.uint8)
    tiles[:channel_count, :-1, :-1] = 40 + 215 * shifted_maps / (shifted_maps.max((1, 2), keepdims=True) + 1e-6)
    mosaic = (
        tiles.reshape(grid_size, grid_size, height + 1, width + 1).swapaxes(1, 2).reshape(grid_size * (height + 1), -1)
    )
    return cv2.applyColorMap(mosaic[:-1, :-1], cv2.COLORMAP_INFERNO)[..., ::-1]


class PipelinePage(Page):
    title = "From a frame to gaze"
    subtitle = "FA-iTracker reads three crops. Eye classifiers decide whether the frame can give gaze."

    def __init__(self, presentation: PresentationController) -> None:
        super().__init__(presentation)
        self._trail = GazeTrail()
        self._drawn_result: FrameResult | None = None

    def draw(self, painter: QPainter) -> None:
        if (result := self._presentation.latest_result) is None:
            return
        if result is not self._drawn_result:
            self._drawn_result = result
            self._trail.add_sample(result.sample)
        self._draw_steps(painter)
        draw_frame(painter, _get_column_rect(PipelineStep.LANDMARKS), result, mirrored=False)
        self._draw_branches(painter, result)
        gaze_rect = _get_column_rect(PipelineStep.CALIBRATION)
        gaze_rect.setHeight(330)
        screen_rect = draw_screen(painter, gaze_rect, self._presentation.tracking.screen)
        with override_appearance(zoom=DETAIL_ZOOM):
            self._trail.draw(painter, screen_rect)
        self._draw_eye_probabilities(painter, gaze_rect, result.observation.features)

    def _draw_steps(self, painter: QPainter) -> None:
        for step, (heading, _, _) in _COLUMNS.items():
            rect = _get_column_rect(step)
            draw_heading(painter, rect, heading)
            if step is not PipelineStep.LANDMARKS:
                draw_arrow(painter, QPointF(rect.left() - 26, get_strip_above(rect).center().y()))
            if (duration_s := self._presentation.get_step_duration_s(step)) is not None:
                timing_rect = get_strip_below(rect, 84).adjusted(-60, 0, 60, 0)
                draw_label(painter, timing_rect, f"{1000 * duration_s:.1f} ms", Color.GAZE, METRIC_FONT_SIZE_PX - 10)
                draw_label(painter, get_strip_below(timing_rect, 24), step.value)

    def _draw_branches(self, painter: QPainter, result: FrameResult) -> None:
        for index, name in enumerate(_BRANCH_NAMES):
            crop_rect = _get_tile_rect(PipelineStep.CROPS, index)
            maps_rect = _get_tile_rect(PipelineStep.NETWORK, index)
            draw_label(painter, QRectF(crop_rect.topRight(), maps_rect.bottomLeft()), name.replace(" ", "\n"))
            draw_panel(painter, crop_rect)
            draw_panel(painter, maps_rect)
            if result.face_crops:
                draw_camera_image(painter, crop_rect, normalize_contrast(result.face_crops.crops[index]), False)
            if features := result.observation.features:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
                painter.drawImage(maps_rect, to_qimage(tile_feature_maps(features.maps[index])))
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)

    def _draw_eye_probabilities(self, painter: QPainter, gaze_rect: QRectF, features: Features | None) -> None:
        for index, name in enumerate(_BRANCH_NAMES[1:]):
            bar_rect = QRectF(gaze_rect.left(), gaze_rect.bottom() + 90 + 135 * index, gaze_rect.width(), 40)
            probability = float(features.eye_probabilities[index]) if features else 0.0
            color = Color.GOOD if probability >= EYE_PROBABILITY_THRESHOLD else Color.TARGET
            draw_label(painter, get_strip_above(bar_rect), f"{name} open", alignment=LEFT)
            if features:
                draw_label(painter, get_strip_above(bar_rect), f"{probability:.0%}", color, 44, RIGHT)
            draw_bar(painter, bar_rect, probability, color)
            threshold_x = bar_rect.left() + EYE_PROBABILITY_THRESHOLD * bar_rect.width()
            painter.fillRect(QRectF(threshold_x - 2, bar_rect.top() - 4, 4, 48), get_color(Color.TEXT))
