"""FA-iTracker with one head over both eyes, as in Ding et al., "FAU-Gaze"."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from .layers import (
    ANGLE_SCALE_RAD,
    CUE_COUNT,
    EYE_LAYERS,
    FACE_LAYERS,
    MAP_SIZE,
    BatchOutputs,
    ContrastNormalization,
    Conv,
    build_branch,
    build_dense_layers,
    build_output_layer,
    convert_to_spread_rad,
    disable_mixed_precision,
)

# The paper's sigmoid output is a point on its authors' laptop screen, here seen from the camera's axis.
PAPER_SCREEN_MM = (294.0, 165.0)
PAPER_DISTANCE_MM = 450.0
_PAPER_LAYERS = (Conv(11, 32, stride=4, pool=True), Conv(5, 48, pool=True), Conv(3, 96, pool=True))


@dataclass(frozen=True)
class JointConfig:
    crop_px: int
    eye_layers: tuple[Conv, ...]
    face_layers: tuple[Conv, ...]
    shared_eyes: bool  # one branch serves both eyes, with the left eye mirrored
    batch_norm: bool
    landmark_cues: bool
    screen_output: bool  # a sigmoid screen point, rather than a direction


PAPER_CONFIG = JointConfig(
    224, _PAPER_LAYERS, _PAPER_LAYERS, shared_eyes=False, batch_norm=False, landmark_cues=False, screen_output=True
)
SINGLE_CONFIG = JointConfig(
    56, EYE_LAYERS, FACE_LAYERS, shared_eyes=True, batch_norm=True, landmark_cues=True, screen_output=False
)


class JointNetwork(nn.Module):
    """It has no estimate per eye, so the per-eye outputs repeat the joint ones."""

    STORED_LAYER_NAMES: ClassVar = {
        "face_branch": "conv_face",
        "eye_branch": "conv_eyes",
        "face_dense": "fc_face",
        "eye_dense": "fc_eyes",
        "eye_fusion": "fc_fusion",
        "joint_dense": "fc1",
        "gaze_output": "fc2",
        "spread_output": "fc_spread",
        "eye_classifier": "eye_classifiers",
    }

    def __init__(self, config: JointConfig) -> None:
        super().__init__()
        self.config = config
        self.crop_px = config.crop_px
        branch_count = 1 if config.shared_eyes else 2
        build_dense = partial(build_dense_layers, batch_norm=config.batch_norm)
        self.normalize_contrast = ContrastNormalization(config.crop_px)
        self.face_branch = build_branch(config.face_layers, config.batch_norm)
        self.eye_branch = nn.ModuleList(build_branch(config.eye_layers, config.batch_norm) for _ in range(branch_count))
        self.face_dense = build_dense(MAP_SIZE, 64, 32)
        self.eye_dense = nn.ModuleList(build_dense(MAP_SIZE, 64) for _ in range(branch_count))
        self.eye_fusion = build_dense(128, 64)
        self.joint_dense = build_dense(64 + 32 + (CUE_COUNT if config.landmark_cues else 0), 128)
        self.gaze_output = build_output_layer(128, 2)
        self.spread_output = nn.Linear(128, 2)
        self.eye_classifier = nn.ModuleList(
            build_dense_layers(MAP_SIZE, 32, batch_norm=False).append(nn.Linear(32, 2)) for _ in range(2)
        )
        if not config.batch_norm:  # PyTorch's default initialization would attenuate the signal at every layer
            for layer in self.modules():
                if isinstance(layer, nn.Conv2d | nn.Linear) and layer not in (self.gaze_output, self.spread_output):
                    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")

    def forward(self, crops: Tensor, cues: Tensor) -> BatchOutputs:
        """`crops` is (n, 3, side, side) with gray levels up to 255, and `cues` is (n, 10)."""
        face, right_eye, left_eye = torch.split(self.normalize_contrast(crops), 1, 1)
        eye_maps = _apply_to_eyes(self.eye_branch, right_eye, left_eye.flip(3) if self.config.shared_eyes else left_eye)
        maps = torch.stack([self.face_branch(face), *eye_maps], 1).float()
        with disable_mixed_precision(crops):
            return self._run_heads(maps, cues)

    def _run_heads(self, maps: Tensor, cues: Tensor) -> BatchOutputs:
        face, right_eye, left_eye = maps.relu().flatten(2).unbind(1)
        eye_units = torch.cat(_apply_to_eyes(self.eye_dense, right_eye, left_eye), 1)
        inputs = [self.eye_fusion(eye_units), self.face_dense(face)]
        if self.config.landmark_cues:
            inputs.append(cues)
        hidden = self.joint_dense(torch.cat(inputs, 1))
        logits = self.gaze_output(hidden)
        angles = _convert_screen_to_angles(logits.sigmoid()) if self.config.screen_output else ANGLE_SCALE_RAD * logits
        spread = convert_to_spread_rad(self.spread_output(hidden))
        class_logits = torch.stack(_apply_to_eyes(self.eye_classifier, right_eye, left_eye), 1)
        return BatchOutputs(
            angles_rad=angles,
            spread_rad=spread,
            maps=maps,
            eye_logits=class_logits[..., 1] - class_logits[..., 0],
            eye_angles_rad=torch.stack([angles, angles], 1),
            eye_spread_rad=torch.stack([spread, spread], 1),
        )


def _apply_to_eyes(modules: nn.ModuleList, right_eye: Tensor, left_eye: Tensor) -> list[Tensor]:
    """Apply one shared module to both eyes in one batch, or each eye's own module."""
    if len(modules) == 1:
        return list(modules[0](torch.cat([right_eye, left_eye])).chunk(2))
    return [modules[0](right_eye), modules[1](left_eye)]


def _convert_screen_to_angles(points: Tensor) -> Tensor:
    tan_yaw = (0.5 - points[:, 0]) * PAPER_SCREEN_MM[0] / PAPER_DISTANCE_MM
    vertical_slope = points[:, 1] * PAPER_SCREEN_MM[1] / PAPER_DISTANCE_MM
    return torch.stack([tan_yaw.atan(), (vertical_slope * torch.rsqrt(1 + tan_yaw.square())).atan()], 1)
