"""Writes H.264 in fragmented MP4, which has no trailer: every fragment that reached the disk is playable."""

import os
from fractions import Fraction
from pathlib import Path

import av
import cv2

from ..core.arrays import Array

FRAGMENT_S = 0.2
_TIME_BASE = Fraction(1, 100_000)
_NOMINAL_FRAME_RATE_HZ = 30
_MUXER_OPTIONS = {
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": f"{FRAGMENT_S * 1e6:.0f}",
    "flush_packets": "1",
}
# Zero latency writes each frame immediately. At CRF 18, compression does not measurably move gaze.
_ENCODER_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "18", "g": "60", "threads": "1"}


class VideoWriter:
    """Raises OSError."""

    def __init__(self, path: Path, frame_px: tuple[int, int]) -> None:
        self._path = path
        self._container = av.open(f"file:{path.absolute()}", "w", "mp4", _MUXER_OPTIONS)
        self._stream = self._container.add_stream("libx264", _NOMINAL_FRAME_RATE_HZ, _ENCODER_OPTIONS)
        encoder = self._stream.cctx
        encoder.width, encoder.height = (side // 2 * 2 for side in frame_px)
        self._stream.time_base = encoder.time_base = _TIME_BASE

    def write_frame(self, image_bgr: Array, time_s: float) -> None:
        height, width = (side // 2 * 2 for side in image_bgr.shape[:2])  # 4:2:0 subsampling needs even dimensions
        planes = cv2.cvtColor(image_bgr[:height, :width], cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")  # type: ignore[arg-type]
        frame.pts = round(time_s / _TIME_BASE)
        frame.time_base = _TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def sync_to_disk(self) -> None:
        sync_file(self._path)

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))
        self.sync_to_disk()


def sync_file(path: Path) -> None:
    """Call fsync on a file that was written through another descriptor."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
