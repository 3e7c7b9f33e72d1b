"""Small widgets and layouts that every window uses."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QFrame, QHBoxLayout, QLabel, QLayout, QPushButton, QVBoxLayout, QWidget

from .theme import Color


def create_label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Always plain text, since labels show the names of files, cameras and profiles. `style` is an id in style.qss."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(style)
    return label


def create_legend_entry(text: str, color: Color) -> QLabel:
    label = create_label(text)
    label.setProperty("colorRole", color.name)
    return label


def create_gaze_legend() -> list[QLabel]:
    return [create_legend_entry("— horizontal", Color.GAZE), create_legend_entry("— vertical", Color.TEXT)]


def create_button(text: str, primary: bool = False) -> QPushButton:
    button = QPushButton(text)
    button.setObjectName("primary" if primary else "")
    button.setAutoDefault(primary)
    return button


def set_style_property(widget: QWidget, name: str, value: str | bool) -> None:
    """Set a property that style.qss selects on, such as `objectName`, and apply the style again."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def create_row(*widgets: QWidget | None, spacing: int = 6) -> QHBoxLayout:
    """None is a stretch. Without one, the first widget stretches."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            layout.addWidget(widget, stretch=int(widget is widgets[0] and None not in widgets))
    return layout


def create_even_row(*widgets: QWidget) -> QHBoxLayout:
    layout = create_row(*widgets)
    for index in range(len(widgets)):
        layout.setStretch(index, 1)
    return layout


def create_column(*items: QWidget | QLayout, spacing: int = 6) -> QVBoxLayout:
    layout = QVBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def create_card(*items: QWidget | QLayout) -> QFrame:
    """A vertical panel in which widgets stretch and layouts do not."""
    card = QFrame()
    card.setObjectName("card")
    layout = QVBoxLayout(card)
    layout.setContentsMargins(14, 12, 14, 12)
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item, stretch=1)
    return card


def limit_to_screen(preferred_size: QSize) -> QSize:
    return preferred_size.boundedTo(QGuiApplication.primaryScreen().availableSize() * 0.94)


def format_sentence(message: str) -> str:
    """Capitalize an error message, unless it starts with a file or camera name, and end it with a period."""
    starts_with_name = message.split(" ")[0].endswith(":")
    return (message if starts_with_name else message[:1].upper() + message[1:]).rstrip(".") + "."


class MessageBanner(QLabel):
    """Hidden while its message is empty."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setObjectName("banner")
        self.hide()

    def show_message(self, message: str, is_warning: bool = True) -> None:
        set_style_property(self, "warning", is_warning)
        self.setText(message)
        self.setVisible(bool(message))


class CompactComboBox(QComboBox):
    """Truncates a long entry instead of widening the window."""

    def __init__(self, accessible_name: str, placeholder: str = "") -> None:
        super().__init__(minimumContentsLength=8, placeholderText=placeholder)
        self.setAccessibleName(accessible_name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def set_items(self, titles: list[str], current_index: int) -> None:
        """An open popup is not reset if `titles` are unchanged."""
        if titles != [self.itemText(index) for index in range(self.count())]:
            self.clear()
            self.addItems(titles)
            if self.view().isVisible():
                super().showPopup()  # resizes it
        self.setCurrentIndex(current_index)


class Disclosure(QWidget):
    """A section that is collapsed until its title is clicked."""

    def __init__(self, title: str, *items: QWidget | QLayout) -> None:
        super().__init__()
        self._title = title
        self.toggle_button = QPushButton()
        self.toggle_button.setObjectName("link")
        self.toggle_button.setCheckable(True)
        self._content = QWidget()
        self._content.setLayout(create_column(*items))
        self.setLayout(create_column(self.toggle_button, self._content))
        self.toggle_button.toggled.connect(self._set_expanded)
        self._set_expanded(False)

    def _set_expanded(self, is_expanded: bool) -> None:
        self.toggle_button.setText(f"{'▾' if is_expanded else '▸'} {self._title}")
        self._content.setVisible(is_expanded)
