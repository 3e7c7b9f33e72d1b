"""A simulated participant: a rendered face with a programmable gaze point and behavior.

`foveate train participant` renders the face once, and its eyes for each point of a grid in the screen plane. A frame
interpolates the four nearest eye images into the face, translates the result, and adds sensor noise.
"""

import math
from collections.abc import Callable, Generator
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from ..core.arrays import Array
from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.errors import FoveateError
from ..core.screen import Screen
from .source import Frame

if TYPE_CHECKING:
    from ..targets.timeline import Timeline

DEFAULT_FRAME_RATE_HZ = 30
DELAY_S = 0.1  # from the target to the eyes in the image: reaction time and camera latency
BLINK_INTERVAL_S = 4.7
BLINK_S = 0.15
IDLE_FIXATION_S = 1.1
NOISE_AMPLITUDE = 2  # in gray levels
DEMO_BIAS_MM = (40.0, -30.0)  # an error for the demo's calibration to correct
BUNDLED_PORTRAIT_PATH = Path(str(files("foveate.assets") / "participant.npz"))
_SWAY_AMPLITUDE_PX = (7, 3)
_SWAY_RATE_RAD_S = (0.5, 0.37)
_PADDING_PX = max(_SWAY_AMPLITUDE_PX) + 1
_HEAD_MARGINS = (0.2, 0.75, 0.2, 1.0)  # left, top, right and bottom of the eye image, in its widths


class Behavior(Enum):
    """The simulated participant's state at a given time."""

    ATTENTIVE = auto()
    EYES_CLOSED = auto()
    LOOKING_AWAY = auto()  # 420 mm to one side of the camera
    RIGHT_EYE_HIDDEN = auto()
    LEFT_EYE_HIDDEN = auto()
    ABSENT = auto()


class Portrait(NamedTuple):
    """The arrays in assets/participant.npz."""

    face: Array  # an encoded image
    eyes: Array  # an encoded image: the grid of eye images
    closed_eyes: Array  # (height, width, 3)
    corner_px: Array  # the top left corner of the eye images in `face`
    grid_x_mm: Array  # in the camera frame
    grid_y_mm: Array


def sample_idle_gaze_point(time_s: float) -> Array:
    """Return a pseudorandom screen point that changes every `IDLE_FIXATION_S`."""
    return np.random.default_rng(abs(int(time_s / IDLE_FIXATION_S))).uniform(0.1, 0.9, 2)


