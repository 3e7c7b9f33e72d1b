"""Converts the channels of an LSL gaze stream, described by XDF's conventions, to normalized screen points."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..session.schema import SessionHeader
from ..session.stored_files import MAX_MAGNITUDE

_PIXEL_UNITS = ("pixels", "pixel", "px")
_MILLIMETER_UNITS = ("millimeters", "mm")


class LslChannel(NamedTuple):
    """A channel's metadata, in lower case. Unstated values are empty."""

    type: str = ""
    unit: str = ""
    eye: str = ""


@dataclass(frozen=True)
class GazeStreamDescription:
    name: str
    channels: list[LslChannel]

    @classmethod
    def from_stream_info(cls, info: Any) -> GazeStreamDescription:
        import pylsl

        if info.channel_format() == pylsl.cf_string:
            raise FoveateError(f'the LSL stream "{info.name()}" has text channels, so it cannot be a gaze reference')
        channels = []
        element = info.desc().child("channels").child("channel")
        for _ in range(info.channel_count()):
            channels.append(LslChannel(*(element.child_value(key).lower() for key in LslChannel._fields)))
            element = element.next_sibling("channel")
        return cls(info.name(), channels)


class _EyeChannels(NamedTuple):
    point_indices: list[int]
    screen_size: list[float]  # in the channels' units
    confidence_index: int | None


class GazeChannels:
    """Raises FoveateError if the stream has no gaze channels, or if their unit needs an unknown screen size."""

    def __init__(self, stream: GazeStreamDescription, header: SessionHeader) -> None:
        self._stream = stream
        self._header = header
        x_indices, y_indices = self._find_channels("screenx"), self._find_channels("screeny")
        if len(stream.channels) == 2 and not (x_indices and y_indices):
            x_indices, y_indices = [0], [1]
        if not x_indices or len(x_indices) != len(y_indices):
            raise FoveateError(
                f'the LSL stream "{stream.name}" needs two channels, or pairs of type ScreenX and ScreenY'
            )
        self._eyes = [
            _EyeChannels(
                list(indices),
                [self._get_screen_side(index, axis) for axis, index in enumerate(indices)],
                self._find_confidence_channel(indices[0], x_indices),
            )
            for indices in zip(x_indices, y_indices, strict=True)
        ]

    def compute_gaze(self, values: Array) -> Array:
        """The (n, 2) mean of the tracked eyes, from (n, channels) samples. It is NaN if no eye is tracked."""
        point_sums = np.zeros((len(values), 2))
        eye_count = np.zeros((len(values), 1))
        for eye in self._eyes:
            points = values[:, eye.point_indices] / eye.screen_size
            # exactly (0, 0) means an untracked eye
            is_tracked = (np.abs(points) < MAX_MAGNITUDE).all(1) & points.any(1)
            if eye.confidence_index is not None:
                is_tracked &= values[:, eye.confidence_index] > 0
            point_sums[is_tracked] += points[is_tracked]
            eye_count[is_tracked] += 1
        return point_sums / np.where(eye_count, eye_count, np.nan)

    def _find_channels(self, channel_type: str) -> list[int]:
        channels = self._stream.channels
        indices = [index for index, channel in enumerate(channels) if channel.type == channel_type]
        return sorted(indices, key=lambda index: channels[index].eye)

    def _find_confidence_channel(self, x_index: int, x_indices: list[int]) -> int | None:
        """The channel of the same eye, or else of the same rank among its type, or else one for both eyes."""
        channels = self._stream.channels
        confidence_indices = self._find_channels("confidence")
        eye = channels[x_index].eye
        if eye and (same_eye_indices := [index for index in confidence_indices if channels[index].eye == eye]):
            return same_eye_indices[0]
        if len(confidence_indices) == len(x_indices) and not any(channels[index].eye for index in confidence_indices):
            return confidence_indices[sorted(x_indices).index(x_index)]
        return next((index for index in confidence_indices if channels[index].eye in ("", "both")), None)

    def _get_screen_side(self, channel_index: int, axis: int) -> float:
        unit = self._stream.channels[channel_index].unit
        header = self._header
        if (unit in _PIXEL_UNITS and not header.is_screen_px_known) or (
            unit in _MILLIMETER_UNITS and header.screen_assumed
        ):
            raise FoveateError(
                f'the LSL stream "{self._stream.name}" is in {unit}; give the screen\'s size in that unit'
            )
        return (
            header.screen_px[axis]
            if unit in _PIXEL_UNITS
            else header.screen_mm[axis]
            if unit in _MILLIMETER_UNITS
            else 1
        )
