"""The interface of frame sources."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from ..core.arrays import Array
from ..core.clock import Clock


@dataclass(frozen=True)
class Frame:
    """One unmirrored image and its capture time."""

    image_bgr: Array
    time_s: float
    dropped: int = 0  # the number of frames that were discarded immediately before this one
    index: int = 0  # the frame number in a video file; 0 for other sources
    is_keepalive: bool = False  # resent by a paused source so that its reader can stop; `Feed` discards it


class FrameSource(Protocol):
    @property
    def camera(self) -> str:
        """The name of the camera that captured the frames, or an empty string if it is unknown."""

    @property
    def clock(self) -> Clock:
        """The clock that timestamps the frames."""

    def stream_frames(self) -> Generator[Frame]:
        """Yield frames at the source's frame rate, timestamped by `clock`. Raises FoveateError."""