class SimulatedParticipant:
    """Looks at the screen point `attention(time_s)`, offset by `bias_mm` (to the right and down).

    `behavior(time_s)` closes or hides the eyes, averts them, or removes the face. `blinks` enables periodic blinks.
    """

    camera = "Simulated participant"

    def __init__(
        self,
        screen: Screen,
        bias_mm: tuple[float, float] = (0, 0),
        portrait: Path = BUNDLED_PORTRAIT_PATH,
        *,
        clock: Clock = SYSTEM_CLOCK,
        frame_rate_hz: float = DEFAULT_FRAME_RATE_HZ,
    ) -> None:
        self.screen = screen
        self.bias_mm = bias_mm
        self.clock = clock
        self.frame_rate_hz = frame_rate_hz
        self.attention: Callable[[float], Array] = sample_idle_gaze_point
        self.behavior: Callable[[float], Behavior] = lambda time_s: Behavior.ATTENTIVE
        self.blinks = True
        self._portrait_path = portrait

    def follow_timeline(self, timeline: Timeline | None) -> None:
        """Look at the timeline's target until it ends, and at idle gaze points otherwise."""
        self.attention = lambda time_s: (
            timeline.get_position(time_s).point
            if timeline and time_s < timeline.end_s
            else sample_idle_gaze_point(time_s)
        )

    def stream_frames(self) -> Generator[Frame]:
        self.render_image(0)  # loads the portrait, which would otherwise delay the second frame
        interval_s = 1 / self.frame_rate_hz
        time_s = self.clock.now_s()
        while True:
            frame_index = max(round(time_s / interval_s) + 1, math.ceil(self.clock.now_s() / interval_s))
            self.clock.sleep(frame_index * interval_s - self.clock.now_s())
            time_s = self.clock.now_s()
            yield Frame(self.render_image(time_s), time_s)

    def render_image(self, time_s: float, eyes_closed: bool = False) -> Array:
        portrait = _load_portrait(self._portrait_path)
        behavior = self.behavior(time_s)
        if behavior is Behavior.ABSENT:
            return _add_noise(_render_background(self._portrait_path), time_s)
        is_blinking = self.blinks and time_s % BLINK_INTERVAL_S > BLINK_INTERVAL_S - BLINK_S
        if eyes_closed or is_blinking or behavior is Behavior.EYES_CLOSED:
            eyes = portrait.closed_eyes
        elif behavior is Behavior.LOOKING_AWAY:
            eyes = _interpolate_eyes(portrait, portrait.grid_x_mm[0], self.screen.height_mm / 2)
        else:
            point = self.attention(time_s - DELAY_S) + self.bias_mm / self.screen.size_mm
            eyes = _interpolate_eyes(portrait, *self.screen.to_camera_mm(point)[:2])
        canvas = portrait.face.copy()
        left, top = portrait.corner_px.tolist()
        height, width = eyes.shape[:2]
        canvas[top : top + height, left : left + width] = eyes
        if behavior in (Behavior.RIGHT_EYE_HIDDEN, Behavior.LEFT_EYE_HIDDEN):
            center_x = left + round(width * (0.22 if behavior is Behavior.RIGHT_EYE_HIDDEN else 0.78))
            skin_bgr = canvas[top + height, center_x].tolist()
            cv2.ellipse(canvas, (center_x, top + height // 2), (width // 5, height // 2), 0, 0, 360, skin_bgr, -1)
        return _add_noise(_apply_sway(canvas, portrait, time_s), time_s)


@cache
def _load_portrait(path: Path) -> Portrait:
    """Return the portrait with decoded images, and with `face` padded by `_PADDING_PX`."""
    try:
        with np.load(path) as arrays:
            stored_portrait = Portrait(**arrays)
    except Exception as error:  # zipfile, zlib and NumPy raise unrelated error types for a damaged file
        raise FoveateError(f"{path}: is not a participant made by `foveate train participant`") from error
    face, eyes = (
        np.asarray(cv2.imdecode(image, cv2.IMREAD_COLOR)) for image in (stored_portrait.face, stored_portrait.eyes)
    )
    height, width, _ = stored_portrait.closed_eyes.shape
    padded_face = np.pad(face, ((_PADDING_PX,) * 2, (_PADDING_PX,) * 2, (0, 0)), "edge")
    eye_grid = eyes.reshape(-1, height, len(stored_portrait.grid_x_mm), width, 3).swapaxes(1, 2)
    # The noise is unsigned, which OpenCV adds fastest, so its mean is subtracted here.
    face, eyes, closed_eyes = (
        np.maximum(image, NOISE_AMPLITUDE) - NOISE_AMPLITUDE
        for image in (padded_face, eye_grid, stored_portrait.closed_eyes)
    )
    return stored_portrait._replace(
        face=face, eyes=eyes, closed_eyes=closed_eyes, corner_px=stored_portrait.corner_px + _PADDING_PX
    )


@cache
def _render_background(path: Path) -> Array:
    """Return the background image: the portrait's top row, repeated."""
    face = _load_portrait(path).face[_PADDING_PX:-_PADDING_PX, _PADDING_PX:-_PADDING_PX]
    return face[:1].repeat(len(face), 0)


def _interpolate_eyes(portrait: Portrait, x_mm: float, y_mm: float) -> Array:
    (column, x_weight), (row, y_weight) = (
        divmod(float(np.interp(position_mm, grid_mm, np.arange(len(grid_mm)))) * (1 - 1e-9), 1)
        for position_mm, grid_mm in ((x_mm, portrait.grid_x_mm), (y_mm, portrait.grid_y_mm))
    )
    nearest_images = portrait.eyes[int(row) : int(row) + 2, int(column) : int(column) + 2]
    upper_image, lower_image = (
        cv2.addWeighted(left, 1 - x_weight, right, x_weight, 0) for left, right in nearest_images
    )
    return np.asarray(cv2.addWeighted(upper_image, 1 - y_weight, lower_image, y_weight, 0))


def _apply_sway(canvas: Array, portrait: Portrait, time_s: float) -> Array:
    """Translate and unpad `canvas`. Only the head is interpolated; the rest moves by integer offsets."""
    (x_offset, x_fraction), (y_offset, y_fraction) = (
        divmod(_PADDING_PX - amplitude_px * math.sin(rate_rad_s * time_s), 1)
        for amplitude_px, rate_rad_s in zip(_SWAY_AMPLITUDE_PX, _SWAY_RATE_RAD_S, strict=True)
    )
    left, top = portrait.corner_px.tolist()
    eyes_height, eyes_width = portrait.closed_eyes.shape[:2]
    left_px, top_px, right_px, bottom_px = (round(margin * eyes_width) for margin in _HEAD_MARGINS)
    head = canvas[
        max(0, top - top_px) : top + eyes_height + bottom_px, max(0, left - left_px) : left + eyes_width + right_px
    ]
    bilinear_kernel = np.outer((1 - y_fraction, y_fraction), (1 - x_fraction, x_fraction))
    head[:] = cv2.filter2D(head, -1, bilinear_kernel, anchor=(0, 0))
    height, width = (side - 2 * _PADDING_PX for side in canvas.shape[:2])
    return canvas[int(y_offset) : int(y_offset) + height, int(x_offset) : int(x_offset) + width]


def _add_noise(image: Array, time_s: float) -> Array:
    height = len(image)
    first_row = int(time_s * 7919) % height
    return cv2.add(image, _generate_noise(image.shape)[first_row : first_row + height])


@cache
def _generate_noise(shape: tuple[int, int, int]) -> Array:
    return np.random.default_rng(0).integers(0, 2 * NOISE_AMPLITUDE + 1, (2 * shape[0], *shape[1:]), np.uint8)
