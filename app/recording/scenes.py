"""Scenes: what a protocol displays at one moment. `Recorder.scenes` yields them to users' programs."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from ..session.schema import Rectangle
from ..targets.timeline import Timeline


@dataclass(frozen=True)
class Desktop:
    """Free viewing, in which nothing is drawn. The name `left_s` is public API."""

    left_s: float  # the remaining duration
    records_screen: bool = False


@dataclass(frozen=True)
class Picture:
    """An image. While `visible` is false, draw a fixation cross and load it. The first three names are public API."""

    path: Path
    place: Rectangle  # in normalized screen coordinates
    visible: bool
    accepts_click: bool = False


@dataclass(frozen=True)
class VideoScene:
    """A video that started at the clock time `onset_s`. While that is None, draw a fixation cross and load it."""

    path: Path
    screen_rect: Rectangle
    onset_s: float | None
    accepts_click: bool = False


class PromptKind(Enum):
    INSTRUCTIONS = auto()
    CALIBRATION = auto()
    CALIBRATION_FAILED = auto()
    VALIDATION_FAILED = auto()


@dataclass(frozen=True)
class Prompt:
    """A message that waits for the participant's confirmation. `text` is the instructions, or an error message."""

    kind: PromptKind
    text: str = ""


@dataclass(frozen=True)
class Computing:
    """A calibration is being fitted or validated."""


type Scene = Desktop | Picture | VideoScene | Prompt | Computing | Timeline
