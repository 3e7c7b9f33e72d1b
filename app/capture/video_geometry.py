"""Converts decoded frames to images as a player displays them: square pixels, upright, and of one size."""

import cv2
import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from ..core.arrays import Array
from .source import Frame
from .video_decoding import DecodedFrame


class DisplayTransform:
    """Applies the pixel aspect ratio and the display matrix, and converts every frame to the first frame's size."""

    def __init__(self, first_frame: VideoFrame, pixel_aspect_ratio: float, mirrored: bool) -> None:
        self._reformatter = VideoReformatter()
        self._pixel_aspect_ratio = pixel_aspect_ratio
        self._width_px = max(1, round(first_frame.width * pixel_aspect_ratio))
        self._height_px = first_frame.height
        # The matrix maps a row vector (x, y) to display coordinates. It is rounded to a multiple of 90 degrees.
        side_data = first_frame.side_data.get("DISPLAYMATRIX")
        matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2] / 2**16 if side_data else np.eye(2)
        self._transposes = bool(abs(matrix[0, 1]) > abs(matrix[0, 0]))
        x_scale, y_scale = np.diag(matrix[::-1] if self._transposes else matrix).tolist()
        self._flips_x = (x_scale < 0) != mirrored
        self._flips_y = y_scale < 0

    @property
    def frame_px(self) -> tuple[int, int]:
        """The width and height of the converted images."""
        return (self._height_px, self._width_px) if self._transposes else (self._width_px, self._height_px)

    def convert_frame(self, decoded: DecodedFrame) -> Frame:
        image = self._resize_frame(decoded.image)
        if self._transposes:
            image = cv2.transpose(image)
        if self._flips_x:
            image = cv2.flip(image, 1)
        if self._flips_y:
            image = cv2.flip(image, 0)
        return Frame(np.ascontiguousarray(image), decoded.time_s, index=decoded.frame_index)

    def _resize_frame(self, frame: VideoFrame) -> Array:
        """Scale by the short side, which determines the focal length, and crop or pad around the center."""
        display_width_px = frame.width * self._pixel_aspect_ratio
        scale = min(self._width_px, self._height_px) / min(display_width_px, frame.height)
        width_px = max(1, round(display_width_px * scale))
        height_px = max(1, round(frame.height * scale))
        image = self._reformatter.reformat(frame, width_px, height_px, "bgr24", threads=1).to_ndarray()
        if (width_px, height_px) == (self._width_px, self._height_px):
            return image
        translation = np.array([[1, 0, (self._width_px - width_px) // 2], [0, 1, (self._height_px - height_px) // 2]])
        return cv2.warpAffine(image, translation.astype(float), (self._width_px, self._height_px))
