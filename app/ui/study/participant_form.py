"""The fields that describe one participant. All values are reset between participants."""

from collections.abc import Collection

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from ...recording.options import RecordingOptions
from ...session.consent import Consent
from ...session.schema import MAX_CODE_LENGTH
from ..common.widgets import CompactComboBox

DETAIL_NAMES = ("glasses", "light", "consent")
_LIGHT_CONDITIONS = ("daylight", "artificial", "dim", "backlit")


def _create_choice(accessible_name: str, values_by_title: dict[str, object]) -> QComboBox:
    combo_box = CompactComboBox(accessible_name)
    for title, value in {"Not stated": None, **values_by_title}.items():
        combo_box.addItem(title, value)
    return combo_box


class ParticipantForm:
    def __init__(self) -> None:
        self.code_field = QLineEdit(placeholderText="A code, such as P01", maxLength=MAX_CODE_LENGTH)
        self.code_field.setAccessibleName("Participant code")
        self.detail_boxes = {
            "glasses": _create_choice("Glasses", {"No glasses": False, "Wears glasses": True}),
            "light": _create_choice("Light", {name.capitalize(): name for name in _LIGHT_CONDITIONS}),
            "consent": _create_choice(
                "Consent",
                {"Analysis by this team only": Consent.ANALYSIS, "Face images may be shared too": Consent.SHARE_FACE},
            ),
        }

    def add_detail_rows(self, form: QFormLayout, names: Collection[str] = DETAIL_NAMES) -> None:
        for name in filter(names.__contains__, DETAIL_NAMES):
            form.addRow(name.capitalize(), self.detail_boxes[name])

    def reset_fields(self, code: str = "") -> None:
        self.code_field.setText(code)
        for combo_box in self.detail_boxes.values():
            combo_box.setCurrentIndex(0)

    def get_options(self) -> RecordingOptions:
        glasses, light, consent = (self.detail_boxes[name].currentData() for name in DETAIL_NAMES)
        return RecordingOptions(
            self.code_field.text(), glasses=glasses, light=light, consent=consent and Consent(consent)
        )
