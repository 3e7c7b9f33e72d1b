"""The editable table of one block's trials."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QFileDialog, QHeaderView, QTableView, QWidget

from ...application.study_editor import StudyEditor, Values
from ...core.number_parsing import parse_optional_number
from ...session.images import IMAGE_FORMATS, VIDEO_SUFFIXES
from ..common.theme import scale_px
from ..common.widgets import create_button, create_column, create_label, create_row

type ModelIndex = QModelIndex | QPersistentModelIndex

COLUMN_TITLES = {
    "stimulus": "Stimulus",
    "condition": "Condition",
    "group": "Group",
    "duration_s": "Duration (s)",
    "correct_key": "Correct key",
}
_COLUMN_KEYS = list(COLUMN_TITLES)
_ROOT_INDEX = QModelIndex()


class TrialModel(QAbstractTableModel):
    def __init__(self, trials: list[Values], on_change: Callable[[], None], parent: QWidget) -> None:
        super().__init__(parent)
        self._trials = trials
        self._on_change = on_change
        self.get_selected_rows: Callable[[], set[int]] = set

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return len(self._trials)

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return len(_COLUMN_KEYS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return COLUMN_TITLES[_COLUMN_KEYS[section]]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        return super().headerData(section, orientation, role)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | (Qt.ItemFlag.ItemIsEditable if index.column() else Qt.ItemFlag.NoItemFlags)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return None
        trial = self._trials[index.row()]
        if index.column() == 0:
            return trial["name"] or PurePosixPath(trial["stimulus"]).name
        value = trial[_COLUMN_KEYS[index.column()]]
        return f"{value:g}" if isinstance(value, float) else value or ""

    def setData(self, index: ModelIndex, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        """Sets the column in every selected row. Text that is not a number is kept, and saving reports it."""
        key = _COLUMN_KEYS[index.column()]
        text = str(value).strip()
        number = parse_optional_number(text) if key == "duration_s" else None
        for row in self.get_selected_rows() | {index.row()}:
            self._trials[row][key] = (text or None) if number is None else number
        self.dataChanged.emit(self.index(0, index.column()), self.index(len(self._trials) - 1, index.column()))
        self._on_change()
        return True


class TrialTable(QWidget):
    def __init__(self, editor: StudyEditor, step_index: int) -> None:
        super().__init__()
        self._editor = editor
        self._step_index = step_index
        self.model = TrialModel(editor.steps[step_index]["trials"], editor.mark_changed, self)
        self.model.get_selected_rows = self._get_selected_rows
        self.view = QTableView()
        self.view.setAccessibleName("Trials")
        self.view.setModel(self.model)
        self.view.setAlternatingRowColors(True)
        self.view.setEditTriggers(self.view.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        self.view.setMinimumHeight(scale_px(110))
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(scale_px(26))
        self.view.horizontalHeader().setDefaultSectionSize(scale_px(105))
        self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.add_button = create_button("Add images or videos…")
        self.remove_button = create_button("Remove trials")
        self.remove_button.setEnabled(False)
        hint = create_label("Typing in a cell fills every selected row.", "muted")
        self.setLayout(create_column(create_row(self.add_button, self.remove_button, None, hint), self.view))
        self.add_button.clicked.connect(self._choose_stimuli)
        self.remove_button.clicked.connect(lambda: editor.remove_trials(step_index, self._get_selected_rows()))
        self.view.selectionModel().selectionChanged.connect(
            lambda: self.remove_button.setEnabled(bool(self._get_selected_rows()))
        )

    def _get_selected_rows(self) -> set[int]:
        return {index.row() for index in self.view.selectionModel().selectedIndexes()}

    def _choose_stimuli(self) -> None:
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in (*IMAGE_FORMATS, *VIDEO_SUFFIXES))
        directory = str(self._editor.directory)
        file_names, _ = QFileDialog.getOpenFileNames(
            self,
            "Add stimuli",
            directory,
            f"Images and videos ({patterns})",
            options=QFileDialog.Option.HideNameFilterDetails,
        )
        if file_names:
            self._editor.add_trials(self._step_index, [Path(name) for name in file_names])
