"""Lists, measures and decodes stimulus images."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageColor, ImageOps

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.files import wrap_read_errors
from ..core.screen import Screen
from .schema import Rectangle

IMAGE_FORMATS = {
    ".bmp": "BMP",
    ".gif": "GIF",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv")
MAX_PIXELS = 80_000_000
MAX_FILE_BYTES = 500_000_000
DARK_BACKGROUND = "#0b0e12"
LIGHT_BACKGROUND = "#ffffff"
_MIN_VISIBLE_CONTRAST = 24  # in 8-bit levels
_MAX_DARK_LUMINANCE = 80
_CHECK_SIDE_PX = 256
_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)  # EXIF values


def is_video_file(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def get_natural_sort_key(text: str) -> str:
    """Sorts case-insensitively, with 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold())


def escape_surrogates(text: str) -> str:
    """Make a file name that is not valid UTF-8 storable, by writing each invalid byte as an escape sequence."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def list_images(directory: Path) -> list[Path]:
    """The images in natural order. Raises FoveateError for an entry that may be a stimulus but is not an image."""
    with wrap_read_errors(directory):
        visible_paths = [path for path in directory.iterdir() if not path.name.startswith(".")]
        paths = sorted(visible_paths, key=lambda path: get_natural_sort_key(path.name))
        for path in paths:
            if path.is_dir():
                raise FoveateError(f"{path}: is a subdirectory, whose images would not be shown; move it elsewhere")
            if is_video_file(path):
                raise FoveateError(f"{path}: is a video, which only a study can show; move it elsewhere")
            media_type = mimetypes.guess_file_type(path)[0] or ""
            if path.suffix.lower() not in IMAGE_FORMATS and media_type.startswith(
                ("image", "video", "application/pdf")
            ):
                raise FoveateError(f"{path}: cannot be shown; convert it to one of {', '.join(IMAGE_FORMATS)}")
    if not (images := [path for path in paths if path.suffix.lower() in IMAGE_FORMATS]):
        raise FoveateError(f"{directory}: contains no images ({', '.join(IMAGE_FORMATS)})")
    return images


def read_image_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the file's header."""
    with _open_image(path) as image:
        tags = Image.Image.getexif(image)  # the PNG plugin's override would decode every pixel
        is_transposed = tags.get(ExifTags.Base.Orientation) in _TRANSPOSING_ORIENTATIONS
        return (image.height, image.width) if is_transposed else image.size


def fit_to_screen(screen: Screen, size_px: tuple[int, int], scale: float = 1.0) -> Rectangle:
    """The centered rectangle with the aspect ratio of `size_px`, at `scale` times the largest size that fits."""
    relative_size = size_px / screen.size_mm
    width, height = (scale * relative_size / relative_size.max()).tolist()
    return (1 - width) / 2, (1 - height) / 2, width, height


def check_image(path: Path, background: str | None = None) -> None:
    """Raise FoveateError unless `load_image` shows all of the file's content."""
    with _open_image(path) as image:
        if getattr(image, "is_animated", False) and image.format != "MPO":  # a phone's JPEG embeds previews as frames
            raise FoveateError(f"{path}: has several frames, and only the first would be shown; convert it to a video")
    rgba = _decode_rgba(path, _CHECK_SIDE_PX)
    alpha = np.asarray(rgba.getchannel("A"))
    if background and alpha.min() < alpha.max():
        contrast = np.abs(np.asarray(rgba)[alpha > alpha.max() // 2, :3].astype(int) - ImageColor.getrgb(background))
        if contrast.max() < _MIN_VISIBLE_CONTRAST:
            raise FoveateError(f"{path}: is transparent, and its content is invisible on the background {background}")


def read_image_bytes(path: Path) -> bytes:
    with wrap_read_errors(path, MAX_FILE_BYTES):
        return path.read_bytes()


def load_image(path: Path, max_side_px: int, background: str | None = None) -> Array:
    """Upright (height, width, 3) RGB. Transparency shows `background`, or else a color that contrasts with the rest."""
    rgba = _decode_rgba(path, max_side_px)
    matte = Image.new("RGBA", rgba.size, background or _choose_contrasting_background(rgba))
    return np.array(Image.alpha_composite(matte, rgba).convert("RGB"))


def _choose_contrasting_background(rgba: Image.Image) -> str:
    luminance_histogram = np.array(rgba.convert("L").histogram(mask=rgba.getchannel("A")))
    is_dark = luminance_histogram[:_MAX_DARK_LUMINANCE].sum() > luminance_histogram[_MAX_DARK_LUMINANCE:].sum()
    return LIGHT_BACKGROUND if is_dark else DARK_BACKGROUND


def _decode_rgba(path: Path, max_side_px: int) -> Image.Image:
    with _open_image(path) as image:
        image.thumbnail((max_side_px, max_side_px))
        upright_image = ImageOps.exif_transpose(image)
        if upright_image.mode.startswith("I;16"):  # `convert` would clip it
            upright_image = Image.fromarray((np.asarray(upright_image) >> 8).astype(np.uint8))
        return upright_image.convert("RGBA")


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    size_error = FoveateError(f"{path}: is larger than the limit of {MAX_PIXELS / 1e6:g} megapixels")
    if path.suffix.lower() not in IMAGE_FORMATS:
        raise FoveateError(f"{path}: an image's file name must end in one of {', '.join(IMAGE_FORMATS)}")
    try:
        with Image.open(path, formats=sorted(set(IMAGE_FORMATS.values()))) as image:
            if image.width * image.height > MAX_PIXELS:
                raise size_error
            yield image
    except Image.DecompressionBombError as error:
        raise size_error from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is not an image, or is damaged"
        raise FoveateError(f"{path}: cannot be read: {cause}") from error
