"""The button that exports a replay as tables or as a video."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton

from ...application.event_replay import EventReplay, Export
from ..common.worker import Worker
from .frame_view import SIMULATED_EYE_BADGE, render_video_frame


class ExportButton(QPushButton):
    """During an export, the button shows the progress and cancels."""

    succeeded = Signal(str)
    failed = Signal(str)

    def __init__(self, replay: EventReplay, get_speed: Callable[[], float]) -> None:
        super().__init__()
        self._replay = replay
        self._get_speed = get_speed
        self._worker: Worker | None = None
        self._menu = QMenu(self)
        self._menu.addAction("Samples, saccades and blinks (CSV)…", self._choose_table_path)
        self._menu.addAction("Video at the playback speed (MP4)…", self._choose_video_path)
        self.clicked.connect(self.cancel_export)
        self._set_worker(None)

    def update_enabled_state(self) -> None:
        self.setEnabled(bool(self._worker or (self._replay.tracking and self._replay.tracking.is_complete)))

    def export_tables(self, path: Path) -> None:
        self._start_export(self._replay.prepare_table_export(path), f"Saved {path.name} and its table of movements")

    def export_video(self, path: Path) -> None:
        render_frame = partial(render_video_frame, badge=SIMULATED_EYE_BADGE if self._replay.is_simulated else "")
        self._start_export(
            self._replay.prepare_video_export(path, render_frame, self._get_speed()), f"Saved {path.name}"
        )

    def cancel_export(self) -> None:
        if self._worker:
            self._worker.cancel()
            self._set_worker(None)

    def _start_export(self, export: Export, success_message: str) -> None:
        worker = Worker(export)
        worker.progressed.connect(self._show_progress)
        worker.succeeded.connect(lambda _: self.succeeded.emit(success_message))
        worker.failed.connect(lambda message: self.failed.emit(message.removesuffix(", or pass --force")))
        for signal in (worker.succeeded, worker.failed):
            signal.connect(lambda _: self._set_worker(None))
        self._set_worker(worker)
        worker.start()

    def _set_worker(self, worker: Worker | None) -> None:
        self._worker = worker
        self.setMenu(None if worker else self._menu)  # type: ignore[arg-type]
        self.setText("Cancel" if worker else "Export…")
        self.update_enabled_state()

    def _show_progress(self, _stage: str, fraction: float) -> None:
        if self._worker:
            self.setText(f"Cancel ({fraction:.0%})")

    def _choose_table_path(self) -> None:
        if path := self._ask_for_path("csv"):
            self.export_tables(path)

    def _choose_video_path(self) -> None:
        if path := self._ask_for_path("mp4"):
            self.export_video(path)

    def _ask_for_path(self, extension: str) -> Path | None:
        assert self._replay.tracking is not None
        default_name = f"{self._replay.tracking.path.stem}_pupil.{extension}"
        file_name, _ = QFileDialog.getSaveFileName(self, "Export", default_name, f"{extension.upper()} (*.{extension})")
        return Path(file_name) if file_name else None
