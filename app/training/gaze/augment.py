"""Batch augmentation: mirroring, geometric changes, illumination, glare and occlusion."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional as F

from ..examples import EyeState
from .dataset import GROUP_SIZE, Examples
from .distortions import distort_renders
from .random_source import RandomSource

FIVE_FOLD_SHIFT = 0.04  # of a crop's side
OCCLUSION_PROBABILITY = 0.02  # per eye
MISPLACEMENT_PROBABILITY = 0.01  # per eye
_HEAD_POSE_CUE_NOISE = 0.04
_EYE_CUE_NOISE = 0.05


def augment(batch: Examples, is_real: bool, person_rows: int = GROUP_SIZE, camera_rows: int = 1) -> Examples:
    """Return `batch`, which is all real or all rendered, with float crops.

    Mirroring and anatomy are constant over `person_rows` consecutive rows, and image quality over `camera_rows`.
    """
    person_rng, camera_rng, frame_rng = (
        RandomSource(len(batch), repeat_count, batch.crops.shape[-1], batch.crops.device)
        for repeat_count in (person_rows, camera_rows, 1)
    )
    batch = _mirror(batch, person_rng.sample_mask(0.5))
    crops = _flip_left_eye(batch.crops).float()
    crops = apply_five_fold_shift(crops) if is_real else distort_renders(crops, person_rng, camera_rng, frame_rng)
    crops = _augment_illumination(crops, camera_rng)
    face = _occlude_face(crops[:, :1], frame_rng)
    eyes, is_occluded = _occlude_eyes(_add_glare(crops[:, 1:], camera_rng, frame_rng), face, frame_rng)
    return replace(
        batch,
        crops=_flip_left_eye(torch.cat([face, eyes], 1)).clamp(0, 255).round(),
        cues=_perturb_cues(batch.cues, person_rng, frame_rng),
        eye_states=batch.eye_states.masked_fill(is_occluded, EyeState.OCCLUDED),
    )


def apply_five_fold_shift(crops: Tensor) -> Tensor:
    """The paper's augmentation: each eye crop is unchanged, or is shifted toward one of its four corners."""
    side_px = crops.shape[-1]
    offsets = torch.tensor([(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]) * round(FIVE_FOLD_SHIFT * side_px)
    shifts = offsets[torch.randint(len(offsets), crops.shape[:2])]
    shifts[:, 0] = 0
    rows, columns = (torch.arange(side_px) + shifts[..., None]).clamp(0, side_px - 1).to(crops.device).unbind(2)
    return crops.take_along_dim(rows[..., None], 2).take_along_dim(columns[..., None, :], 3)


def _flip_left_eye(crops: Tensor) -> Tensor:
    """With the left eye mirrored, one warp changes both eyes symmetrically."""
    return torch.cat([crops[:, :2], crops[:, 2:].flip(3)], 1)


def _mirror(batch: Examples, mask: Tensor) -> Examples:
    def negate_first_column(values: Tensor) -> Tensor:
        return torch.cat([-values[:, :1], values[:, 1:]], 1)

    crops = torch.cat([batch.crops[:, :1], batch.crops[:, 1:].flip(1)], 1).flip(3)
    head_pose, right_eye, left_eye = map(negate_first_column, torch.split(batch.cues, [2, 4, 4], 1))
    row_mask = mask.view(-1, 1)
    return replace(
        batch,
        crops=torch.where(mask, crops, batch.crops),
        cues=torch.where(row_mask, torch.cat([head_pose, left_eye, right_eye], 1), batch.cues),
        angles_rad=torch.where(row_mask, negate_first_column(batch.angles_rad), batch.angles_rad),
        eye_states=torch.where(row_mask, batch.eye_states.flip(1), batch.eye_states),
    )


def _perturb_cues(cues: Tensor, person_rng: RandomSource, frame_rng: RandomSource) -> Tensor:
    """The face mesh behaves differently on real faces, so the network must not depend on exact cues."""
    noise = (person_rng.sample_normal(cues.shape[1]) + 0.6 * frame_rng.sample_normal(cues.shape[1])).flatten(1)
    return cues + torch.cat([_HEAD_POSE_CUE_NOISE * noise[:, :2], _EYE_CUE_NOISE * noise[:, 2:]], 1)


def _augment_illumination(crops: Tensor, camera_rng: RandomSource) -> Tensor:
    """Add shading, dark eye sockets, gamma, underexposure, and the clipped highlights of some cameras."""
    x, y = camera_rng.get_coordinates()
    shading = 0.3 * camera_rng.sample_uniform() * camera_rng.sample_field(3, 4)
    shading[:, 1:] -= 1.2 * camera_rng.sample_uniform() ** 3 * (-2 * (x**2 + y**2)).exp()
    mean = crops.mean((1, 2, 3), keepdim=True) + 1
    relative_intensity = (((crops + 1) / mean).log() * (0.3 * camera_rng.sample_normal()).exp() + shading).exp()
    clipping_level = torch.where(camera_rng.sample_mask(0.12), 0.95 + 0.6 * camera_rng.sample_uniform(), torch.inf)
    exposure = 1 - 0.5 * camera_rng.sample_uniform() * camera_rng.sample_mask(0.15)
    return torch.minimum(relative_intensity, clipping_level) * (mean * exposure) - 1


def _add_glare(eyes: Tensor, camera_rng: RandomSource, frame_rng: RandomSource) -> Tensor:
    """A reflection of the screen, and a haze that occludes part of the eye."""
    x, y = frame_rng.get_coordinates()
    mean = eyes.mean((2, 3), keepdim=True)
    squared_x, squared_y = (
        ((axis - 0.45 * frame_rng.sample_normal(2)) / (0.05 + 0.3 * camera_rng.sample_uniform(2) ** 2)) ** 2
        for axis in (x, y)
    )
    brightness = mean * frame_rng.sample_uniform(2) * camera_rng.sample_mask(0.2, 2)
    eyes = eyes + brightness * (-(squared_x + squared_y).square()).exp()
    opacity = (3 * (frame_rng.sample_field(2, 5) - 0.4)).clamp(0, 1) * (
        frame_rng.sample_uniform(2) * camera_rng.sample_mask(0.1, 2)
    )
    return torch.lerp(eyes, mean * (1 + frame_rng.sample_uniform(2)), opacity)


def _occlude_face(face: Tensor, frame_rng: RandomSource) -> Tensor:
    """A hand, hat or mask over part of the face."""
    opacity = (8 * (frame_rng.sample_field(1, 3) - 0.45)).clamp(0, 1) * frame_rng.sample_mask(0.4)
    level = 2 * face.mean((2, 3), keepdim=True) * frame_rng.sample_uniform()
    return torch.lerp(face, level * (1 + 0.2 * frame_rng.sample_field(1, 9)), opacity)


def _occlude_eyes(eyes: Tensor, face: Tensor, frame_rng: RandomSource) -> tuple[Tensor, Tensor]:
    """Occlude some eyes, and replace others by the lower face. Also returns the (n, 2) mask of those eyes."""
    x, y = frame_rng.get_coordinates()
    side_px = frame_rng.side
    is_covered = frame_rng.sample_mask(OCCLUSION_PROBABILITY, 2)
    is_misplaced = frame_rng.sample_mask(MISPLACEMENT_PROBABILITY, 2)
    noise_field = frame_rng.sample_field(2, 5)
    opacity = (4 * (1 + 0.15 * noise_field - torch.hypot(x, y) / (0.9 + frame_rng.sample_uniform(2)))).clamp(
        0, 1
    ) * is_covered
    level = 255 * frame_rng.sample_uniform(2) * (1 + 0.2 * frame_rng.sample_uniform(2) ** 2 * noise_field)
    lower_face = F.interpolate(face[..., side_px // 2 :, side_px // 4 : -side_px // 4], size=side_px, mode="bilinear")
    eyes = torch.where(is_misplaced, lower_face, torch.lerp(eyes, level, opacity))
    return eyes, (is_covered | is_misplaced).flatten(1)
