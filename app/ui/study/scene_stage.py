"""The participant's full-screen view of a protocol's scenes. It reports key presses and clicks."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter

from ...application.recording_media import StimulusDecoder
from ...core.clock import Clock
from ...recording.participant_input import ParticipantInput
from ...recording.scenes import Computing, Picture, Prompt, PromptKind, Scene, VideoScene
from ...session.design import CLICK_RESPONSE
from ...session.schema import Rectangle
from ...targets.timeline import Timeline
from ..calibration.target_stage import TargetStage
from ..common.canvas import CENTERED, map_rect
from ..common.theme import Color, Paint, Scheme, get_color, set_shape_style, set_text_style
from ..common.widgets import format_sentence

STOP_HINT = "Esc to stop"
CONTINUE_HINT = "Space to continue"
INSTRUCTIONS_TEXT_SIZE = 0.034  # a fraction of the screen's height
MIN_INSTRUCTIONS_TEXT_PX = 12
_MAX_DARK_LIGHTNESS = 0.46  # above it, black text has more contrast than white
_NEUTRAL_LIGHTNESS_RANGE = (0.15, 0.9)  # on such a background, neither color scheme is legible
_KEY_NAMES = {
    Qt.Key.Key_Space: "space",
    Qt.Key.Key_Return: "enter",
    Qt.Key.Key_Enter: "enter",
    Qt.Key.Key_Left: "left",
    Qt.Key.Key_Right: "right",
    Qt.Key.Key_Up: "up",
    Qt.Key.Key_Down: "down",
}


def get_key_name(event: QKeyEvent) -> str:
    """The name of a pressed key as in a study file; empty for a modifier, Esc or an auto-repeat event."""
    text = event.text().lower() if event.text().isprintable() else ""
    return "" if event.isAutoRepeat() else _KEY_NAMES.get(Qt.Key(event.key()), text)


class SceneStage(TargetStage):
    input_received = Signal(object)  # a ParticipantInput

    def __init__(self, clock: Clock, background: str | None) -> None:
        super().__init__(clock)
        self.setWindowModality(Qt.WindowModality.NonModal)  # the experimenter's monitor has a Stop button
        self.scene: Scene | None = None
        self.stimulus_image = QImage()  # null unless a stimulus is on display
        self.stimulus_rect: Rectangle = (0, 0, 1, 1)
        self._background = background
        self._lightness = QColor(background).lightnessF() if background else 0.0
        self.scheme = Scheme.LIGHT if self._lightness > _MAX_DARK_LIGHTNESS else Scheme.DARK
        self._decoder: StimulusDecoder | None = None
        self._is_paused = False
        self.closed.connect(self._close_decoder)

    def show_scene(self, scene: Scene) -> None:
        is_paused = isinstance(scene, Timeline) and scene.is_paused
        if scene == self.scene and is_paused == self._is_paused:
            return
        self.scene = scene
        self._is_paused = is_paused
        accepts_click = isinstance(scene, Picture | VideoScene) and scene.accepts_click
        self.setCursor(Qt.CursorShape.ArrowCursor if accepts_click else Qt.CursorShape.BlankCursor)
        self.stimulus_image = QImage()
        self.clear()
        match scene:
            case Picture(path, rect, False) | VideoScene(path, rect, None):
                self._close_decoder()
                self.stimulus_rect = rect
                size_px = (map_rect(QRectF(self.rect()), rect).size() * self.devicePixelRatio()).toSize()
                self._decoder = StimulusDecoder(path, (size_px.width(), size_px.height()), self._background)
            case Picture() | VideoScene():
                self._take_decoded_image()
                self.repaint()  # synchronously, because the onset has just been logged
            case Timeline() if is_paused:
                detail = "The planet continues as soon as your eyes can be seen."
                self.show_status("Paused", detail, STOP_HINT, shows_advice=True)
            case Timeline():
                self.play_timeline(scene)
            case Prompt():
                self._show_prompt_scene(scene)
            case Computing():
                self.show_status("One moment…", key_hint="")

    def update_stimulus(self) -> bool:
        """Advance a video to the clock's time. Returns whether the scene is loaded. Raises FoveateError."""
        if self._decoder is None or not isinstance(self.scene, Picture | VideoScene):
            return True
        onset_s = self.scene.onset_s if isinstance(self.scene, VideoScene) else None
        if onset_s is None:
            self._decoder.advance_to(0)
        elif self._decoder.advance_to(self.clock.now_s() - onset_s):
            self._take_decoded_image()
            self.update()
        return self._decoder.image_bgra is not None

    def get_background_color(self) -> QColor:
        return QColor(self._background) if self._background else super().get_background_color()

    def draw_text(self, painter: QPainter, text: str, y: float, size: float, color: Paint, bold: bool = False) -> None:
        is_neutral = _NEUTRAL_LIGHTNESS_RANGE[0] < self._lightness < _NEUTRAL_LIGHTNESS_RANGE[1]
        super().draw_text(painter, text, y, size, self._get_foreground_color() if is_neutral else color, bold)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        if not self.stimulus_image.isNull():
            painter.drawImage(map_rect(area, self.stimulus_rect), self.stimulus_image)
        elif isinstance(self.scene, Picture | VideoScene):
            set_shape_style(painter, self._get_foreground_color(), max(2, area.height() / 400))
            for arm_offset in (QPointF(area.height() / 70, 0), QPointF(0, area.height() / 70)):
                painter.drawLine(area.center() - arm_offset, area.center() + arm_offset)
        elif isinstance(self.scene, Prompt) and self.scene.kind is PromptKind.INSTRUCTIONS:
            self._draw_instructions(painter, area, self.scene.text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.scene and (name := get_key_name(event)):
            self.input_received.emit(ParticipantInput(name, self.clock.now_s()))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.scene:
            point = event.position().x() / self.width(), event.position().y() / self.height()
            self.input_received.emit(ParticipantInput(CLICK_RESPONSE, self.clock.now_s(), point))
        else:
            super().mousePressEvent(event)

    def _show_prompt_scene(self, prompt: Prompt) -> None:
        if prompt.kind is PromptKind.INSTRUCTIONS:
            self.setAccessibleDescription(prompt.text)
            return
        title, detail = {
            PromptKind.CALIBRATION: (
                "Calibration",
                "Sit as you usually do, and keep your eyes on the planet's center.",
            ),
            PromptKind.CALIBRATION_FAILED: ("Let us try that again", format_sentence(prompt.text)),
            PromptKind.VALIDATION_FAILED: ("Let us try that again", "Keep your eyes on the planet's center."),
        }[prompt.kind]
        self.show_status(title, detail, CONTINUE_HINT, shows_advice=True)

    def _draw_instructions(self, painter: QPainter, area: QRectF, text: str) -> None:
        text_rect = map_rect(area, (0.15, 0.08, 0.7, 0.76))
        for size_px in range(round(INSTRUCTIONS_TEXT_SIZE * area.height()), MIN_INSTRUCTIONS_TEXT_PX - 1, -1):
            set_text_style(painter, self._get_foreground_color(), size_px)
            if painter.boundingRect(text_rect, CENTERED, text).height() <= text_rect.height():
                break
        painter.drawText(text_rect, CENTERED, text)
        self.draw_text(painter, CONTINUE_HINT, 0.9, 0.026, Color.GAZE)

    def _get_foreground_color(self) -> QColor:
        if self._background is None:
            return get_color(Color.TEXT)
        return QColor(Qt.GlobalColor.black if self.scheme is Scheme.LIGHT else Qt.GlobalColor.white)

    def _take_decoded_image(self) -> None:
        assert self._decoder is not None
        pixels = self._decoder.image_bgra
        assert pixels is not None
        self._pixels = pixels  # the QImage does not own its buffer
        self.stimulus_image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)

    def _close_decoder(self) -> None:
        if self._decoder:
            self._decoder.close()
