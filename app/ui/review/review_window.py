"""The review window. It loads a study in the background, and exists until it is closed."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from ...core.progress import ProgressCallback
from ..common.widgets import create_label, format_sentence, limit_to_screen
from ..common.worker import Worker

if TYPE_CHECKING:
    from ...application.review import LoadedStudy
    from .review_page import ReviewPage

MAX_DISPLAYED_WARNING_COUNT = 3


class ReviewWindow(QWidget):
    open_windows: ClassVar[list[ReviewWindow]] = []

    def __init__(self, path: Path, model: Path | None = None) -> None:
        super().__init__()
        self.path = path
        self.page: ReviewPage | None = None  # None until the study has loaded
        self._model = model
        self.setWindowTitle(f"{path.resolve().name} \u2013 Foveate")
        self.status_label = create_label("Opening…", "muted", wrap=True)
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._layout = QStackedLayout(self)
        self._layout.addWidget(self.status_label)
        self.resize(limit_to_screen(QSize(1300, 820)))
        self.open_windows.append(self)
        self._loader = Worker()
        self._start_loading(is_preview=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._loader.cancel()
        if self.page:
            self.page.shut_down()
        if self in self.open_windows:
            self.open_windows.remove(self)
            self.deleteLater()

    def _start_loading(self, is_preview: bool = False) -> None:
        self._loader.cancel()
        self._loader = Worker(partial(self._load_study, is_preview))
        self._loader.succeeded.connect(self._show_study)
        self._loader.failed.connect(self._show_error)
        self._loader.start()

    def _load_study(self, is_preview: bool, report_progress: ProgressCallback) -> LoadedStudy:
        from ...application.review import load_study  # imports Polars, which is slow

        return load_study(self.path, report_progress, is_preview)

    def _show_study(self, loaded_study: LoadedStudy) -> None:
        from ...application.review import ReviewState
        from .review_page import ReviewPage

        if self.page:
            self.page.state.replace_study(loaded_study)
        else:
            self.page = ReviewPage(ReviewState(loaded_study), self._model)
            self.page.action_bar.reference_changed.connect(self._reload_reference)
            self.page.action_bar.retracked.connect(self._open_retracked_session)
            self._layout.setCurrentIndex(self._layout.addWidget(self.page))
        if not loaded_study.is_complete:  # loading the remaining participants now would delay the first results
            self.page.results_finished.connect(self._start_loading, Qt.ConnectionType.SingleShotConnection)
        if loaded_study.warnings:
            warnings = loaded_study.warnings[:MAX_DISPLAYED_WARNING_COUNT]
            self.page.banner.show_message(" ".join(map(format_sentence, warnings)))

    def _show_error(self, message: str) -> None:
        if self.page:
            self.page.show_error(message)
        else:
            self.status_label.setText(format_sentence(message))

    def _reload_reference(self) -> None:
        if self.page:
            self.page.tabs.setCurrentWidget(self.page.reference_panel)
            self.page.banner.show_message("The reference was saved.", is_warning=False)
        self._start_loading()

    def _open_retracked_session(self, path: Path) -> None:
        if self.page:
            self.page.banner.show_message(f"Tracked again into {path}. The original is unchanged.", is_warning=False)
        ReviewWindow(path, self._model).show()
