"""Combo boxes that select the stimulus, participant, condition and trial."""

from collections.abc import Sequence

from PySide6.QtWidgets import QHBoxLayout, QWidget

from ...application.review import ReviewState
from ..common.widgets import CompactComboBox


class SelectionBar(QWidget):
    def __init__(self, state: ReviewState) -> None:
        super().__init__()
        self._state = state
        self.stimulus_box = CompactComboBox("Stimulus")
        self.participant_box = CompactComboBox("Participant")
        self.condition_box = CompactComboBox("Condition")
        self.trial_box = CompactComboBox("Trial")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for box, select_value in (
            (self.stimulus_box, state.editor.select_stimulus),
            (self.participant_box, state.select_participant),
            (self.condition_box, state.select_condition),
            (self.trial_box, state.select_trial),
        ):
            box.setMaximumWidth(320)
            box.activated.connect(lambda index, box=box, select_value=select_value: select_value(box.itemData(index)))
            layout.addWidget(box, stretch=10)
        layout.addStretch(1)
        state.changed.connect(self._show_selection)
        self._show_selection()

    def _show_selection(self) -> None:
        state = self._state
        analysis, selection = state.analysis, state.trial_filter
        participants = [
            (
                f"{participant.code} (excluded)" if participant.code in analysis.exclusions else participant.code,
                participant.code,
            )
            for participant in analysis.participants
        ]
        conditions = [(condition, condition) for condition in analysis.conditions]
        trials = [
            (f"Trial {trial.number}, at {trial.start_s:.0f} s", trial.number)
            for trial in state.list_presentations()
            if trial.number
        ]
        _set_items(self.stimulus_box, [(name, name) for name in analysis.trials_by_stimulus], selection.stimulus)
        for box, title, items, value in (
            (self.participant_box, "All participants", participants, selection.participant),
            (self.condition_box, "All conditions", conditions, selection.condition),
            (self.trial_box, "All presentations", trials, selection.trial_number),
        ):
            _set_items(box, [(title, None), *items], value)
            box.setVisible(len(items) > 1)


def _set_items(box: CompactComboBox, items: Sequence[tuple[str, object]], selected_value: object) -> None:
    box.clear()
    for index, (text, value) in enumerate(items):
        box.addItem(text, value)
        if value == selected_value:
            box.setCurrentIndex(index)
