"""Paints skin, brows, lips and hair on a frontal canvas. No photograph is used."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from .head_model import LOWER_MARGINS, UPPER_MARGINS, HeadModel

CANVAS_PX = 512
CANVAS_CM = 24.0
_PX_PER_CM = CANVAS_PX / CANVAS_CM
_LIGHTEST_RGB, _DARKEST_RGB = np.array([0.72, 0.52, 0.43]), np.array([0.085, 0.04, 0.025])
_LIP_OUTLINE_CM = np.array([(0, -2.5), (0.7, -2.4), (1.7, -2.8), (2.5, -3.5), (1.8, -4.05), (1, -4.3), (0, -4.35)])
_SIDE_SIGNS = ((-1, 1), (1, 1))


@dataclass(frozen=True)
class Coloring:
    """Linear reflectances."""

    darkness: float  # of the skin, from 0 to 1
    skin_rgb: Array
    hair_rgb: Array
    shirt_rgb: Array


def sample_coloring(rng: Generator) -> Coloring:
    darkness = rng.random()
    skin = _LIGHTEST_RGB * (_DARKEST_RGB / _LIGHTEST_RGB) ** darkness * rng.normal(1, 0.05, 3)
    has_light_hair = rng.random() < 0.3 * (1 - darkness) + 0.05
    hair = np.array([1, rng.uniform(0.6, 0.9), rng.uniform(0.4, 0.7)])
    hair *= rng.uniform(0.08, 0.4) if has_light_hair else rng.uniform(0.005, 0.04)
    return Coloring(darkness, skin, hair, rng.random(3) ** 2)


def compute_canvas_vertices(model: HeadModel) -> Array:
    """The vertices for the canvas projection. The lids are lowered, so that their projected area is not zero."""
    vertices: Array = model.vertices + 0.6 * model.get_bilateral_expression("eyeBlink")
    return vertices


def project_to_canvas(points_cm: Array) -> Array:
    uv: Array = points_cm[..., :2] * np.array([1, -1]) / CANVAS_CM + 0.5
    return uv


def sample_smooth_noise(rng: Generator, cells: tuple[int, int], size: tuple[int, int]) -> Array:
    """Noise of about unit variance, of `size` (width, height), with `cells` (columns, rows) independent values."""
    return cv2.resize(rng.standard_normal(cells[::-1], np.float32), size, interpolation=cv2.INTER_CUBIC)


def paint_skin(model: HeadModel, coloring: Coloring, lid_fullness: float, rng: Generator) -> Array:
    """(512, 512, 3) uint8: the square root of the reflectance."""
    canvas = _Canvas(coloring.skin_rgb, rng)
    _paint_eyes(canvas, compute_canvas_vertices(model), coloring.skin_rgb, lid_fullness, rng)
    _paint_mouth(canvas, coloring, rng)
    _paint_hair(canvas, coloring.hair_rgb, rng)
    canvas.fill(
        [np.array([(-12, -12), (-12, -9.5), (-5, -10.5), (5, -10.5), (12, -9.5), (12, -12)])], coloring.shirt_rgb
    )
    return cv2.convertScaleAbs(canvas.image, alpha=255)


class _Canvas:
    def __init__(self, skin_rgb: Array, rng: Generator) -> None:
        size = (CANVAS_PX, CANVAS_PX)
        self.grain = sample_smooth_noise(rng, (260, 200), size)
        blotches = sum(
            sample_smooth_noise(rng, (cell_count, cell_count), size) * rng.uniform(0.005, 0.035)
            for cell_count in (8, 24, 70)
        )
        tone = 1 + blotches + self.grain * rng.uniform(0, 0.03)
        self.image: Array = cv2.merge([tone * float(channel) for channel in np.sqrt(skin_rgb)])

    def fill(
        self, shapes_cm: list[Array], rgb: Array, opacity: float = 1, blur_cm: float = 0.03, roughness: float = 0
    ) -> None:
        mask = np.zeros((CANVAS_PX, CANVAS_PX), np.uint8)
        cv2.fillPoly(mask, self._convert_to_pixels(shapes_cm), (255,), cv2.LINE_AA, 4)
        self._blend(mask, rgb, opacity, blur_cm, roughness)

    def stroke(self, lines_cm: list[Array], width_cm: float, rgb: Array, opacity: float, blur_cm: float = 0.03) -> None:
        mask = np.zeros((CANVAS_PX, CANVAS_PX), np.uint8)
        width_px = max(1, round(width_cm * _PX_PER_CM))
        cv2.polylines(mask, self._convert_to_pixels(lines_cm), False, (255,), width_px, cv2.LINE_AA, 4)
        self._blend(mask, rgb, opacity, blur_cm, 0)

    @staticmethod
    def _convert_to_pixels(shapes_cm: list[Array]) -> list[Array]:
        return [((project_to_canvas(shape) * CANVAS_PX - 0.5) * 16).astype(np.int32) for shape in shapes_cm]

    def _blend(self, mask: Array, rgb: Array, opacity: float, blur_cm: float, roughness: float) -> None:
        sigma = blur_cm * _PX_PER_CM
        x, y, width, height = cv2.boundingRect(mask)
        padding_px = int(3 * sigma) + 1
        box = np.s_[max(0, y - padding_px) : y + height + padding_px, max(0, x - padding_px) : x + width + padding_px]
        alpha = cv2.GaussianBlur(mask[box], (0, 0), sigma) * np.float32(opacity / 255)
        alpha = np.clip(alpha * (1 + roughness * self.grain[box]), 0, 1)
        self.image[box] += alpha[..., None] * (np.sqrt(rgb, dtype=np.float32) - self.image[box])


def _fit_curve(points: Array) -> Array:
    fraction = np.linspace(points[0, 0], points[-1, 0], 14)
    return np.column_stack([fraction, np.polyval(np.polyfit(points[:, 0], points[:, 1], 3), fraction)])


def _mirror_to_both_sides(left_cm: Array) -> list[Array]:
    return [left_cm * mirror for mirror in _SIDE_SIGNS]


def _paint_eyes(canvas: _Canvas, vertices: Array, skin: Array, lid_fullness: float, rng: Generator) -> None:
    upper_margin, lower_margin = _fit_curve(vertices[UPPER_MARGINS[1]]), _fit_curve(vertices[LOWER_MARGINS[1]])
    arch = np.column_stack([np.zeros(14), np.sin(np.linspace(0.35, 2.7, 14))])
    socket = np.vstack(
        [upper_margin + arch * rng.uniform(0.5, 1.3), (lower_margin - arch * rng.uniform(0.3, 1.1))[::-1]]
    )
    canvas.fill(_mirror_to_both_sides(socket), skin * (0.5, 0.42, 0.45), rng.uniform(0, 0.9), rng.uniform(0.15, 0.4))
    if rng.random() < 0.15:
        eye_shadow = np.vstack([upper_margin, (upper_margin + arch * rng.uniform(0.5, 1.1))[::-1]])
        canvas.fill(_mirror_to_both_sides(eye_shadow), rng.random(3) * 0.25, rng.uniform(0.2, 0.7), 0.15)
    crease = upper_margin + arch * rng.uniform(0.45, 0.95)
    canvas.stroke(_mirror_to_both_sides(crease), 0.07, skin * 0.25, rng.uniform(0.1, 0.9) * (1 - lid_fullness), 0.04)
    lower_creases = _mirror_to_both_sides(lower_margin - arch * rng.uniform(0.3, 0.6)) + _mirror_to_both_sides(
        lower_margin - arch * rng.uniform(0.7, 1.2)
    )
    canvas.stroke(lower_creases, 0.07, skin * 0.4, rng.uniform(0, 0.55), rng.uniform(0.05, 0.14))
    lash_rgb = np.full(3, 0.012)
    has_eyeliner = rng.random() < 0.15
    canvas.stroke(
        _mirror_to_both_sides(lower_margin[1:] - (0, 0.1)),
        0.08,
        lash_rgb,
        rng.uniform(0.3, 0.9) if has_eyeliner else rng.uniform(0.05, 0.6),
        0.05,
    )
    canvas.stroke(_mirror_to_both_sides(lower_margin[1:-1]), 0.05, skin * (1.15, 0.95, 0.95), rng.uniform(0, 0.8))
    canvas.stroke(
        _mirror_to_both_sides(upper_margin[:2]),
        0.16,
        skin * (0.85, 0.5, 0.5) * rng.uniform(0.3, 1),
        rng.uniform(0.4, 1),
        0.05,
    )
    outer_corner = upper_margin[-1]  # the lids' shadow extends past the outer corner
    corner_shadow = np.array([outer_corner - (0.25, 0), outer_corner + rng.uniform((0.05, -0.12), (0.45, 0.1))])
    canvas.stroke(_mirror_to_both_sides(corner_shadow), rng.uniform(0.08, 0.25), skin * 0.15, rng.uniform(0, 0.9), 0.08)
    canvas.stroke(
        _mirror_to_both_sides(upper_margin[rng.integers(3) :] + (0, 0.05)),
        rng.uniform(0.05, 0.17) + 0.14 * has_eyeliner,
        lash_rgb,
        rng.uniform(0.55, 1),
        0.04,
    )


def _paint_mouth(canvas: _Canvas, coloring: Coloring, rng: Generator) -> None:
    if rng.random() < 0.35:
        top = rng.uniform(-2.5, 0)
        jaw = np.array([(0, -1.5), (1.8, -1.6), (3.2, -2.7), (5.5, top), (7.4, top + 2), (7, -5), (4, -8.3), (0, -8.8)])
        beard = np.vstack([jaw, (jaw * (-1, 1))[::-1]])
        canvas.fill([beard], coloring.hair_rgb, rng.uniform(0.25, 1.1), 0.25, roughness=0.22)
    lips = np.vstack([_LIP_OUTLINE_CM, (_LIP_OUTLINE_CM * (-1, 1))[::-1]])
    canvas.fill([lips], coloring.skin_rgb * (0.8, 0.42, 0.5), rng.uniform(0.4, 1), 0.08)
    nostril = np.array([(0.45, -0.85), (1.05, -0.75)])
    canvas.stroke(_mirror_to_both_sides(nostril), 0.3, coloring.skin_rgb * 0.15, rng.uniform(0.3, 0.9), 0.1)


def _paint_hair(canvas: _Canvas, hair: Array, rng: Generator) -> None:
    fraction = np.linspace(0, 1, 10)
    x = rng.uniform(0.8, 1.5) + fraction * rng.uniform(4.0, 4.7)
    y = rng.uniform(5.0, 5.8) + rng.uniform(0.2, 0.8) * np.sin(fraction * 3.1) + fraction * rng.normal(-0.1, 0.25)
    brow_half_height = rng.uniform(0.18, 0.55) * np.sqrt(np.sin(0.35 + fraction * 2.7))
    brow = np.vstack([np.column_stack([x, y + brow_half_height]), np.column_stack([x, y - brow_half_height])[::-1]])
    canvas.fill(_mirror_to_both_sides(brow), hair, rng.uniform(0.45, 1.1), rng.uniform(0.06, 0.16), roughness=0.2)
    if rng.random() < 0.08:
        return
    hairline_x = np.linspace(-7.2, 7.2, 60)
    has_fringe = rng.random() < 0.35
    hairline_y = (rng.uniform(5.6, 8) if has_fringe else rng.uniform(9, 11.3)) + hairline_x * rng.normal(0, 0.1)
    hairline_y += rng.normal(0, 0.55 if has_fringe else 0.1, 60) - (np.abs(hairline_x) / 7) ** 5 * rng.uniform(2, 6)
    side_length_y = rng.uniform(-9, 2) if rng.random() < 0.4 else 3
    outline = np.vstack(
        [
            np.column_stack([hairline_x, hairline_y]),
            [
                (7.4, side_length_y),
                (12, side_length_y),
                (12, 12),
                (-12, 12),
                (-12, side_length_y),
                (-7.4, side_length_y),
            ],
        ]
    )
    canvas.fill([outline], hair, 1.05, 0.08, roughness=0.06)
