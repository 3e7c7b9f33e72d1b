import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit

from foveate import open_session
from foveate.application.recording_run import RecordingPhase
from foveate.recording.scenes import Picture, Prompt, VideoScene
from foveate.session.study import open_study
from foveate.session.templates import StudyTemplate
from foveate.ui.study.trial_table import TrialTable
from support.studies import write_study

TRIAL_STEPS = """
[[steps]]
type = "trials"
keys = ["left"]
click = true
fixation_s = 0
trials = [{ stimulus = "red.png" }, { stimulus = "blue.jpg" }, { stimulus = "clip.mp4" }]
"""


@pytest.fixture
def open_study_window(window, monkeypatch):
    def open_window(directory, template=None):
        window.study_panel.open_study(directory, template)
        study_window = window.study_panel.study_window
        monkeypatch.setattr(study_window, "closeEvent", lambda event: None)
        return study_window

    return open_window


def find_widget(study_window, widget_type, name):
    widgets = study_window.page_area.widget().findChildren(widget_type)
    return next(widget for widget in widgets if name in (widget.accessibleName(), widget.text()))


def test_a_study_is_designed_checked_and_saved(open_study_window, wait_until, image_directory, tmp_path):
    directory = tmp_path / "study"
    study_window = open_study_window(directory, StudyTemplate.BLANK)
    editor = study_window.editor

    def save_study():
        study_window.save_button.click()
        wait_until(lambda: not editor.is_busy)
        return study_window.banner.text()

    find_widget(study_window, QLineEdit, "Title").setText("Faces")
    actions = {action.text(): action for action in study_window.add_button.menu().actions()}
    for title in ("Free viewing", "Drift check", "Instructions", "Trials"):
        actions[title].trigger()
    study_window.step_list.setCurrentRow(0)
    assert "Step 7, trials: must not be empty" in save_study()
    assert study_window.selected_step_index == 6
    editor.add_trials(6, [image_directory / "10.JPG", image_directory / "2 &lt;é.png"])
    wait_until(lambda: not editor.is_busy)
    find_widget(study_window, QCheckBox, "Shuffle").click()
    find_widget(study_window, QLineEdit, "Response keys").setText("F, j")
    table = study_window.page_area.widget().findChild(TrialTable)
    table.view.selectAll()
    table.model.setData(table.model.index(0, 1), "faces")
    table.view.clearSelection()
    table.model.setData(table.model.index(1, 3), "soon")
    assert "trial 2, duration_s" in save_study()
    table.model.setData(table.model.index(1, 3), "1,5")
    study_window.up_button.click()
    study_window.step_list.setCurrentRow(4)
    study_window.remove_button.click()
    assert "ready to run" in save_study()

    design = open_study(directory).design
    assert (design.title, [step.type for step in design.steps[3:]]) == (
        "Faces",
        ["drift_check", "trials", "instructions"],
    )
    block = design.steps[4]
    assert (block.shuffle, block.keys) == (True, ("f", "j"))
    trials = [(trial.stimulus, trial.condition, trial.duration_s) for trial in block.trials]
    assert trials == [("stimuli/2 &lt;é.png", "faces", None), ("stimuli/10.JPG", "faces", 1.5)]
    study_window.areas_button.click()
    wait_until(lambda: study_window.area_window)
    assert study_window.area_window.stimulus_list.count() == 2


def test_saving_loses_neither_comments_nor_another_programs_changes(
    open_study_window, wait_until, image_directory, tmp_path
):
    directory = write_study(tmp_path / "study", image_directory, TRIAL_STEPS, "# a comment")
    original_text = (directory / "study.toml").read_text()
    study_window = open_study_window(directory)
    for title in ("first", "second"):
        find_widget(study_window, QLineEdit, "Title").setText(title)
        study_window.save_button.click()
        wait_until(lambda: not study_window.editor.is_busy)
        (directory / "study.toml").write_text((directory / "study.toml").read_text().replace("first", "external"))
    assert "changed by another program" in study_window.banner.text()
    assert open_study(directory).design.title == "external"
    assert (directory / "study-backup-1.toml").read_text() == original_text


def test_a_participant_is_calibrated_responds_and_leaves_no_profile(
    qtbot, window, start_source, open_study_window, wait_until, image_directory, tmp_path
):
    start_source()
    study_window = open_study_window(
        write_study(tmp_path / "study", image_directory, TRIAL_STEPS, 'background = "#102030"')
    )
    study_window.run_button.click()
    wait_until(lambda: study_window.participant_dialog)
    study_window.participant_dialog.start_button.click()
    wait_until(lambda: window.study_panel.recording_view)
    view = window.study_panel.recording_view
    run, stage = view.run, view.stage
    window.tracking.frame_tracked.connect(view.experimenter_monitor.show_result)
    qtbot.keyClick(stage, Qt.Key.Key_Space)
    wait_until(lambda: isinstance(run.scene, Prompt))
    qtbot.keyClick(stage, Qt.Key.Key_Space)

    def wait_for_image(name):
        wait_until(lambda: isinstance(run.scene, Picture) and run.scene.visible and run.scene.path.name == name)

    wait_for_image("red.png")
    assert stage.grab().toImage().pixelColor(5, stage.height() - 5).name() == "#102030"
    wait_until(lambda: "Trial 1 of 3" in view.experimenter_monitor.step_label.text())
    qtbot.keyClick(stage, Qt.Key.Key_Right)
    qtbot.keyClick(stage, Qt.Key.Key_Left)
    wait_for_image("blue.jpg")
    green_levels = set()

    def sample_video_frame():
        if isinstance(run.scene, VideoScene) and not stage.stimulus_image.isNull():
            green_levels.add(stage.stimulus_image.pixelColor(5, 5).green())

    run.changed.connect(sample_video_frame)
    qtbot.mouseClick(stage, Qt.MouseButton.LeftButton, pos=QPoint(stage.width() // 4, stage.height() // 2))
    wait_until(lambda: run.phase is RecordingPhase.ENDED)

    session = open_session(tmp_path / "study/sessions/P01")
    red, blue, clip = session.trials
    assert (session.is_finished, session.header.calibrator, window.tracking.profile) == (True, "ridge", None)
    assert (red.response.name, blue.response.name, clip.response) == ("left", "click", None)
    assert blue.response.point == pytest.approx((0.25, 0.5), abs=0.01)
    assert [marker.name for marker in session.filter_events("marker")] == [
        "key Space",
        "key Right",
        "key Left",
        "click",
    ]
    assert len(green_levels) > 1
    assert study_window.isVisible()
