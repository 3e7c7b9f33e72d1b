"""The stand's images, logo and event file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageIOHandler, QImageReader

from ...core.errors import FoveateError
from ...events.sample_recording import SAMPLE_RECORDING_PATH

DEFAULT_IMAGE_PATH = Path(str(files("foveate.assets") / "harbour.svg"))
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".svg", ".webp")
MAX_IMAGE_COUNT = 500
LOGO_SIZE_PX = QSize(720, 240)
_CHECK_SIZE_PX = QSize(64, 64)


@dataclass(frozen=True)
class StandContent:
    image_paths: tuple[Path, ...] = (DEFAULT_IMAGE_PATH,)  # one for each visitor, in rotation
    logo: QImage | None = None
    event_path: Path = SAMPLE_RECORDING_PATH

    @cached_property
    def is_logo_dark(self) -> bool:
        """Whether the logo's mean color, weighted by opacity, has too little contrast with the stage background."""
        assert self.logo is not None
        premultiplied_logo = self.logo.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        return (
            premultiplied_logo.scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation).pixelColor(0, 0).value()
            < 140
        )


def load_content(image_paths: Sequence[Path], logo_path: Path | None, event_path: Path | None) -> StandContent:
    """Decode every image once, so that an invalid file is reported before the stand opens. Directories are expanded."""
    images = [image for path in image_paths for image in (_list_images(path) if path.is_dir() else [path])]
    if len(images) > MAX_IMAGE_COUNT:
        raise FoveateError(f"{len(images)} images were given, but the limit is {MAX_IMAGE_COUNT}")
    for image in images:
        load_image(image, _CHECK_SIZE_PX)
    if event_path:
        from ...events.reading import open_recording

        open_recording(event_path)
    logo = load_image(logo_path, LOGO_SIZE_PX) if logo_path else None
    return StandContent(tuple(images or [DEFAULT_IMAGE_PATH]), logo, event_path or SAMPLE_RECORDING_PATH)


def load_image(path: Path, max_size_px: QSize) -> QImage:
    """Decode an image upright, scaled to fit `max_size_px`. Any thread may call this."""
    reader = QImageReader(str(path.absolute()))
    reader.setDecideFormatFromContent(path.suffix.lower() != ".svg")
    reader.setAutoTransform(True)
    is_rotated = reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90
    bounds = max_size_px.transposed() if is_rotated else max_size_px
    reader.setScaledSize(reader.size().scaled(bounds, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1)))
    image = reader.read()
    if image.isNull():
        raise FoveateError(f"{path}: cannot be read as an image: {reader.errorString().lower()}")
    return image


def _list_images(directory: Path) -> list[Path]:
    images = sorted(path for path in directory.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES)
    if not images:
        raise FoveateError(f"{directory}: contains no image ({', '.join(IMAGE_SUFFIXES)})")
    return images
