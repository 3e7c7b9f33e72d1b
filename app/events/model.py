"""Runs a pupil network, FAPNet or PEPNet, on ONNX Runtime.

For n consecutive keyframes the graph takes `points` (n, point count, 4), three `groups` arrays (n, group count, group
size), `summary` (n, 3), `interval` (n, 1) in steps since the previous keyframe, and the recurrent `state`. It returns
`estimates` (n, 6) with the columns of `Column`, and `next_state`. Lengths are in the sensor's longer side.
A keyframe with a negative `interval` is padding, and leaves the state unchanged.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.onnx_model import get_bundled_model_path, open_model
from .sampling import Cloud
from .windows import Windowing

PRODUCER = "foveate train pupil"
INPUT_NAMES = ("points", "groups1", "groups2", "groups3", "summary", "interval", "state")
OUTPUT_NAMES = ("estimates", "next_state")
ADAPTIVE_WINDOWS_KEY = "adaptive_windows"
BATCH_SIZE = 16
# ONNX Runtime rounds the rows beyond the last full SIMD vector differently. Batches are padded to a multiple of this
# size, so that results do not depend on the chunk boundaries.
_BATCH_ALIGNMENT = 4
# Factors of (t, x, y, polarity) that reverse time. Mirroring x as well decorrelates the errors of the two directions.
_REVERSAL_FACTORS = np.array([-1, -1, 1, -1], np.float32)


class Column(IntEnum):
    X = 0
    Y = 1
    LOG_SPREAD = 2
    LOG_IRIS_RADIUS = 3
    CLOSED_LOGIT = 4
    EYE_LOGIT = 5


class Keyframe(NamedTuple):
    step_index: int
    cloud: Cloud
    groups: list[Array]


class PupilModel:
    """A loaded network. It is stateless, and may be used from several threads."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or get_bundled_model_path("fapnet")
        self._session, _ = open_model(path, ["next_state"], PRODUCER)
        shapes = {tensor.name: tensor.shape for tensor in self._session.get_inputs()}
        if tuple(shapes) != INPUT_NAMES:
            raise FoveateError(
                f"{path}: is a model of an earlier release; upgrade it with "
                f"`{PRODUCER} --start-from {path.with_suffix('.npz')}`"
            )
        (_, self.point_count, _), *group_shapes, _, _, (self._state_size,) = shapes.values()
        self.stage_shapes = [(group_count, group_size) for _, group_count, group_size in group_shapes]
        self._has_adaptive_windows = self._session.get_modelmeta().custom_metadata_map.get(ADAPTIVE_WINDOWS_KEY) != "0"

    def restrict_windowing(self, windowing: Windowing) -> Windowing:
        """Return `windowing`, with fixed windows if the model was trained on those only."""
        return Windowing(windowing.causal, windowing.adaptive and self._has_adaptive_windows)

    def create_state(self) -> Array:
        return np.zeros(self._state_size, np.float32)

    def run_batch(self, inputs: Sequence[Array]) -> tuple[Array, Array]:
        """Return the estimates and the next state for `inputs` in the order of INPUT_NAMES."""
        estimates, state = self._session.run(OUTPUT_NAMES, dict(zip(INPUT_NAMES, inputs, strict=True)))
        return estimates, state


class ModelPass:
    """One pass of a model over a sequence of keyframes, forward or backward in time."""

    def __init__(self, model: PupilModel, is_backward: bool = False) -> None:
        self._model = model
        self._is_backward = is_backward
        self._state = model.create_state()
        self._last_step_index: int | None = None

    def process_keyframes(self, keyframes: Sequence[Keyframe]) -> Array:
        """Continue the pass with `keyframes`, given in the pass's direction, and return one estimate for each."""
        batches = [self._process_batch(batch) for batch in batched(keyframes, BATCH_SIZE, strict=False)]
        return np.concatenate([np.empty((0, len(Column))), *batches])

    def _process_batch(self, keyframes: Sequence[Keyframe]) -> Array:
        step_indices = [keyframe.step_index for keyframe in keyframes]
        previous_index = step_indices[0] if self._last_step_index is None else self._last_step_index
        intervals = np.abs(np.diff(step_indices, prepend=previous_index)).astype(np.float32)[:, None]
        self._last_step_index = step_indices[-1]
        points = np.stack([keyframe.cloud.points for keyframe in keyframes])
        groups = [np.stack(stage) for stage in zip(*(keyframe.groups for keyframe in keyframes), strict=True)]
        summaries = np.stack([keyframe.cloud.summary for keyframe in keyframes])
        if self._is_backward:
            points *= _REVERSAL_FACTORS
            groups[-1] = groups[-1][:, ::-1]  # only the last stage's order matters
        rows = np.minimum(np.arange(len(keyframes) + -len(keyframes) % _BATCH_ALIGNMENT), len(keyframes) - 1)
        inputs = [array[rows] for array in (points, *groups, summaries, intervals)]
        inputs[-1][len(keyframes) :] = -1
        estimates, self._state = self._model.run_batch([*inputs, self._state])
        if self._is_backward:
            estimates[:, Column.X] *= -1
        return estimates[: len(keyframes)]
