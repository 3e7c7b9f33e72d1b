"""A room's illumination, as radiance from a fixed set of directions around the head."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array, normalize_vectors

_DIRECTION_COUNT = 96
_KEY_LIGHT_DIRECTIONS = ((0, 1, 0.25), (1, 0.25, 0.3), (-1, 0.25, 0.3), (0, 0.3, 1))  # ceiling, either side, front
_KEY_LIGHT_PROBABILITIES = (0.42, 0.19, 0.19, 0.2)


def _build_fibonacci_sphere(point_count: int) -> Array:
    height = 1 - (2 * np.arange(point_count) + 1) / point_count
    azimuth = np.arange(point_count) * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(azimuth), height, radius * np.sin(azimuth)]).astype(np.float32)


DIRECTIONS = _build_fibonacci_sphere(_DIRECTION_COUNT)


@dataclass(frozen=True)
class Lighting:
    """Directions are in the head frame. The three lamps are the key light, a fill light and the screen."""

    lamp_directions: Array  # (3, 3)
    lamp_sizes: Array  # (3,) angular radii
    lamp_rgb: Array  # (3, 3) the power of each lamp
    ambient: Array  # (96, 1) radiance for each of DIRECTIONS
    glints: Array  # (3,) the brightness of each lamp's corneal reflection
    gloss: float
    lid_shadow: float
    reflection_seed: int  # for the reflections in glasses
    brightness: float  # the linear value that auto-exposure gives to the face

    def compute_radiance_rgb(self) -> Array:
        """(96, 3), for each of DIRECTIONS."""
        lobes = np.exp((DIRECTIONS @ self.lamp_directions.T - 1) / self.lamp_sizes**2)
        return np.asarray(lobes / lobes.sum(0) @ self.lamp_rgb + self.ambient, np.float32)

    def rotate_lamps(self, rotation: Array) -> Lighting:
        return replace(self, lamp_directions=self.lamp_directions @ rotation.T)


def sample_lighting(rng: Generator) -> Lighting:
    """The lighting of a head that faces the camera."""
    key_direction = _KEY_LIGHT_DIRECTIONS[rng.choice(len(_KEY_LIGHT_DIRECTIONS), p=_KEY_LIGHT_PROBABILITIES)]
    directions = rng.normal([key_direction, (0, 0.4, 0.4), (0, -0.2, 1)], [[0.3], [0.8], [0.25]])
    sizes = rng.uniform((0.12, 0.1, 0.15), (0.6, 0.5, 0.4))
    powers = np.array([1, rng.random() ** 3, rng.random() ** 3 * 0.8])
    ambient = (1 + rng.uniform(0, 0.95) * DIRECTIONS[:, 1:2]) * np.exp(rng.uniform(-2.6, 1.4)) / _DIRECTION_COUNT
    return Lighting(
        lamp_directions=normalize_vectors(directions),
        lamp_sizes=sizes,
        lamp_rgb=powers[:, None] * rng.normal(1, 0.08, (3, 3)),
        ambient=ambient,
        glints=np.minimum(powers**0.7 * 0.08 * rng.random(3) ** 1.5 / sizes**2, 3),
        gloss=rng.uniform(0.01, 0.16),
        lid_shadow=rng.uniform(0.3, 0.9),
        reflection_seed=int(rng.integers(2**32)),
        brightness=float(np.exp(rng.uniform(np.log(0.06), np.log(0.8)))),
    )
