"""Lists the saved profiles, and renames or deletes them."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QDialog,
    QHeaderView,
    QInputDialog,
    QMessageBox,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...application.profile_controller import ProfileController
from ...application.profile_table import PROFILE_COLUMNS, format_profile_row
from ..common.theme import scale_px
from ..common.widgets import MessageBanner, create_button, create_row, format_sentence, limit_to_screen


class ProfileDialog(QDialog):
    def __init__(self, parent: QWidget, profiles: ProfileController) -> None:
        super().__init__(parent, modal=True)
        self.setWindowTitle("Profiles")
        self._profiles = profiles
        self.table = QTableWidget(0, len(PROFILE_COLUMNS))
        self.table.setAccessibleName("Profiles")
        self.table.setHorizontalHeaderLabels(PROFILE_COLUMNS)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.verticalHeader().hide()
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setStretchLastSection(True)
        self.error_banner = MessageBanner()
        self.rename_button = create_button("Rename…")
        self.delete_button = create_button("Delete…")
        close_button = create_button("Close", primary=True)
        layout = QVBoxLayout(self)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.error_banner)
        layout.addLayout(create_row(self.rename_button, self.delete_button, None, close_button))
        self.resize(limit_to_screen(QSize(scale_px(900), scale_px(360))))
        self.rename_button.clicked.connect(self._prompt_for_name)
        self.delete_button.clicked.connect(self._confirm_deletion)
        close_button.clicked.connect(self.accept)
        profiles.changed.connect(self._show_entries)
        self._show_entries()

    def _show_entries(self) -> None:
        self._entries = self._profiles.entries
        selected_row = max(0, self.table.currentRow())
        self.table.setRowCount(len(self._entries))
        for row, entry in enumerate(self._entries):
            for column, text in enumerate(format_profile_row(entry)):
                self.table.setItem(row, column, QTableWidgetItem(text))
        self.table.selectRow(min(selected_row, len(self._entries) - 1))
        self.rename_button.setEnabled(bool(self._entries))
        self.delete_button.setEnabled(bool(self._entries))

    def _show_error(self, message: str) -> None:
        self.error_banner.show_message(format_sentence(message))

    def _prompt_for_name(self) -> None:
        name = self._entries[self.table.currentRow()].name
        self.error_banner.show_message("")
        prompt = QInputDialog(self)
        prompt.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        prompt.setWindowTitle("Rename the profile")
        prompt.setLabelText("New name")
        prompt.setTextValue(name)
        prompt.textValueSelected.connect(
            lambda text: self._profiles.rename_profile(name, text.strip(), self._show_error)
        )
        prompt.open()

    def _confirm_deletion(self) -> None:
        name = self._entries[self.table.currentRow()].name
        self.error_banner.show_message("")
        prompt = QMessageBox(self)
        prompt.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        prompt.setWindowTitle("Delete the profile")
        prompt.setTextFormat(Qt.TextFormat.PlainText)
        prompt.setText(f'Delete "{name}"? This cannot be undone.')
        delete_button = prompt.addButton("Delete", QMessageBox.ButtonRole.DestructiveRole)
        prompt.setDefaultButton(prompt.addButton(QMessageBox.StandardButton.Cancel))
        delete_button.clicked.connect(lambda: self._profiles.delete_profile(name, self._show_error))
        prompt.open()
