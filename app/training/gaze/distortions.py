"""Distortions of rendered crops. They add the variety of shape, texture and image quality that real crops have.

Each function takes and returns (n, 3, side, side) gray levels: the face, the right eye and the mirrored left eye.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from .random_source import RandomSource

DISTORTION_PROBABILITY = 0.5  # of each optional distortion


def distort_renders(
    crops: Tensor, person_rng: RandomSource, camera_rng: RandomSource, frame_rng: RandomSource
) -> Tensor:
    """`person_rng` samples the anatomy, `camera_rng` the image quality, and `frame_rng` the other parameters."""
    crops = _warp_crops(crops, person_rng, frame_rng)
    crops = _draw_curves(crops, person_rng, frame_rng)
    crops = _thicken_dark_lines(crops, camera_rng)
    crops = _apply_random_convolution(crops, camera_rng)
    crops = _add_multiplicative_noise(crops, camera_rng)
    crops = _perturb_tone_curve(crops, camera_rng)
    return _degrade_detail(crops, camera_rng, frame_rng)


def _warp_crops(crops: Tensor, person_rng: RandomSource, frame_rng: RandomSource) -> Tensor:
    """Give each person another eye size and lid shape, and each crop the jitter of the landmarks."""
    x, y = frame_rng.get_coordinates()
    eye_scale = 0.06 * person_rng.sample_normal()
    narrowing = 0.2 * person_rng.sample_uniform() ** 2
    flow_x, flow_y = (0.045 * person_rng.sample_field(2, 4) + 0.015 * person_rng.sample_field(2, 8)).chunk(2, 1)
    scale = 1 + 0.035 * frame_rng.sample_normal(3)
    roll = 0.035 * frame_rng.sample_normal(3)
    source_x = x * (scale + 0.02 * frame_rng.sample_normal(3)) + (0.035 * frame_rng.sample_normal(3) - roll * y)
    source_y = y * (scale + 0.02 * frame_rng.sample_normal(3)) + (0.035 * frame_rng.sample_normal(3) + roll * x)
    grid = torch.stack([source_x, source_y], -1)
    grid[:, 1:] += torch.stack([flow_x + eye_scale * x, flow_y + (eye_scale + narrowing) * y], -1)
    warped = F.grid_sample(crops.flatten(0, 1)[:, None], grid.flatten(0, 1), padding_mode="border", align_corners=False)
    return warped.view_as(crops)


def _draw_curves(crops: Tensor, person_rng: RandomSource, frame_rng: RandomSource) -> Tensor:
    """Thin parabolas, like wire frames, hair and wrinkles. Their offset varies slightly between frames."""
    x, y = frame_rng.get_coordinates()
    mean = crops.mean((2, 3), keepdim=True)
    for _ in range(2):
        angle = 0.6 * person_rng.sample_normal(3)
        tangential = x * angle.cos() + y * angle.sin()
        normal = y * angle.cos() - (
            x * angle.sin() + 0.6 * person_rng.sample_normal(3) + 0.08 * frame_rng.sample_normal()
        )
        distance = (normal - 0.3 * person_rng.sample_normal(3) * tangential**2) / (
            0.02 + 0.06 * person_rng.sample_uniform()
        )
        opacity = 0.85 * person_rng.sample_mask(DISTORTION_PROBABILITY / 2, 3)
        crops = torch.lerp(crops, 1.6 * mean * person_rng.sample_uniform(), opacity * (-distance.square()).exp())
    return crops


def _thicken_dark_lines(crops: Tensor, camera_rng: RandomSource) -> Tensor:
    """Blend with a grayscale erosion, like dense lashes, makeup or a camera's contrast enhancement."""
    eroded = -F.max_pool2d(-crops, 3, 1, 1)
    return torch.lerp(crops, eroded, camera_rng.sample_uniform() * camera_rng.sample_mask(DISTORTION_PROBABILITY / 2))


def _apply_random_convolution(crops: Tensor, camera_rng: RandomSource) -> Tensor:
    """Change local texture but not shapes (Xu et al., ICLR 2021)."""
    kernels = 0.25 * camera_rng.sample_normal(9) * camera_rng.sample_mask(DISTORTION_PROBABILITY)
    kernels = (kernels - kernels.mean(1, keepdim=True)).view(-1, 1, 3, 3)
    padded = F.pad(crops, (2, 2, 2, 2), "replicate").transpose(0, 1)
    return (crops + F.conv2d(padded, kernels, dilation=2, groups=len(crops)).transpose(0, 1)).clamp(min=0)


def _add_multiplicative_noise(crops: Tensor, camera_rng: RandomSource) -> Tensor:
    amplitude = camera_rng.sample_uniform() * camera_rng.sample_mask(DISTORTION_PROBABILITY)
    return crops * (amplitude * (0.13 * camera_rng.sample_field(3, 9) + 0.07 * camera_rng.sample_field(3, 20))).exp()


def _perturb_tone_curve(crops: Tensor, camera_rng: RandomSource) -> Tensor:
    """Add a sinusoid of the gray level. The curve stays monotonic."""
    mean = crops.mean((2, 3), keepdim=True)
    std = crops.std((2, 3), keepdim=True) + 1
    amplitude = 0.45 * (2 * camera_rng.sample_uniform() - 1) * camera_rng.sample_mask(DISTORTION_PROBABILITY)
    return (
        crops + std * amplitude * ((crops - mean) * (2 / std) + math.tau * camera_rng.sample_uniform()).sin()
    ).relu()


def _degrade_detail(crops: Tensor, camera_rng: RandomSource, frame_rng: RandomSource) -> Tensor:
    """Blur the eyes, add sensor noise, and remove low-contrast detail as denoisers and video codecs do."""
    x, y = frame_rng.get_coordinates()
    blur_sigma = 0.01 + 0.11 * camera_rng.sample_uniform() ** 2 * camera_rng.sample_mask(DISTORTION_PROBABILITY)
    blur = (-0.5 * ((y - x) / (blur_sigma * (0.25 * camera_rng.sample_normal(2)).exp())) ** 2).softmax(-1)
    eyes = blur[:, :1] @ crops[:, 1:] @ blur[:, 1:].mT
    mean = eyes.mean((2, 3), keepdim=True)
    noise_level = 0.05 * mean * camera_rng.sample_uniform() ** 2 * camera_rng.sample_mask(DISTORTION_PROBABILITY)
    eyes = eyes + noise_level * (frame_rng.sample_field(2, 20) + frame_rng.sample_field(2, 36))
    lowpass = (-0.5 * ((y - x) / 0.14) ** 2).softmax(-1)
    threshold = 0.06 * mean * camera_rng.sample_uniform() * camera_rng.sample_mask(DISTORTION_PROBABILITY / 2)
    eyes = eyes - (eyes - lowpass @ eyes @ lowpass.T).clamp(-threshold, threshold)
    return torch.cat([crops[:, :1], eyes.relu()], 1)
