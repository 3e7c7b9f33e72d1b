"""Decodes a stimulus ahead of its presentation, at its size on the screen, on a background thread."""

import queue
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import cv2

from ..capture.video import VideoFile
from ..core.arrays import Array
from ..core.errors import FoveateError, describe_error
from ..session.images import is_video_file, load_image

MAX_BUFFERED_FRAMES = 8
_PUT_TIMEOUT_S = 0.1


class StimulusDecoder:
    """An image is decoded as a video of one frame."""

    def __init__(self, path: Path, size_px: tuple[int, int], background: str | None) -> None:
        self.path = path
        self.image_bgra: Array | None = None  # the frame on display
        self._size_px = max(1, size_px[0]), max(1, size_px[1])
        self._background = background
        self._frames = queue.Queue[tuple[float, Array]](MAX_BUFFERED_FRAMES)
        self._next_frame: tuple[float, Array] | None = None
        self._error_message = ""
        self._closed = threading.Event()
        threading.Thread(target=self._buffer_frames, daemon=True).start()

    def advance_to(self, time_s: float) -> bool:
        """Set `image_bgra` to the latest decoded frame at `time_s`, and return whether it changed.

        Raises FoveateError if the file cannot be decoded.
        """
        if self._error_message:
            raise FoveateError(self._error_message)
        previous_image = self.image_bgra
        with suppress(queue.Empty):
            while True:
                self._next_frame = self._next_frame or self._frames.get_nowait()
                if self._next_frame[0] > time_s and self.image_bgra is not None:
                    break
                self.image_bgra = self._next_frame[1]
                self._next_frame = None
        return self.image_bgra is not previous_image

    def close(self) -> None:
        self._closed.set()

    def _buffer_frames(self) -> None:
        try:
            for time_s, image, conversion_code in self._decode_frames():
                is_downscaled = image.shape[1] > self._size_px[0]
                scaled_image = cv2.resize(
                    image, self._size_px, interpolation=cv2.INTER_AREA if is_downscaled else cv2.INTER_LINEAR
                )
                if not self._put_frame((time_s, cv2.cvtColor(scaled_image, conversion_code))):
                    return
        except Exception as error:
            self._error_message = describe_error(error)

    def _put_frame(self, frame: tuple[float, Array]) -> bool:
        while not self._closed.is_set():
            with suppress(queue.Full):
                self._frames.put(frame, timeout=_PUT_TIMEOUT_S)
                return True
        return False

    def _decode_frames(self) -> Iterator[tuple[float, Array, int]]:
        """Yield each frame's time, its image, and the OpenCV code that converts it to BGRA."""
        if not is_video_file(self.path):
            yield 0.0, load_image(self.path, max(self._size_px), self._background), cv2.COLOR_RGB2BGRA
            return
        with closing(VideoFile(self.path).read_frames()) as frames:
            for frame in frames:
                yield frame.time_s, frame.image_bgr, cv2.COLOR_BGR2BGRA
