"""The random anatomy, reflectance and lighting of a simulated eye.

Eye coordinates are in iris radii from the center of the lid opening, with u along the opening and v down.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array

TEXTURE_SIZE = 384
TEXELS_PER_RADIUS = 16.0


class EyeModel(NamedTuple):
    """Lengths are in iris radii. Levels and contrasts are log brightness, relative to the skin."""

    half_width: float
    upper_lid_height: float  # distance of each lid from the center
    lower_lid_height: float
    lid_skew: float
    lid_gaze_gain: float  # vertical lid displacement per radian of pitch
    lid_bulge: float  # lid displacement by the cornea beneath it
    skin_drag: float  # horizontal skin displacement per unit of iris displacement
    eyeball_u: float
    eyeball_v: float
    camera_yaw_rad: float
    camera_pitch_rad: float
    pupil_radius: float
    pupil_parallax: float  # displacement of the pupil from the iris center, per unit of iris displacement
    iris_aspect: float
    sclera_level: float
    sclera_gradient: float  # lateral light can leave one edge of the iris without contrast
    sclera_gaze_shading: float
    iris_level: float
    pupil_level: float
    limbus_blur: float
    lash_line_contrast: float
    lash_line_width: float  # dense lashes form one dark band, which has no contrast against a dark iris
    lid_shadow_contrast: float  # shadow above the upper lid, which disappears as the lid closes
    lid_shadow_width: float
    corner_shadow: float  # its sign selects the corner
    black_level: float  # below this level, dark current dominates a pixel's response
    upper_lash_contrast: float
    lower_lash_contrast: float
    lash_density: float
    lash_length: float
    lash_slant: float
    iris_texture_contrast: float
    sclera_texture_contrast: float
    glint_gain: float  # glint displacement per unit of iris displacement
    glints: Array  # (n, 5): u, v, radius, aspect ratio and contrast
    face_texture: Array
    detail_texture: Array


def generate_eye(rng: Generator) -> EyeModel:
    """Sample an eye. Half have a dark iris, as in visible light, whose limbus is the only strong edge."""
    has_dark_iris = rng.random() < 0.55
    is_dim = has_dark_iris and rng.random() < 0.6
    is_narrow = rng.random() < 0.35
    lid_contrast = rng.uniform(0.05, 0.4) if rng.random() < 0.25 else 1.0
    lid_mobility = rng.uniform(0.05, 0.4) if rng.random() < 0.3 else rng.uniform(0.6, 1.2)
    sclera_level = rng.uniform(-0.3, 0.6) + (0.3 if is_dim else 0)
    iris_level = sclera_level - (rng.uniform(0.8, 2.2) if has_dark_iris else rng.uniform(0.25, 1.4))
    return EyeModel(
        half_width=rng.uniform(1.7, 2.7),
        upper_lid_height=rng.uniform(0.25, 0.65) if is_narrow else rng.uniform(0.55, 1.25),
        lower_lid_height=rng.uniform(0.4, 0.85) if is_narrow else rng.uniform(0.55, 1.15),
        lid_skew=rng.normal(0, 0.22),
        lid_gaze_gain=1.35 * max(lid_mobility, 0.5),
        lid_bulge=lid_mobility * rng.uniform(0, 0.18),
        skin_drag=lid_mobility * rng.uniform(0.01, 0.13),
        eyeball_u=rng.uniform(-0.5, 0.5),
        eyeball_v=rng.uniform(-0.2, 0.15),
        camera_yaw_rad=rng.normal(0, 0.2),
        camera_pitch_rad=rng.normal(-0.05, 0.09),
        pupil_radius=rng.uniform(0.22, 0.62),
        pupil_parallax=rng.normal(0, 0.025),
        iris_aspect=rng.uniform(0.9, 1.03),
        sclera_level=sclera_level,
        sclera_gradient=rng.normal(0, 0.4),
        sclera_gaze_shading=rng.normal(0, 0.2),
        iris_level=iris_level,
        pupil_level=iris_level - (rng.uniform(0, 0.6) * rng.random() if has_dark_iris else rng.uniform(0.4, 1.7)),
        limbus_blur=rng.uniform(0.06, 0.2),
        lash_line_contrast=lid_contrast * (rng.uniform(0.7, 2.0) if is_dim else rng.uniform(0.1, 1.4)),
        lash_line_width=rng.uniform(0.08, 0.28) if rng.random() < (0.9 if is_dim else 0.4) else 0.06,
        lid_shadow_contrast=rng.uniform(0, 1.1) * rng.choice([0, 1, 1]),
        lid_shadow_width=rng.uniform(0.4, 1.3),
        corner_shadow=rng.uniform(-1.1, 1.1) if is_dim else 0.0,
        black_level=iris_level + rng.uniform(-0.3, 0.4) if is_dim else -9.0,
        upper_lash_contrast=lid_contrast * rng.uniform(0.2, 1.7),
        lower_lash_contrast=lid_contrast * rng.uniform(0.05, 1.3),
        lash_density=rng.uniform(0, 1.3),
        lash_length=rng.uniform(0.35, 1.4),
        lash_slant=rng.normal(0, 0.4),
        iris_texture_contrast=rng.uniform(0.02, 0.2),
        sclera_texture_contrast=rng.uniform(0.01, 0.12),
        glint_gain=rng.uniform(0.35, 0.75),
        glints=_generate_glints(rng),
        face_texture=_generate_face_texture(rng) * np.float32(np.sqrt(lid_contrast)),
        detail_texture=generate_noise_texture(220, rng),
    )


def generate_noise_texture(cell_count: int, rng: Generator) -> Array:
    """Return value noise with `cell_count` cells along each side."""
    cells = rng.standard_normal((cell_count, cell_count), np.float32)
    return cv2.resize(cells, (TEXTURE_SIZE, TEXTURE_SIZE), interpolation=cv2.INTER_CUBIC)


def _generate_glints(rng: Generator) -> Array:
    """Sample corneal reflections: small ones of LEDs, and large, saturated ones of lamps, windows and screens."""
    glints = []
    for _ in range(rng.choice([0, 0, 1, 1, 1, 2, 2, 3, 5])):
        is_strong = rng.random() < 0.35
        radius = rng.uniform(0.1, 0.3) if is_strong else rng.uniform(0.04, 0.16)
        contrast = rng.uniform(1.8, 4) if is_strong else rng.uniform(0.4, 2.2)
        glints.append((*rng.normal(0, (0.4, 0.33)), radius, np.exp(rng.normal(0, 0.3)), contrast))
    return np.array(glints, np.float32).reshape(-1, 5)


def _generate_face_texture(rng: Generator) -> Array:
    """Sample pores, shading, and the edges that are not part of the eye: face outline, creases, glasses and brow."""
    features = np.zeros((TEXTURE_SIZE, TEXTURE_SIZE), np.float32)

    def draw_arc(center: Array, axes: Array, angles_deg: tuple[int, int], width: float, level: float) -> None:
        """Draw on `features`. A `width` of zero fills the ellipse."""
        thickness = max(1, round(width * TEXELS_PER_RADIUS)) if width else cv2.FILLED
        center_texels = np.rint(center * TEXELS_PER_RADIUS + TEXTURE_SIZE / 2).astype(int).tolist()
        axes_texels = np.rint(axes * TEXELS_PER_RADIUS).astype(int).tolist()
        cv2.ellipse(features, center_texels, axes_texels, rng.normal(0, 8), *angles_deg, (level,), thickness)

    if rng.random() < 0.6:  # face outline
        center = np.array([rng.choice([-1, 1]) * rng.uniform(9.5, 13), rng.normal(2, 2)])
        draw_arc(center, np.array([6, 14]), (0, 360), 0, float(rng.choice([-1.5, -0.8, 0.8])))
    for _ in range(rng.integers(4)):  # creases of the upper lid
        axes = rng.uniform((2.3, 1.3), (3.2, 2.5))
        draw_arc(rng.normal((0, 0.4), (0.4, 0)), axes, (205, 335), rng.uniform(0.06, 0.2), -rng.uniform(0.1, 0.8))
    for _ in range(rng.integers(3)):  # creases of the lower lid
        draw_arc(rng.normal(0, (0.5, 0)), rng.uniform((2, 1.3), (3, 2.4)), (30, 150), 0.08, -rng.uniform(0.1, 0.4))
    if rng.random() < 0.25:  # glasses
        draw_arc(rng.normal(0, 0.7, 2), rng.uniform((3.4, 2.3), (4.6, 3.4)), (0, 360), rng.uniform(0.1, 0.5), -1.2)
    for _ in range(rng.integers(7)):  # moles and specular highlights
        draw_arc(rng.normal(0, 2.6, 2), rng.uniform(0.06, 0.35, 2), (0, 360), 0, rng.normal(0, 1))
    edges = cv2.GaussianBlur(features, (0, 0), rng.uniform(0.6, 1.3))

    features[:] = 0
    brow_center = np.array([rng.normal(0, 0.6), rng.uniform(-2.2, -1.0)])
    draw_arc(brow_center, np.array([3.6, 1.9]), (205, 335), rng.uniform(0.5, 1.1), 1)
    brow = cv2.GaussianBlur(features, (0, 0), 3) * rng.uniform(0, 0.8) * (0.6 * generate_noise_texture(200, rng) - 1)
    pores = generate_noise_texture(200, rng) * rng.uniform(0.01, 0.12) * np.exp(0.8 * generate_noise_texture(16, rng))
    return np.asarray(edges + brow + pores + 0.15 * generate_noise_texture(20, rng), np.float32)
