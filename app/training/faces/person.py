"""Samples a synthetic person: head shape, lids, eyeballs, coloring and glasses."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from .glasses import Glasses, sample_glasses
from .head_model import IDENTITY_MODES, SKIN_VERTICES, HeadModel
from .skin import Coloring, paint_skin, sample_coloring

GLASSES_PROBABILITY = 0.5
_EYE_X, _EYE_Y = 3.17, 3.5  # the center of the neutral head's eye opening


@dataclass(frozen=True)
class Eyeballs:
    """Lengths in centimeters. Pairs are the person's right, then left."""

    centers: Array  # (2, 3) in the head frame
    kappa_rad: Array  # (2, 2): how far the optical axis lies to the person's left of, and above, the visual axis
    radius: float
    cornea_radius: float
    limbus_radius: float
    iris_rgb: Array
    sclera_rgb: Array
    pattern_seed: float


@dataclass(frozen=True)
class Person:
    vertices: Array
    lid_opening: float  # relative to the neutral head's; lid movements scale with it
    lid_fullness: float  # from 0, creased, to 1, full and with an epicanthic fold
    lid_droop: float  # the upper lids' closure at rest, from 0 to 1
    lid_gain: float  # how closely the lids follow vertical gaze
    socket_shadow: float  # 1 for deep-set eyes, less for a flat face
    eyes: Eyeballs
    coloring: Coloring
    skin_rgb: Array
    lash_length: Array  # upper and lower, as fractions of the model's lash cards
    lash_density: float
    glasses: Glasses | None


def sample_person(model: HeadModel, rng: Generator) -> Person:
    weights = rng.normal(size=IDENTITY_MODES).clip(-2.5, 2.5).astype(np.float32)
    vertices = model.vertices + np.tensordot(weights, model.identity, 1)
    fullness = rng.uniform(0.4, 1) if rng.random() < 0.5 else rng.uniform(0, 0.3)
    opening = float(np.clip(rng.normal(1.17 - 0.2 * fullness, 0.15), 0.65, 1.5))
    vertices += _sample_eye_region_offsets(model, opening, fullness, rng) + _sample_hair_offsets(model, rng)
    coloring = sample_coloring(rng)
    eyes = _sample_eyeballs(model, vertices, coloring.skin_rgb, rng)
    return Person(
        vertices=vertices,
        lid_opening=opening,
        lid_fullness=fullness,
        lid_droop=0.15 * rng.random() ** 3,
        lid_gain=rng.uniform(0.7, 1.3),
        socket_shadow=rng.uniform(0.75, 1.05) - 0.3 * fullness,
        eyes=eyes,
        coloring=coloring,
        skin_rgb=paint_skin(model, coloring, fullness, rng),
        lash_length=np.array([rng.uniform(0.35, 1.0), rng.uniform(0.1, 0.6)]),
        lash_density=rng.uniform(0.25, 1.0),
        glasses=sample_glasses(eyes.centers, rng) if rng.random() < GLASSES_PROBABILITY else None,
    )


