"""The study editor's page for the settings, and for each type of step."""

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from ...application.study_editor import StudyEditor, Values
from ...calibration.method import Method
from ...session.design import MAX_DURATION_S, MAX_TRIAL_COUNT, NAMED_KEYS
from ...targets.tasks import BUILT_IN_TASKS
from ..common.theme import scale_px
from ..common.widgets import create_label, create_row
from .design_form import DesignForm
from .participant_form import DETAIL_NAMES
from .titles import CAMERA_POSITION_TITLES, STEP_TITLES
from .trial_table import TrialTable

_DESCRIPTIONS = {
    "instructions": "Text that stays on the screen until the participant presses Space.",
    "calibration": "Each participant gets their own calibration. Tasks run in the order in which you select them.",
    "validation": "Measures the error on new targets. Above the limit, the calibration and this check are repeated.",
    "drift_check": "One target in the middle of the screen, for two seconds.",
    "trials": "A trial ends at the response, after its duration, or at the end of its video. Videos have no sound.",
    "free_viewing": "The participant uses the desktop, with a small bar on top.",
}
_CALIBRATOR_TITLES: dict[str, str] = {
    Method.RIDGE: "Ridge regression (immediate)",
    Method.AUTO: "Automatic",
} | {method: method.value for method in (Method.FPGC_FC, Method.FPGC_CNN, Method.OFFSET)}


def summarize_step(step: Values) -> str:
    """One line for the list of steps."""
    match step["type"]:
        case "instructions":
            detail = " ".join((step["text"] or "").split())[:60]
        case "validation":
            detail = f"up to {step['max_error_deg']:g}°" if step["max_error_deg"] else ""
        case "trials":
            detail = f"{step['name']} ({len(step['trials'])})" if step["name"] else str(len(step["trials"]))
        case "free_viewing":
            detail = f"{step['duration_s']:g} s"
        case _:
            detail = ""
    return STEP_TITLES[step["type"]] + (f": {detail}" if detail else "")


def create_settings_page(editor: StudyEditor) -> QWidget:
    form = DesignForm(editor.values, editor.mark_changed)
    form.add_row(form.create_text_field("title", "Title"))
    form.add_row(form.create_color_button("background", "Background"))
    form.add_row(form.create_integer_box("seed", "Shuffle seed", 2**31 - 1))
    form.add_row(form.create_choice("camera_position", "Camera", CAMERA_POSITION_TITLES))
    form.add_row(form.create_check_box("face_video", "Store the face video, to track it again or for a data set"))
    detail_titles = {name: name.capitalize() for name in DETAIL_NAMES}
    form.add_row(form.create_check_list("participant_fields", "Ask for", detail_titles, len(DETAIL_NAMES)))
    form.layout.addRow(create_label("Lab Streaming Layer", "section"))
    form.add_row(form.create_check_box("lsl", "Send gaze to the local network"))
    form.add_row(form.create_text_field("lsl_markers", "Markers from", "A stream's name"))
    form.add_row(form.create_text_field("lsl_reference", "Reference gaze from", "A stream's name"))
    return _create_page("Study settings", "These apply to every participant.", form)


def create_step_page(editor: StudyEditor, step_index: int) -> QWidget:
    step = editor.steps[step_index]
    form = DesignForm(step, editor.mark_changed)
    body: QWidget | None = None
    match step["type"]:
        case "instructions":
            body = form.create_text_area("text", "Instructions text")
        case "calibration":
            names = [name for name in BUILT_IN_TASKS if name != "validation"]
            form.add_row(form.create_check_list("tasks", "Tasks", _get_task_titles(names), 2))
            form.add_row(form.create_choice("calibrator", "Calibrator", _CALIBRATOR_TITLES))
        case "validation":
            names = ["validation", "nine-points", "thirteen-points"]
            form.add_row(form.create_check_list("tasks", "Tasks", _get_task_titles(names), 3))
            form.add_row(form.create_number_box("max_error_deg", "Error limit", 90, "°", unset_text="None"))
            form.add_row(form.create_integer_box("retries", "Retries", 10))
            failure_actions = {"continue": "Continue, and note it in the session", "stop": "Stop the session"}
            form.add_row(form.create_choice("on_failure", "After the last retry", failure_actions))
        case "drift_check":
            form.add_row(form.create_check_box("correct", "Correct a steady error of 1° to 10°"))
        case "free_viewing":
            form.add_row(form.create_number_box("duration_s", "Duration", MAX_DURATION_S, " s", minimum=1))
            form.add_row(form.create_check_box("record_screen", "Record the screen, for the replay"))
        case "trials":
            _add_block_rows(form)
            body = TrialTable(editor, step_index)
    return _create_page(STEP_TITLES[step["type"]], _DESCRIPTIONS[step["type"]], form, body)


def _get_task_titles(names: list[str]) -> dict[str, str]:
    return {
        name: "Eight new targets" if name == "validation" else name.replace("-", " ").capitalize() for name in names
    }


def _add_block_rows(form: DesignForm) -> None:
    def add_widget_pair(left_widget: QWidget, right_widget: QWidget) -> None:
        row = QHBoxLayout()
        row.addWidget(left_widget, 1)
        label = create_label(right_widget.accessibleName())
        label.setMinimumWidth(scale_px(150))
        label.setIndent(scale_px(12))
        row.addWidget(label)
        row.addWidget(right_widget, 1)
        form.layout.addRow(left_widget.accessibleName(), row)

    counterbalance_box = form.create_check_box("counterbalance", "Counterbalance with other such blocks")
    name_field = form.create_text_field("name", "Block name", "Optional", empty=None)
    form.layout.addRow(
        "Block name",
        create_row(name_field, form.create_check_box("shuffle", "Shuffle"), counterbalance_box, spacing=12),
    )
    instructions_field = form.create_text_area("instructions", "Instructions", "Optional; shown before this block")
    instructions_field.setFixedHeight(scale_px(48))
    form.add_row(instructions_field)
    add_widget_pair(
        form.create_number_box("duration_s", "Image duration", MAX_DURATION_S, " s", unset_text="Until the response"),
        form.create_number_box("fixation_s", "Fixation cross", 60, " s"),
    )
    add_widget_pair(
        form.create_number_box("scale", "Size", 1, " of the screen", minimum=0.05),
        form.create_integer_box("drift_check_every", "Drift check every", MAX_TRIAL_COUNT, " trials", "Never"),
    )
    keys_field = form.create_word_list_field("keys", "Response keys", "Such as: f j")
    keys_field.setToolTip(f"Single characters or {', '.join(NAMED_KEYS)}, separated by spaces")
    click_box = form.create_check_box("click", "Mouse click")
    ending_box = form.create_check_box("response_ends_trial", "The response ends the trial")
    form.layout.addRow("Response keys", create_row(keys_field, click_box, ending_box, spacing=12))


def _create_page(title: str, description: str, form: DesignForm, body: QWidget | None = None) -> QWidget:
    page = QWidget()
    layout = QVBoxLayout(page)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(10)
    layout.addWidget(create_label(title, "title"))
    layout.addWidget(create_label(description, "muted", wrap=True))
    layout.addLayout(form.layout)
    if body:
        layout.addWidget(body, 1)
    else:
        layout.addStretch(1)
    return page
