"""Resolves a source name from the command line or the API."""

import os
from dataclasses import replace
from pathlib import Path

from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.errors import FoveateError
from ..core.screen import Screen
from .camera import find_camera, list_cameras
from .simulated import SimulatedParticipant
from .source import FrameSource
from .video import VideoFile

_VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm")


def select_source(
    name: str | None, screen: Screen, *, mirrored: bool = False, clock: Clock = SYSTEM_CLOCK
) -> FrameSource:
    """Return the source for `demo`, a file, or a camera's name or index; without a name, the default camera.

    `mirrored` applies to videos and cameras. `clock` applies to videos and the simulated participant.
    """
    if name == "demo":
        return SimulatedParticipant(screen, clock=clock)
    if name and name.endswith(".npz"):
        return SimulatedParticipant(screen, portrait=Path(name), clock=clock)
    if name and (name.lower().endswith(_VIDEO_SUFFIXES) or os.path.isfile(name)):  # noqa: PTH113
        return VideoFile(Path(name), loop=False, clock=clock, mirrored=mirrored)
    camera = find_camera(name) if name else next(iter(list_cameras()), None)
    if camera is None:
        raise FoveateError('no camera was found; the source can also be a video or "demo"')
    camera.request_permission()
    return replace(camera, mirrored=True) if mirrored else camera
