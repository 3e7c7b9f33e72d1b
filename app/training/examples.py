"""One labeled frame, rendered or real, in the form that FA-iTracker trains on."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import numpy as np

from ..core.arrays import Array
from ..core.files import write_atomically
from ..face.crops import extract_crops
from ..face.pose import HeadPose, compute_face_cues
from ..gaze.geometry import direction_to_angles

type Example = dict[str, Array]

EXAMPLE_VERSION = 2  # part of the names of cached data, so that a work directory of another layout is not reused


class EyeState(IntEnum):
    OPEN = 0
    CLOSED = 1
    OCCLUDED = 2
    UNKNOWN = 3


def make_training_example(
    frame_bgr: Array, head: HeadPose, gaze_direction: Array, eye_states: Array, crop_px: int
) -> Example:
    """`gaze_direction` is in the camera frame, and NaN if unknown. `eye_states` is ordered right eye, left eye."""
    return {
        "crops": extract_crops(frame_bgr, head, crop_px),
        "cues": compute_face_cues(head.shape),
        "angles_rad": direction_to_angles(head.view @ gaze_direction).astype(np.float32),
        "eye_states": eye_states.astype(np.uint8),
    }


def save_examples(path: Path, examples: Sequence[Example]) -> None:
    arrays = {name: np.stack([example[name] for example in examples]) for name in examples[0]}
    with write_atomically(path) as temporary_path:
        np.savez(temporary_path, allow_pickle=False, **arrays)
