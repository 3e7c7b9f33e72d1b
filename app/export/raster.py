"""Draws a figure as pixels, for PNG images and the frames of a replay."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ..analysis.fixations import Fixations
from ..core.arrays import Array
from ..session.areas import AreaShape
from .figure import AREA_COLOR, DEFAULT_BACKGROUND, Figure, compute_fixation_radius, get_series_color
from .formats import SIGNATURE

IMAGE_LONG_SIDE_PX = 1920
SUPERSAMPLING_FACTOR = 2  # Pillow draws shapes without antialiasing
_LINE_WIDTH_FRACTION = 0.002  # fractions of the image's width
_FONT_SIZE_FRACTION = 0.018
_FILL_ALPHA = "66"


def compute_image_size(aspect_ratio: float, long_side_px: int) -> tuple[int, int]:
    """Width and height; both are even, as H.264 requires."""
    scale = long_side_px / max(aspect_ratio, 1) / 2
    return 2 * max(1, round(scale * aspect_ratio)), 2 * max(1, round(scale))


def render_overlay(figure: Figure, size_px: tuple[int, int]) -> Image.Image:
    """The figure's scanpaths, areas and labels, on a transparent background."""
    overlay = Image.new("RGBA", (size_px[0] * SUPERSAMPLING_FACTOR, size_px[1] * SUPERSAMPLING_FACTOR))
    draw = ImageDraw.Draw(overlay)
    for index, scanpath in enumerate(figure.scanpaths):
        _draw_scanpath(draw, overlay.size, scanpath, get_series_color(index), figure.has_numbered_fixations)
    line_px = round(1.5 * _LINE_WIDTH_FRACTION * overlay.width)
    for area in figure.areas:
        points = figure.map_area(area).clip(-1, 2) * overlay.size
        box = [*points.min(0), *points.max(0)]
        if area.shape is AreaShape.POLYGON:
            draw.line(np.vstack([points, points[:2]]).ravel().tolist(), AREA_COLOR, line_px, "curve")
        else:
            (draw.ellipse if area.shape is AreaShape.ELLIPSE else draw.rectangle)(box, None, AREA_COLOR, line_px)
        _draw_text(draw, overlay.width, figure.map_label(area) * overlay.size + 3 * line_px, area.name, "la")
    if figure.is_simulated:
        _draw_text(draw, overlay.width, np.subtract(overlay.size, 3 * line_px), "Simulated data", "rd")
    return overlay.reduce(SUPERSAMPLING_FACTOR)


def render_figure(figure: Figure, stimulus_rgb: Array | None, overlay: Image.Image) -> Image.Image:
    """Compose the background, the stimulus, the heatmap and `overlay`, which sets the size."""
    image = Image.new("RGB", overlay.size, figure.background)
    if stimulus_rgb is not None:
        left, top, width, height = (np.clip(figure.screen_rect, -4, 4) * np.tile(image.size, 2)).round().astype(int)
        stimulus = Image.fromarray(stimulus_rgb).resize((max(1, width), max(1, height)), Image.Resampling.BILINEAR)
        image.paste(stimulus, (left, top))
    if figure.heatmap_rgba is not None:
        heatmap = Image.fromarray(figure.heatmap_rgba).resize(image.size, Image.Resampling.BILINEAR)
        image.paste(heatmap, mask=heatmap)
    image.paste(overlay, mask=overlay)
    return image


def write_png(figure: Figure, stimulus_rgb: Array | None, path: Path) -> None:
    overlay = render_overlay(figure, compute_image_size(figure.aspect_ratio, IMAGE_LONG_SIDE_PX))
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Software", SIGNATURE)
    render_figure(figure, stimulus_rgb, overlay).save(path, "PNG", pnginfo=metadata, compress_level=3)


def _draw_scanpath(
    draw: ImageDraw.ImageDraw, size_px: tuple[int, int], scanpath: Fixations, color: str, is_numbered: bool
) -> None:
    width_px = size_px[0]
    points = scanpath.points.clip(-1, 2) * size_px
    line_px = round(_LINE_WIDTH_FRACTION * width_px)
    draw.line(points.ravel().tolist(), color, line_px)
    for number, (point, duration_s) in enumerate(zip(points, scanpath.duration_s, strict=True), 1):
        draw.circle(point.tolist(), width_px * compute_fixation_radius(duration_s), color + _FILL_ALPHA, color, line_px)
        if is_numbered:
            _draw_text(draw, width_px, point, str(number), "mm")


def _draw_text(draw: ImageDraw.ImageDraw, width_px: int, position: Array, text: str, anchor: str) -> None:
    height_px = max(4.0, _FONT_SIZE_FRACTION * width_px)
    draw.text(
        tuple(position),
        " ".join(text.split()),
        "white",
        ImageFont.load_default(height_px),
        anchor,
        stroke_width=height_px / 10,
        stroke_fill=DEFAULT_BACKGROUND,
    )
