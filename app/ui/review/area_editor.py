"""The window in which a study's areas of interest are drawn before anyone is recorded."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QGridLayout, QListWidget, QWidget

from ...analysis.area_catalog import AreaCatalog
from ...application.review_areas import AreaEditor
from ...core.errors import FoveateError
from ...export.figure import DEFAULT_BACKGROUND, Figure
from ..common.theme import scale_px
from ..common.widgets import MessageBanner, create_card, create_label, create_row, format_sentence, limit_to_screen
from .area_panel import AreaPanel
from .stimulus_view import StimulusView

DEFAULT_ASPECT_RATIO = 16 / 9  # of a stimulus without an image


class AreaEditorWindow(QWidget):
    """`stimuli` maps each name to its image or video. Raises FoveateError if there are none, or for an invalid file."""

    def __init__(
        self,
        areas_path: Path,
        stimuli: Mapping[str, Path | None],
        parent: QWidget | None = None,
        background: str = DEFAULT_BACKGROUND,
    ) -> None:
        if not stimuli:
            raise FoveateError("the study has no stimuli to draw areas on; add trials first")
        editor = AreaEditor(AreaCatalog.load(areas_path, [], stimuli), next(iter(stimuli)))
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Areas of interest \u2013 Foveate")
        self.editor = editor
        self._stimuli = dict(stimuli)
        self._background = background
        self.banner = MessageBanner()
        self.stimulus_list = QListWidget()
        self.stimulus_list.setAccessibleName("Stimuli")
        self.stimulus_list.addItems(list(stimuli))
        self.view = StimulusView(Figure(DEFAULT_ASPECT_RATIO, background), editor)
        self.area_panel = AreaPanel(editor, shows_metrics=False)
        self.area_panel.install_shortcuts(self)

        list_card = create_card(create_row(create_label("Stimuli", "heading")), self.stimulus_list)
        list_card.setFixedWidth(scale_px(220))
        tool_card = create_card(create_row(create_label("Areas (saved as you draw)", "heading")), self.area_panel)
        tool_card.setFixedWidth(scale_px(340))
        layout = QGridLayout(self)
        layout.addWidget(self.banner, 0, 0, 1, 3)
        for column, card in enumerate((list_card, create_card(self.view), tool_card)):
            layout.addWidget(card, 1, column)
        layout.setRowStretch(1, 1)
        self.resize(limit_to_screen(QSize(1300, 680)))

        self.stimulus_list.currentRowChanged.connect(lambda row: editor.select_stimulus(list(self._stimuli)[row]))
        self.view.failed.connect(self._show_error)
        self.area_panel.failed.connect(self._show_error)
        self.view.media.changed.connect(self._show_figure)
        editor.changed.connect(self._show_state)
        self._show_state()

    def _show_error(self, message: str) -> None:
        self.banner.show_message(format_sentence(message))

    def _show_state(self) -> None:
        self.banner.show_message("")
        with QSignalBlocker(self.stimulus_list):
            for row, name in enumerate(self._stimuli):
                area_count = len(self.editor.catalog.get_areas(name))
                self.stimulus_list.item(row).setText(f"{name}  ({area_count})" if area_count else name)
                if name == self.editor.stimulus:
                    self.stimulus_list.setCurrentRow(row)
        self._show_figure()

    def _show_figure(self) -> None:
        """The figure takes the image's aspect ratio once that is known."""
        image = self.view.media.image
        aspect_ratio = DEFAULT_ASPECT_RATIO if image.isNull() else image.width() / image.height()
        self.view.show_figure(Figure(aspect_ratio, self._background, media_path=self._stimuli[self.editor.stimulus]))
