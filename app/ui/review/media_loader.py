"""Decodes a stimulus or a face video off the GUI thread."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from ...core.arrays import Array
from ...core.errors import FoveateError
from ...export.figure import DEFAULT_BACKGROUND
from ...export.media import MediaReader
from ...session.images import is_video_file
from ..common.canvas import to_qimage
from .latest_worker import LatestWorker

type _Source = tuple[Path, str]  # the file, and the colour behind its transparent pixels


class MediaLoader(QObject):
    """`image` is null until the file has been decoded, and if it cannot be."""

    changed = Signal()

    def __init__(self, parent: QObject, max_side_px: int) -> None:
        super().__init__(parent)
        self.image = QImage()
        self.has_failed = False
        self._max_side_px = max_side_px
        self._source: _Source | None = None
        self._time_s = 0.0
        self._get_reader: Callable[[], MediaReader] | None = None
        self._worker = LatestWorker(self)
        self._worker.succeeded.connect(self._show_pixels)

    def open_file(self, path: Path | None, background: str = DEFAULT_BACKGROUND) -> None:
        source = (path, background) if path else None
        if source == self._source:
            return
        self._source = source
        self._get_reader = cache(lambda: MediaReader(path, self._max_side_px, background)) if path else None
        self.image = QImage()
        self.has_failed = False
        self._request_image()
        self.changed.emit()

    def seek(self, time_s: float) -> None:
        if time_s != self._time_s:
            self._time_s = time_s
            if self._source and is_video_file(self._source[0]) and not self.has_failed:
                self._request_image()

    def _request_image(self) -> None:
        source, get_reader, time_s = self._source, self._get_reader, self._time_s

        def read_pixels() -> tuple[_Source | None, Array | None]:
            try:
                return source, get_reader().read_image(time_s) if get_reader else None
            except FoveateError:
                return source, None

        if source:
            self._worker.request(read_pixels)

    def _show_pixels(self, result: tuple[_Source | None, Array | None]) -> None:
        source, pixels = result
        if source == self._source:
            self.has_failed = pixels is None
            self.image = QImage() if pixels is None else to_qimage(pixels)
            self.changed.emit()
