"""Calibration tasks: the target's position as a function of time. See docs/calibration.md for the TOML format."""

import tomllib
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from ..core.arrays import Array, Mask
from ..core.errors import FoveateError, format_validation_error
from ..core.files import read_text
from ..core.screen import Screen

# The paper's fourth filter rule: gaze reaches a target after a latency, and leaves a path before it ends.
PATH_START_S = 0.8
PATH_END_S = 0.2
POINT_REACTION_S = 0.75

PAPER_TASKS = ("rectangle-top-left", "rectangle-bottom-right", "circle", "nine-points")
DEFAULT_TASKS = ("head-movement", *PAPER_TASKS)
BUILT_IN_TASKS = (*DEFAULT_TASKS, "thirteen-points", "quick", "validation")
MAX_FILE_BYTES = 100_000

_Coordinate = Annotated[float, Field(ge=0, le=1)]
_Points = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], Field(min_length=1, max_length=200)]


class TaskPurpose(StrEnum):
    """What a task's samples are used for. Only those of `CALIBRATION` tasks are fitted."""

    CALIBRATION = "calibration"
    VALIDATION = "validation"
    DRIFT_CHECK = "drift_check"


class _Task(BaseModel):
    """Base class. `get_position` and `mask_settled` take (n,) seconds from the task's start."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    title: str = Field(min_length=1, max_length=60)
    prompt: str = Field(default="", max_length=100)  # overrides the default instruction
    purpose: TaskPurpose = TaskPurpose.CALIBRATION


class _PursuitTask(_Task):
    duration_s: float = Field(ge=2, le=300)

    @property
    def instruction(self) -> str:
        return self.prompt or "Follow the planet with your eyes"

    def mask_settled(self, time_s: Array) -> Mask:
        return (time_s >= PATH_START_S) & (time_s <= self.duration_s - PATH_END_S)


class PathTask(_PursuitTask):
    """Smooth pursuit along a polyline, at constant speed."""

    kind: Literal["path"]
    points: _Points

    @field_validator("points")
    @classmethod
    def _check_distinct_points(cls, points: _Points) -> _Points:
        if len(set(points)) < 2:
            raise ValueError("a path needs two different points")
        return points

    def get_position(self, time_s: Array, screen: Screen) -> Array:
        points = np.array(self.points)
        arc_lengths_mm = np.append(0, screen.distance_mm(points[1:], points[:-1]).cumsum())
        distance_mm = time_s / self.duration_s * arc_lengths_mm[-1]
        return np.stack([np.interp(distance_mm, arc_lengths_mm, coordinates) for coordinates in points.T], -1)


class CircleTask(_PursuitTask):
    """Smooth pursuit of one revolution, clockwise from the top. `radius` is a fraction of the screen's shorter side."""

    kind: Literal["circle"]
    radius: float = Field(gt=0, le=0.5)

    def get_position(self, time_s: Array, screen: Screen) -> Array:
        angle_rad = 2 * np.pi * np.clip(time_s / self.duration_s, 0, 1)
        radii = self.radius * screen.size_mm.min() / screen.size_mm
        points: Array = 0.5 + radii * np.stack([np.sin(angle_rad), -np.cos(angle_rad)], -1)
        return points


class PointsTask(_Task):
    """Fixation targets, each shown for `dwell_s`."""

    kind: Literal["points"]
    points: _Points
    dwell_s: float = Field(ge=1, le=10)

    @property
    def instruction(self) -> str:
        return self.prompt or "Look at the planet wherever it appears"

    @property
    def duration_s(self) -> float:
        return self.dwell_s * len(self.points)

    def get_position(self, time_s: Array, screen: Screen) -> Array:
        points: Array = np.array(self.points)[np.clip(time_s // self.dwell_s, 0, len(self.points) - 1).astype(int)]
        return points

    def mask_settled(self, time_s: Array) -> Mask:
        return time_s % self.dwell_s >= POINT_REACTION_S


Task = PathTask | CircleTask | PointsTask
_TASK_ADAPTER: TypeAdapter[Task] = TypeAdapter(Annotated[Task, Field(discriminator="kind")])


def load_task(path: Path) -> Task:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise FoveateError(f"{path}: is not valid TOML: {error}") from error
    except RecursionError as error:
        raise FoveateError(f"{path}: is not a task: its arrays or tables are nested too deeply") from error
    except ValueError as error:
        raise FoveateError(f"{path}: is not a task: an integer has too many digits") from error
    if not isinstance(content.setdefault("kind", ""), str):
        raise FoveateError(f'{path}: kind must be "points", "path" or "circle"')
    try:
        return _TASK_ADAPTER.validate_python(content)
    except ValidationError as error:
        raise FoveateError(f"{path}: {format_validation_error(error, skip=1)}") from error


def resolve_task(name: str) -> Task:
    """Load the built-in task called `name`, or else the task file at that path."""
    return load_built_in_task(name) if name in BUILT_IN_TASKS else load_task(Path(name))


def load_built_in_task(name: str) -> Task:
    return load_task(Path(str(files("foveate.calibration_tasks") / f"{name}.toml")))
