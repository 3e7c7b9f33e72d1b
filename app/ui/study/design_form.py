"""A form whose widgets edit the values of one table of a study file in place."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QColorDialog,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from ...application.study_editor import Values
from ..common.theme import scale_px
from ..common.widgets import CompactComboBox, create_button


class DesignForm:
    """Each `create_` method returns a widget that is bound to `values[key]`, with `name` as its accessible name."""

    def __init__(self, values: Values, on_change: Callable[[], None]) -> None:
        self.values = values
        self._on_change = on_change
        self.layout = QFormLayout()
        self.layout.setContentsMargins(0, 0, 0, 0)
        self.layout.setVerticalSpacing(8)

    def add_row(self, widget: QWidget) -> None:
        """Add `widget`, labeled with its accessible name."""
        if isinstance(widget, QAbstractSpinBox):
            widget.setMaximumWidth(scale_px(140))
        self.layout.addRow(widget.accessibleName(), widget)

    def create_text_field(self, key: str, name: str, placeholder: str = "", empty: str | None = "") -> QLineEdit:
        field = QLineEdit(self.values[key] or "", placeholderText=placeholder)
        field.setAccessibleName(name)
        field.textChanged.connect(lambda text: self._set_value(key, text.strip() or empty))
        return field

    def create_word_list_field(self, key: str, name: str, placeholder: str) -> QLineEdit:
        field = QLineEdit(" ".join(self.values[key]), placeholderText=placeholder)
        field.setAccessibleName(name)
        field.textChanged.connect(
            lambda text: self._set_value(key, [word.rstrip(",") or word for word in text.split()])
        )
        return field

    def create_text_area(self, key: str, name: str, placeholder: str = "") -> QPlainTextEdit:
        text_area = QPlainTextEdit(self.values[key] or "", placeholderText=placeholder, tabChangesFocus=True)
        text_area.setAccessibleName(name)
        text_area.textChanged.connect(lambda: self._set_value(key, text_area.toPlainText().strip() or None))
        return text_area

    def create_check_box(self, key: str, text: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(self.values[key])
        box.toggled.connect(lambda is_checked: self._set_value(key, is_checked))
        return box

    def create_number_box(
        self, key: str, name: str, maximum: float, suffix: str, *, minimum: float = 0, unset_text: str = ""
    ) -> QDoubleSpinBox:
        """With `unset_text`, zero is stored as None."""
        box = QDoubleSpinBox(minimum=minimum, maximum=maximum, singleStep=0.1, suffix=suffix)
        box.setSpecialValueText(unset_text)
        box.setAccessibleName(name)
        box.setValue(self.values[key] or 0)
        box.valueChanged.connect(lambda value: self._set_value(key, None if unset_text and not value else value))
        return box

    def create_integer_box(self, key: str, name: str, maximum: int, suffix: str = "", unset_text: str = "") -> QSpinBox:
        box = QSpinBox(maximum=maximum, suffix=suffix)
        box.setSpecialValueText(unset_text)
        box.setAccessibleName(name)
        box.setValue(self.values[key] or 0)
        box.valueChanged.connect(lambda value: self._set_value(key, None if unset_text and not value else value))
        return box

    def create_choice(self, key: str, name: str, titles: Mapping[str, str]) -> CompactComboBox:
        box = CompactComboBox(name)
        box.set_items(list(titles.values()), list(titles).index(self.values[key]))
        box.currentIndexChanged.connect(lambda index: self._set_value(key, list(titles)[index]))
        return box

    def create_check_list(self, key: str, name: str, titles: Mapping[str, str], column_count: int) -> QWidget:
        """A checked item is appended to the list. Items that are in the list but not in `titles` are shown too."""
        widget = QWidget()
        widget.setAccessibleName(name)
        grid = QGridLayout(widget)
        grid.setContentsMargins(0, 2, 0, 2)

        def toggle_item(item: str, is_checked: bool) -> None:
            self._set_value(
                key,
                [
                    *(other_item for other_item in self.values[key] if other_item != item),
                    *([item] if is_checked else []),
                ],
            )

        for index, item in enumerate(dict.fromkeys([*titles, *self.values[key]])):
            box = QCheckBox(titles.get(item, item).replace("&", "&&"))
            box.setChecked(item in self.values[key])
            box.toggled.connect(lambda is_checked, item=item: toggle_item(item, is_checked))
            grid.addWidget(box, *divmod(index, column_count), Qt.AlignmentFlag.AlignLeft)
        grid.setHorizontalSpacing(scale_px(24))
        grid.setColumnStretch(column_count, 1)
        return widget

    def create_color_button(self, key: str, name: str) -> QPushButton:
        button = create_button("")
        button.setAccessibleName(name)
        button.setMaximumWidth(scale_px(140))

        def show_color() -> None:
            swatch = QPixmap(scale_px(16), scale_px(16))
            swatch.fill(QColor(self.values[key]))
            button.setIcon(QIcon(swatch))
            button.setText(f" {self.values[key]}")

        def choose_color() -> None:
            if (color := QColorDialog.getColor(QColor(self.values[key]), button, name)).isValid():
                self._set_value(key, color.name())
                show_color()

        button.clicked.connect(choose_color)
        show_color()
        return button

    def _set_value(self, key: str, value: Any) -> None:
        self.values[key] = value
        self._on_change()
