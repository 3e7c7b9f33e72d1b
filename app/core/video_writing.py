"""Writes rendered images as an H.264 MP4 file."""

from collections.abc import Iterable
from pathlib import Path

import av

from .arrays import Array
from .files import write_atomically

_TAG_SEARCH_BYTES = 4096  # the metadata is at the end of the file


def write_video(path: Path, images_rgb: Iterable[Array], frame_rate_hz: int, tag: str) -> None:
    """All images must have the same even dimensions. `tag` is stored as the comment, for `has_video_tag`."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("wb") as file,
        av.open(file, "w", "mp4") as video,
    ):
        video.metadata["comment"] = tag
        stream = video.add_stream("libx264", frame_rate_hz, {"preset": "veryfast", "crf": "20"})
        for index, image in enumerate(images_rgb):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        video.mux(stream.encode(None))


def has_video_tag(path: Path, tag: str) -> bool:
    """Whether `write_video` wrote `path` with this `tag`."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAG_SEARCH_BYTES))
        return tag.encode() in file.read()
