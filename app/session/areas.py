"""Areas of interest and the schema of areas.json, which docs/analysis.md describes."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ..core.errors import FoveateError, format_validation_error
from ..core.files import read_text
from ..core.migrations import AREAS_FORMAT
from .schema import Rectangle, StoredModel

ALL_STIMULI = "*"
MAX_NAME_LENGTH = 60
MAX_AREA_COUNT = 50_000
MAX_VERTEX_COUNT = 1000
MIN_SIDE = 1e-8
MAX_FILE_BYTES = 50_000_000
_DECIMAL_COUNT = 9

type Point = tuple[float, float]
type AreaKey = tuple[str, str]  # stimulus, name


class AreaShape(StrEnum):
    RECTANGLE = "rectangle"
    ELLIPSE = "ellipse"
    POLYGON = "polygon"


@dataclass(frozen=True)
class AreaOfInterest:
    """A region in stimulus coordinates, which run from 0 to 1 across the stimulus on any screen."""

    stimulus: str
    name: str
    shape: AreaShape
    points: tuple[Point, ...]  # a polygon's vertices, or two opposite corners of the bounding box

    @classmethod
    def from_bounds(cls, stimulus: str, name: str, bounds: Rectangle, shape: AreaShape = AreaShape.RECTANGLE) -> Self:
        left, top, width, height = bounds
        bottom_right = round(left + width, _DECIMAL_COUNT), round(top + height, _DECIMAL_COUNT)
        return cls(stimulus, name, shape, ((left, top), bottom_right))

    @property
    def key(self) -> AreaKey:
        return self.stimulus, self.name

    @property
    def bounds(self) -> Rectangle:
        xs, ys = zip(*self.points, strict=True)
        return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


type _Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class _StoredArea(StoredModel):
    stimulus: str
    name: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    shape: Annotated[AreaShape, BeforeValidator(lambda text: str(text).strip().lower())] = AreaShape.RECTANGLE
    left: _Coordinate | None = None
    top: _Coordinate | None = None
    width: _Coordinate | None = Field(default=None, ge=MIN_SIDE)
    height: _Coordinate | None = Field(default=None, ge=MIN_SIDE)
    points: list[tuple[_Coordinate, _Coordinate]] | None = Field(
        default=None, min_length=3, max_length=MAX_VERTEX_COUNT
    )

    @model_validator(mode="after")
    def check_geometry(self) -> Self:
        if (self.shape is AreaShape.POLYGON) != (self.points is not None):
            raise ValueError(f'area "{self.name}": shape "polygon" and points must be given together')
        if self.points is None and None in (self.left, self.top, self.width, self.height):
            raise ValueError(f'area "{self.name}": shape "{self.shape}" needs left, top, width and height')
        return self

    @classmethod
    def from_area(cls, area: AreaOfInterest) -> Self:
        if area.shape is AreaShape.POLYGON:
            return cls(stimulus=area.stimulus, name=area.name, shape=area.shape, points=list(area.points))
        left, top, width, height = (round(value, _DECIMAL_COUNT) for value in area.bounds)
        return cls(
            stimulus=area.stimulus, name=area.name, shape=area.shape, left=left, top=top, width=width, height=height
        )

    def to_area(self) -> AreaOfInterest:
        if self.points:
            return AreaOfInterest(self.stimulus, self.name, self.shape, tuple(self.points))
        bounds = self.left or 0.0, self.top or 0.0, self.width or 0.0, self.height or 0.0
        return AreaOfInterest.from_bounds(self.stimulus, self.name, bounds, self.shape)


class _StoredAreas(StoredModel):
    format_version: int = AREAS_FORMAT.version
    areas: list[_StoredArea] = Field(max_length=MAX_AREA_COUNT)


def load_areas(path: Path) -> list[AreaOfInterest]:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        content = json.loads(text)
        if not isinstance(content, dict):
            raise FoveateError('must contain a JSON object with the key "areas"')
        stored_areas = _StoredAreas.model_validate(AREAS_FORMAT.upgrade(content, content.get("format_version", 1)))
    except ValidationError as error:
        raise FoveateError(f"{path}: is not a valid areas file: {format_validation_error(error)}") from error
    except (ValueError, RecursionError) as error:
        raise FoveateError(f"{path}: is not valid JSON: {error}") from error
    except FoveateError as error:
        raise FoveateError(f"{path}: {error}") from error
    areas = [area.to_area() for area in stored_areas.areas]
    for (stimulus, name), area_count in Counter(area.key for area in areas).items():
        if area_count > 1:
            raise FoveateError(f'{path}: {area_count} areas of the stimulus "{stimulus}" have the name "{name}"')
    return areas


def encode_areas(areas: Iterable[AreaOfInterest]) -> bytes:
    """The content of an areas file."""
    try:
        stored_areas = _StoredAreas(areas=[_StoredArea.from_area(area) for area in areas])
    except ValidationError as error:
        raise FoveateError(f"the areas cannot be saved: {format_validation_error(error)}") from error
    return stored_areas.model_dump_json(indent=2, exclude_none=True).encode() + b"\n"
