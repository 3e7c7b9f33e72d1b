"""The shipped FA-iTracker: a gaze estimate and an uncertainty from each eye, fused by inverse variance."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from .layers import (
    ANGLE_SCALE_RAD,
    EYE_LAYERS,
    FACE_LAYERS,
    MAP_SIZE,
    BatchOutputs,
    ContrastNormalization,
    build_branch,
    build_dense_layers,
    build_output_layer,
    convert_to_spread_rad,
    disable_mixed_precision,
)

FACE_UNITS = 32
EYE_UNITS = 128
HEAD_POSE_CUE_COUNT = 2  # the other cues, of irises and lids, are unused
FUSED_SPREAD_FACTOR = 1.2  # the two eyes' errors are correlated


class PerEyeNetwork(nn.Module):
    """Both eyes use the same weights, with the left eye mirrored. No layer receives both eye crops."""

    STORED_LAYER_NAMES: ClassVar = {
        "eye_branch": "eye_branch",
        "face_branch": "face_branch",
        "eye_dense": "eye_dense",
        "face_dense": "face_dense",
        "gaze_head": "gaze_head",
        "eye_classifier": "eye_classifier",
    }
    crop_px = 56
    mirror_signs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.normalize_contrast = ContrastNormalization(self.crop_px)
        self.eye_branch = build_branch(EYE_LAYERS)
        self.face_branch = build_branch(FACE_LAYERS)
        self.eye_dense = build_dense_layers(MAP_SIZE, EYE_UNITS)
        self.face_dense = build_dense_layers(MAP_SIZE, 64, FACE_UNITS)
        self.gaze_head = build_dense_layers(EYE_UNITS + FACE_UNITS + HEAD_POSE_CUE_COUNT, 128, 128)
        self.gaze_head.append(build_output_layer(128, 4))
        self.eye_classifier = build_dense_layers(MAP_SIZE + HEAD_POSE_CUE_COUNT, 48).append(nn.Linear(48, 1))
        # (eye, axis): mirroring the left eye negates its horizontal quantities.
        self.register_buffer("mirror_signs", torch.tensor([[1.0, 1], [-1, 1]]), persistent=False)

    def forward(self, crops: Tensor, cues: Tensor) -> BatchOutputs:
        """`crops` is (n, 3, side, side) with gray levels up to 255, and `cues` is (n, 10)."""
        face, right_eye, left_eye = torch.split(self.normalize_contrast(crops), 1, 1)
        eye_maps = self.eye_branch(torch.stack([right_eye, left_eye.flip(3)], 1).flatten(0, 1))
        maps = torch.cat([self.face_branch(face)[:, None], eye_maps.unflatten(0, (-1, 2))], 1).float()
        with disable_mixed_precision(crops):
            return self._run_heads(maps, cues)

    def _run_heads(self, maps: Tensor, cues: Tensor) -> BatchOutputs:
        features = maps.relu().flatten(2)
        eye_features = features[:, 1:].flatten(0, 1)
        head_pose = (cues[:, None, :HEAD_POSE_CUE_COUNT] * self.mirror_signs).flatten(0, 1)
        # The difference of the halves learns what mirroring negates, and their sum what it preserves.
        first_half, second_half = self.face_dense(features[:, 0]).chunk(2, 1)
        face_units = torch.stack([first_half - second_half, first_half + second_half], 2)
        face_units = (face_units[:, None] * self.mirror_signs[:, None]).flatten(2).flatten(0, 1)
        head_outputs = self.gaze_head(torch.cat([self.eye_dense(eye_features), face_units, head_pose], 1)).view(
            -1, 2, 4
        )
        eye_angles = ANGLE_SCALE_RAD * head_outputs[..., :2] * self.mirror_signs
        eye_spread = convert_to_spread_rad(head_outputs[..., 2:])
        precision = eye_spread**-2
        return BatchOutputs(
            angles_rad=(eye_angles * precision).sum(1) / precision.sum(1),
            spread_rad=FUSED_SPREAD_FACTOR * precision.sum(1).rsqrt(),
            maps=maps,
            eye_logits=self.eye_classifier(torch.cat([eye_features, head_pose], 1)).view(-1, 2),
            eye_angles_rad=eye_angles,
            eye_spread_rad=eye_spread,
        )
