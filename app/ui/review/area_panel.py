"""The tools and the table for the areas of interest of one stimulus."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QHeaderView, QMenu, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from ...analysis.area_results import AreaSummary
from ...application.review_areas import AreaEditor
from ...core.errors import FoveateError
from ...export.summary import AREA_HEADINGS, SMALL_AREA_NOTE, format_area_cells
from ...session.areas import ALL_STIMULI, AreaShape, load_areas
from ..common.widgets import create_button, create_label, create_row, format_sentence

_DRAG_HINT = "Drag on the stimulus to draw. Click an area to select it, then drag it or its handles."
_POLYGON_HINT = "Click each vertex, then double-click the last one. Esc cancels."


class AreaPanel(QWidget):
    """Without `shows_metrics`, the table lists only the names."""

    failed = Signal(str)

    def __init__(self, editor: AreaEditor, shows_metrics: bool) -> None:
        super().__init__()
        self._editor = editor
        self._summaries: dict[str, AreaSummary] = {}
        self.shape_buttons = {shape: create_button(shape.capitalize()) for shape in AreaShape}
        for shape, button in self.shape_buttons.items():
            button.setCheckable(True)
            button.clicked.connect(partial(self._select_shape, shape))
        self.table = _create_table(AREA_HEADINGS if shows_metrics else AREA_HEADINGS[:1])
        self.table.itemChanged.connect(self._rename_area)
        self.table.itemSelectionChanged.connect(self._select_area)
        self._hint = create_label(style="muted", wrap=True)
        self.note = create_label(wrap=True)
        self.note.setProperty("colorRole", "TARGET")
        self._shared_note = create_label(style="muted", wrap=True)
        self.undo_button = create_button("Undo")
        self.redo_button = create_button("Redo")
        self.remove_button = create_button("Remove")
        self.copy_button = create_button("Copy  ▾")
        self._connect_commands()

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(create_row(*self.shape_buttons.values(), None))
        for widget in (self._hint, self.table, self.note, self._shared_note):
            layout.addWidget(widget, stretch=int(widget is self.table))
        layout.addLayout(create_row(self.undo_button, self.redo_button, self.remove_button, None, self.copy_button))
        editor.changed.connect(self._show_areas)
        self._show_areas()

    def show_summaries(self, summaries: Sequence[AreaSummary]) -> None:
        self._summaries = {summary.area.name: summary for summary in summaries}
        self._show_areas()

    def install_shortcuts(self, window: QWidget) -> None:
        keys, editor = QKeySequence.StandardKey, self._editor
        commands = {
            keys.Undo: editor.undo,
            keys.Redo: editor.redo,
            keys.Delete: editor.remove_selected_area,
            keys.Copy: editor.copy_areas,
            keys.Paste: editor.paste_areas,
        }
        for key, command in commands.items():
            QShortcut(key, window, partial(self._run_command, command))

    def import_areas(self, path: Path) -> None:
        self._run_command(lambda: self._editor.import_areas(load_areas(path)))

    def _connect_commands(self) -> None:
        editor = self._editor
        self.undo_button.clicked.connect(lambda: self._run_command(editor.undo))
        self.redo_button.clicked.connect(lambda: self._run_command(editor.redo))
        self.remove_button.clicked.connect(lambda: self._run_command(editor.remove_selected_area))
        menu = QMenu(self.copy_button)
        commands = {
            "Copy the selected area, or all": editor.copy_areas,
            "Paste on this stimulus": editor.paste_areas,
            "Copy to every other stimulus": editor.copy_to_other_stimuli,
            "Share among all stimuli": editor.apply_to_all_stimuli,
        }
        for text, command in commands.items():
            menu.addAction(text, partial(self._run_command, command))
        menu.addSeparator()
        menu.addAction("Add from an areas file…", self._choose_file)
        self.copy_button.setMenu(menu)

    def _run_command(self, command: Callable[[], None]) -> None:
        try:
            command()
        except FoveateError as error:
            self.failed.emit(str(error))
            self._show_areas()

    def _choose_file(self) -> None:
        directory = str(self._editor.catalog.path.parent)
        if file_name := QFileDialog.getOpenFileName(self, "Areas", directory, "Areas (*.json)")[0]:
            self.import_areas(Path(file_name))

    def _select_shape(self, shape: AreaShape, *_: bool) -> None:
        self._editor.select_shape(shape)

    def _select_area(self) -> None:
        rows = self.table.selectionModel().selectedRows()
        self._editor.select_area(self._areas[rows[0].row()].name if rows else None)

    def _rename_area(self, item: QTableWidgetItem) -> None:
        self._run_command(partial(self._editor.rename_area, self._areas[item.row()], item.text()))

    def _show_areas(self) -> None:
        editor = self._editor
        self._areas = editor.areas
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(self._areas))
            self.table.clearSelection()
            for row, area in enumerate(self._areas):
                summary = self._summaries.get(area.name)
                cells = format_area_cells(summary) if summary else [area.name]
                for column in range(self.table.columnCount()):
                    self._set_cell(row, column, cells[column] if column < len(cells) else "")
                if area.name == editor.selected_name:
                    self.table.selectRow(row)
        small_names = [name for name, summary in self._summaries.items() if summary.is_smaller_than_error]
        self.note.setText(format_sentence(f"{SMALL_AREA_NOTE}: {', '.join(small_names)}") if small_names else "")
        shared_names = [area.name for area in self._areas if area.stimulus == ALL_STIMULI]
        self._shared_note.setText(f"Shared by all stimuli: {', '.join(shared_names)}." if shared_names else "")
        for label in (self.note, self._shared_note):
            label.setVisible(bool(label.text()))
        self._hint.setText(_POLYGON_HINT if editor.shape is AreaShape.POLYGON else _DRAG_HINT)
        for shape, button in self.shape_buttons.items():
            button.setChecked(shape is editor.shape)
        self.undo_button.setEnabled(editor.can_undo)
        self.redo_button.setEnabled(editor.can_redo)
        self.remove_button.setEnabled(editor.selected_area is not None)

    def _set_cell(self, row: int, column: int, text: str) -> None:
        """Existing items are reused, so that an active name editor is not closed."""
        if (item := self.table.item(row, column)) is None:
            self.table.setItem(row, column, item := QTableWidgetItem())
        item.setText(text)
        if column:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)


def _create_table(headings: Sequence[str]) -> QTableWidget:
    table = QTableWidget(0, len(headings))
    table.setAccessibleName("Areas of interest")
    table.setToolTip("Double-click a name to change it.")
    table.setHorizontalHeaderLabels([heading.replace(" ", "\n") for heading in headings])
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    table.horizontalHeader().setVisible(len(headings) > 1)
    table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    return table
