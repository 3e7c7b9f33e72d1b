"""Runs FA-iTracker on ONNX Runtime."""

import hashlib
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.onnx_model import get_bundled_model_path, open_model

REQUIRED_OUTPUTS = ("angles_rad", "spread_rad", "maps", "eye_probabilities")
PER_EYE_OUTPUTS = ("eye_angles_rad", "eye_spread_rad")


class Outputs(NamedTuple):
    """The network's outputs for one frame. The right eye precedes the left."""

    angles_rad: Array  # (2,) yaw and pitch in the view frame
    spread_rad: Array  # (2,) the predicted error of each angle
    maps: Array  # (3, channels, height, width) the feature maps of the face and both eyes
    eye_probabilities: Array  # (2,) that each crop shows an open eye
    eye_angles_rad: Array = np.full((2, 2), np.nan)  # each eye's estimate of `angles_rad`; NaN if the model has none
    eye_spread_rad: Array = np.full((2, 2), np.nan)


class GazeNetwork:
    """A gaze model. The shapes of its inputs and outputs are read from the file."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or get_bundled_model_path("fa_itracker")
        self._session, content = open_model(path, REQUIRED_OUTPUTS, "foveate train gaze")
        self._input_shapes = {model_input.name: model_input.shape for model_input in self._session.get_inputs()}
        self.crop_px: int = self._input_shapes["crops"][-1]
        self.has_per_eye_outputs = {output.name for output in self._session.get_outputs()} >= set(PER_EYE_OUTPUTS)
        self._output_names = REQUIRED_OUTPUTS + PER_EYE_OUTPUTS if self.has_per_eye_outputs else REQUIRED_OUTPUTS
        self.fingerprint = hashlib.sha256(content).hexdigest()[:16]

    def __call__(self, crops: Array, cues: Array) -> Outputs:
        return Outputs(*self._session.run(self._output_names, {"crops": crops, "cues": cues}))

    @property
    def cue_count(self) -> int:
        return int(self._input_shapes["cues"][-1])

    @cached_property
    def maps_shape(self) -> tuple[int, ...]:
        return self(np.zeros(self._input_shapes["crops"], np.uint8), np.zeros(self.cue_count, np.float32)).maps.shape


@cache
def load_legacy_network(fingerprint: str) -> GazeNetwork | None:
    """A network of an earlier release. These stay bundled, because a profile is fitted to one network's features."""
    paths = get_bundled_model_path("fa_itracker").with_name("earlier").glob("*.onnx")
    return next((GazeNetwork(path) for path in paths if path.stem == fingerprint), None)