def _sample_eye_region_offsets(model: HeadModel, opening: float, fullness: float, rng: Generator) -> Array:
    """Lid shapes that the identity modes lack: narrow, slanted, hooded and epicanthic lids, and bags."""
    x, y, z = model.vertices.T
    outward, vertical = np.abs(x) - _EYE_X, y - _EYE_Y

    def compute_bump(center_outward: float, center_up: float, width: float, height: float) -> Array:
        weight: Array = np.exp(
            -(((outward - center_outward) / width) ** 2) - ((vertical - center_up) / height) ** 2
        ) * (z > 6)
        return weight

    eye_weight, fold_weight = compute_bump(0, 0, 2.2, 1.3), compute_bump(rng.uniform(-0.3, 0.6), 1.0, 1.5, 0.42)
    hood_offset = rng.uniform(0, 0.08) + fullness * rng.uniform(0.05, 0.2)
    offsets = np.zeros_like(model.vertices)
    offsets[:, 0] = np.sign(x) * (
        eye_weight * outward * rng.normal(0.02, 0.07) + compute_bump(-1.3, 0, 0.5, 0.6) * 0.12 * fullness
    )
    offsets[:, 1] = (
        eye_weight * (vertical * (opening - 1) + outward * rng.normal(0.07 * fullness, 0.06) + rng.normal(0, 0.02))
        - fold_weight * hood_offset
        - compute_bump(-1.0, 0.35, 0.55, 0.35) * fullness * rng.uniform(0, 0.14)
        + compute_bump(rng.uniform(-0.6, 0.8), -0.5, 0.7, 0.35) * rng.normal(0, 0.05)
    )
    offsets[:, 2] = (
        fold_weight * hood_offset * 1.4
        + compute_bump(0, -1.0, 1.2, 0.35) * rng.uniform(0, 0.16)
        - (compute_bump(-_EYE_X, 0, 1.3, 1.8) * 0.5 + compute_bump(-0.8, 2.0, 2.4, 0.9) * 0.3) * fullness
    )
    for sclera in model.scleras:
        offsets[np.unique(sclera)] = 0
    return offsets


def _sample_hair_offsets(model: HeadModel, rng: Generator) -> Array:
    """Displace the scalp outward, so that the hair texture has volume."""
    _, y, z = model.vertices.T
    scalp_weight = np.clip((y + 0.55 * (9 - z) - 9) / 3, 0, 1) * (y > 3)
    scalp_weight[SKIN_VERTICES:] = 0
    offsets: Array = (model.vertices - (0, 3, 1)) * (scalp_weight * rng.uniform(0.02, 0.22))[:, None]
    return offsets.astype(np.float32)


def _sample_eyeballs(model: HeadModel, vertices: Array, skin_rgb: Array, rng: Generator) -> Eyeballs:
    radius = rng.uniform(1.15, 1.27)
    # The model's own eyeballs are too large, so the rendered ones are positioned just behind their front surface.
    sclera_vertices = [vertices[np.unique(sclera)] for sclera in model.scleras]
    centers = np.array(
        [
            [*((eyeball.min(0) + eyeball.max(0)) / 2)[:2], eyeball[:, 2].max() - radius - 0.13]
            for eyeball in sclera_vertices
        ]
    )
    outward = np.array([[-1, 1, 1], [1, 1, 1]])
    centers += outward * rng.normal((0.03, 0.04, 0), (0.03, 0.03, 0.04)) + rng.normal(0, 0.012, (2, 3))
    kappa_deg = outward[:, :2] * rng.normal((4.5, -1), (1.5, 1.2)) + rng.normal(0, 0.5, (2, 2))
    if rng.random() < 0.75:  # brown
        iris_rgb = np.array([1, rng.uniform(0.45, 0.7), rng.uniform(0.25, 0.5)]) * np.exp(rng.uniform(-4.8, -2.6))
    else:
        iris_rgb = (
            np.array([rng.uniform(0.5, 1), 1, rng.uniform(0.5, 1.4)])
            * rng.uniform(0.1, 0.4)
            * np.sqrt(skin_rgb[1])
            * 0.7
        )
    # On a webcam the sclera is seldom much brighter than light skin.
    sclera_reflectance = np.sqrt(skin_rgb[1]) * np.exp(rng.uniform(-1.15, 0.3))
    return Eyeballs(
        centers=centers,
        kappa_rad=np.radians(kappa_deg),
        radius=radius,
        cornea_radius=rng.uniform(0.74, 0.83),
        limbus_radius=rng.uniform(0.55, 0.63),
        iris_rgb=iris_rgb,
        sclera_rgb=np.array([1, rng.uniform(0.82, 0.97), rng.uniform(0.68, 0.95)]) * sclera_reflectance,
        pattern_seed=rng.uniform(0, 100),
    )
