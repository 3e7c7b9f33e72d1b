"""Generated video files."""

from fractions import Fraction

import av
import numpy as np
import pytest

from foveate.capture.simulated import SimulatedParticipant
from foveate.targets.tasks import load_built_in_task

_ENCODER_OPTIONS = {
    "libx264": {"preset": "ultrafast", "crf": "18", "g": "10"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8", "b": "3M", "g": "10"},
    "mjpeg": {"qmax": "3"},
}
_CODECS = {".avi": "mjpeg", ".webm": "libvpx"}


def write_video(path, images, rate_hz=10, *, times_ms=None, configure=None, options=None, container_options=None):
    """Encode BGR `images` with the usual codec of the path's suffix. `configure(stream)` runs before encoding."""
    images = list(images)
    codec = _CODECS.get(path.suffix, "libx264")
    with av.open(path, "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, rate_hz, _ENCODER_OPTIONS[codec] | (options or {}))
        encoder = stream.cctx
        encoder.height, encoder.width = images[0].shape[:2]
        encoder.time_base = Fraction(1, rate_hz if times_ms is None else 1000)
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        encoder.thread_count = 1
        if configure:
            configure(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts = index if times_ms is None else int(times_ms[index])
            frame.time_base = encoder.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.fixture(scope="session")
def video_directory(tmp_path_factory, screen):
    """A directory with face.avi and targets.csv.

    The video has five frames for each of the nine targets in the table, five at (0.3, 0.7), and three without a face.
    """
    directory = tmp_path_factory.mktemp("vidéo 視線")
    points = [*load_built_in_task("nine-points").points, (0.3, 0.7)]
    participant = SimulatedParticipant(screen, (40, -30))
    images = []
    for index in range(50):
        participant.attention = lambda _, point=points[index // 5]: np.array(point)
        images.append(participant.render_image(index / 20))
    write_video(directory / "face.avi", images + [np.full((480, 640, 3), 90, np.uint8)] * 3)
    rows = [f"{index},{points[index // 5][0]},{points[index // 5][1]}" for index in range(45)]
    (directory / "targets.csv").write_text("\n".join(["frame,x,y", *rows]))
    return directory
