"""Encodes every captured frame on its own thread, so that encoding delays neither capture nor the gaze table."""

import threading
from pathlib import Path

from ..core.arrays import Array
from ..core.files import wrap_write_errors
from ..session.file_names import VIDEO
from ..session.video_writer import VideoWriter
from .write_queue import FLUSH_INTERVAL_S, WriteQueue

MAX_BACKLOG_BYTES = 400_000_000  # five seconds of 720p at 30 Hz


class FaceVideoRecorder:
    def __init__(self, directory: Path, first_image: Array, may_block: bool) -> None:
        """With `may_block`, `add_frame` waits for the encoder instead of discarding a frame."""
        with wrap_write_errors(directory):
            self._writer = VideoWriter(directory / VIDEO, (first_image.shape[1], first_image.shape[0]))
        self._may_block = may_block
        self._free_slots = threading.Semaphore(max(1, MAX_BACKLOG_BYTES // first_image.nbytes))
        self.queue = WriteQueue(directory, self._writer)
        self.queue.start()

    def add_frame(self, image_bgr: Array, time_s: float) -> bool:
        """Return False if the backlog is full and the frame is discarded."""
        while not self._free_slots.acquire(timeout=FLUSH_INTERVAL_S if self._may_block else 0):
            if not self._may_block or self.queue.error_message:
                return False

        def encode_frame() -> None:
            self._writer.write_frame(image_bgr, time_s)
            self._free_slots.release()

        self.queue.submit(encode_frame)
        return True
