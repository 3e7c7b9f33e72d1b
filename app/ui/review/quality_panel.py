"""The data quality of the selected session, or of every participant with the exclusion thresholds."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFormLayout,
    QHeaderView,
    QScrollArea,
    QSpinBox,
    QStackedWidget,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...analysis.data_quality import ExclusionCriteria
from ...analysis.session_analysis import SessionAnalysis
from ...application.review import ReviewState
from ...export import summary
from ..common.widgets import create_label

_COLUMN_INDICES = (0, 2, 3)  # of the quality table: participant, tracked fraction and accuracy


class QualityPanel(QStackedWidget):
    def __init__(self, state: ReviewState) -> None:
        super().__init__()
        self._state = state
        self._displayed: object = None
        criteria = state.analysis.criteria
        self.tracked_box = QSpinBox(suffix="%", maximum=100, singleStep=5)
        self.tracked_box.setValue(round(100 * criteria.min_tracked_share))
        self.error_box = QDoubleSpinBox(suffix="°", maximum=90, singleStep=0.5, decimals=1)
        self.error_box.setValue(criteria.max_error_deg)
        for box in (self.tracked_box, self.error_box):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._apply_criteria)
        self.table = QTableWidget(0, len(_COLUMN_INDICES) + 1)
        self.table.setAccessibleName("Data quality")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.cellDoubleClicked.connect(
            lambda row: state.select_participant(state.analysis.participants[row].code)
        )
        self._group_page = QWidget()
        form = QFormLayout()
        form.addRow("Exclude if tracked less than", self.tracked_box)
        form.addRow("Exclude if the error is over", self.error_box)
        layout = QVBoxLayout(self._group_page)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.addLayout(form)
        layout.addWidget(self.table)
        layout.addWidget(create_label("Double-click a participant for details.", "muted"))
        self._session_page = QScrollArea(widgetResizable=True)
        self._session_page.setFrameShape(QScrollArea.Shape.NoFrame)
        self.addWidget(self._group_page)
        self.addWidget(self._session_page)

    def show_quality(self, session: SessionAnalysis | None) -> None:
        """Without a session, show the participants."""
        displayed_analysis = session or self._state.analysis
        if displayed_analysis is not self._displayed:
            self._displayed = displayed_analysis
            self._show_session(session) if session else self._show_participants()

    def _apply_criteria(self) -> None:
        self._state.set_criteria(ExclusionCriteria(self.tracked_box.value() / 100, self.error_box.value()))

    def _show_participants(self) -> None:
        analysis = self._state.analysis
        quality_table = summary.format_quality_table(analysis)
        self.table.setHorizontalHeaderLabels([*(quality_table.headings[index] for index in _COLUMN_INDICES), "Status"])
        self.table.setRowCount(len(quality_table.rows))
        for row, (participant, cells) in enumerate(zip(analysis.participants, quality_table.rows, strict=True)):
            is_excluded = participant.code in analysis.exclusions
            texts = [participant.code, *(cells[index] for index in _COLUMN_INDICES[1:])]
            for column, text in enumerate([*texts, "excluded" if is_excluded else "included"]):
                item = QTableWidgetItem(text)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                item.setToolTip(cells[-1])
                font = item.font()
                font.setBold(is_excluded)
                item.setFont(font)
                self.table.setItem(row, column, item)
        self.setCurrentWidget(self._group_page)

    def _show_session(self, session: SessionAnalysis) -> None:
        page = QWidget()
        page.setObjectName("card")
        layout = QVBoxLayout(page)
        layout.setContentsMargins(0, 10, 6, 0)
        layout.setSpacing(1)
        fields = summary.describe_session_quality(session) | summary.describe_session(session)
        for name, text in (fields | summary.describe_private_details(session)).items():
            value_label = create_label(text, wrap=True)
            value_label.setMinimumWidth(1)  # a long path must not widen the page
            value_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            layout.addWidget(create_label(name, "heading"))
            layout.addWidget(value_label)
            layout.addSpacing(7)
        layout.addStretch()
        self._session_page.setWidget(page)
        self.setCurrentWidget(self._session_page)
