import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QLabel, QMessageBox, QPushButton

from foveate.application.app_controller import Step
from foveate.application.settings import Settings
from foveate.calibration.profile import Profile
from foveate.capture.video import VideoFile
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
from foveate.ui.common.appearance import load_appearance
from foveate.ui.common.theme import Appearance, Color, Scheme, get_color
from foveate.ui.main.main_window import MainWindow
from support.fuzzing import mutate_bytes
from support.window import ThrottledClock


def select_item(combo_box, text):
    combo_box.setCurrentIndex(combo_box.findText(text))
    combo_box.activated.emit(combo_box.currentIndex())


def get_highlighted_buttons(window):
    return [button for button in window.findChildren(QPushButton, "primary") if button.isVisible()]


@pytest.fixture
def saved_profile(window, start_source, wait_until):
    """The demo is running with the profile "mine", and "other camera" is stored too."""
    start_source()
    state = window.tracking.state
    profile = Profile(state.calibrator.with_offset(np.array([0.1, 0])), state.setup, (640, 480), "mine")
    other_setup = state.setup.model_copy(update={"camera": "Desk"})
    window.controller.profiles.save_profile(profile)
    window.controller.profiles.save_profile(replace(profile, name="other camera", setup=other_setup))
    wait_until(lambda: window.calibration_step.profile_selector.count() == 3)
    select_item(window.calibration_step.profile_selector, "mine")
    wait_until(lambda: window.tracking.profile)
    return window.tracking.profile


def test_a_missing_camera_is_reported_and_the_demo_is_offered(qtbot, window, wait_until):
    window.controller.sources.select_default_camera()
    wait_until(window.status_page.isVisible)
    assert window.status_page.title_label.text() == "No camera was found"
    assert not window.calibration_step.calibrate_button.isEnabled()
    assert get_highlighted_buttons(window) == [window.status_page.demo_button]
    qtbot.mouseClick(window.status_page.demo_button, Qt.MouseButton.LeftButton)
    wait_until(lambda: "fps" in window.dashboard.timing_label.text())
    assert window.dashboard.isVisible()
    assert window.dashboard.preview.badge == "Simulated participant"
    assert get_highlighted_buttons(window) == [window.calibration_step.calibrate_button]
    assert not window.calibration_step.method_box.isVisible()


def test_after_calibrating_only_the_use_step_is_highlighted(window, saved_profile):
    assert get_highlighted_buttons(window) == [window.use_step.full_screen_button]
    assert [step for step, card in window.step_column.cards.items() if card.property("current")] == [Step.USE]


def test_a_profile_of_another_camera_or_screen_is_rejected_and_calibration_stays_available(
    window, saved_profile, wait_until
):
    step = window.calibration_step
    select_item(step.profile_selector, "other camera")
    wait_until(lambda: 'camera "Desk"' in window.banner.text())
    assert (window.tracking.profile, step.profile_selector.currentText()) == (saved_profile, "mine")
    window.setup_step.width_box.setValue(300)
    window.setup_step.width_box.editingFinished.emit()
    wait_until(lambda: "screen of 480x270" in window.banner.text())
    assert window.tracking.profile is None
    assert step.calibrate_button.isEnabled() and step.quick_button.isEnabled()


def test_profiles_are_renamed_and_deleted_in_their_dialog(window, saved_profile, wait_until):
    window.calibration_step.profiles_button.click()
    dialog = window.calibration_step.profile_dialog
    dialog.rename_button.click()
    prompt = dialog.findChild(QInputDialog)
    prompt.setTextValue(" <b>Sam ")
    prompt.accept()
    wait_until(lambda: window.calibration_step.profile_selector.currentText() == "<b>Sam")
    assert dialog.table.item(0, 0).text() == "<b>Sam"
    dialog.delete_button.click()
    next(button for button in dialog.findChild(QMessageBox).buttons() if button.text() == "Delete").click()
    wait_until(lambda: dialog.table.rowCount() == 1)
    assert window.tracking.profile is None
    assert [entry.name for entry in window.controller.profiles.store.list_profiles()] == ["other camera"]


def test_a_video_can_be_paused_and_sought_and_gets_no_advice(window, start_source, wait_until, video_directory):
    results = []
    window.tracking.frame_tracked.connect(results.append)
    start_source(video := VideoFile(video_directory / "face.avi", clock=ThrottledClock()))
    assert window.setup_step.source_selector.currentText() == "face.avi"
    assert get_highlighted_buttons(window) == [window.use_step.full_screen_button]
    calibrate_button = window.calibration_step.calibrate_button
    assert not (calibrate_button.isEnabled() or calibrate_button.isVisible())
    wait_until(lambda: len(results) > 12)  # enough for advice on its 10 Hz
    assert not window.dashboard.advice_banner.isVisible()

    controls = window.dashboard.video_controls
    controls.pause_button.click()
    controls.slider.setValue(510)  # the frames from 5 s have no face
    wait_until(lambda: results[-1].face_crops is None)
    result_count = len(results)
    resume_s = video.clock.now_s() + 0.5
    wait_until(lambda: video.clock.now_s() > resume_s)
    assert (len(results), video.position_s, controls.pause_button.text()) == (result_count, pytest.approx(5.1), "Play")
    controls.pause_button.click()
    wait_until(lambda: len(results) > result_count + 3)


@pytest.mark.parametrize("has_recording", [False, True])
def test_the_window_fits_1920x1080_at_scale_2(window, saved_profile, has_recording):
    if has_recording:
        window.event_panel.open(SAMPLE_RECORDING_PATH)
    window.resize(960, 490)  # minus a title bar and a task bar
    assert window.size().toTuple() == (960, 490)
    assert window.minimumSizeHint().width() <= 960
    assert window.minimumSizeHint().height() <= 490
    for card in window.step_column.cards.values():
        assert card.body.minimumSizeHint().width() <= window.step_column.width() - 24


def test_theme_zoom_and_view_choices_apply_immediately_and_persist(qtbot, window, start_source, tmp_path):
    start_source()
    label = window.findChild(QLabel, "heading")
    text_height = label.sizeHint().height()
    window.appearance_actions.scheme_actions[Scheme.LIGHT].trigger()
    for _ in range(3):
        window.appearance_actions.zoom_actions[0].trigger()
    window.use_step.bubble_box.setChecked(True)
    window.event_panel_action.trigger()
    assert label.sizeHint().height() > 1.35 * text_height
    for widget, color in ((window, Color.WINDOW), (window.dashboard._traces.widget, Color.CARD)):
        assert widget.grab().toImage().pixelColor(2, 2) == get_color(color)
        assert get_color(color).lightness() > 200
    window.close()

    settings = Settings(tmp_path / "home")
    assert load_appearance(settings) == Appearance(Scheme.LIGHT, 1.5)
    qtbot.addWidget(reopened_window := MainWindow(settings))
    assert reopened_window.use_step.bubble_box.isChecked()
    assert reopened_window.event_panel.isHidden()


def test_the_window_opens_with_corrupt_settings(qtbot, window, wait_until, tmp_path):
    window.settings.set("profile/Simulated participant", "x" * 5000)
    window.settings.set("monitor", window.monitors.current.identifier)
    window.settings.flush()
    legacy_contents = [b"\xff\xfe\0[[[", b"[General]\nmonitor=a, b\ncamera=@Variant(\\0)"]
    rng = np.random.default_rng(0)
    files = [("settings.json", mutate_bytes(window.settings.path.read_bytes(), rng)) for _ in range(12)]
    for index, (name, content) in enumerate(files + [("settings.ini", content) for content in legacy_contents]):
        (directory := tmp_path / str(index)).mkdir()
        (directory / name).write_bytes(content)
        other_window = MainWindow(Settings(directory))
        other_window.controller.sources.select_default_camera()
        wait_until(
            lambda other_window=other_window: other_window.status_page.title_label.text() == "No camera was found"
        )
        assert other_window.monitors.current.screen.width_mm >= 50
        other_window.close()


def test_opening_the_window_loads_no_slow_library():
    program = "import sys, foveate.ui.main.main_window; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"autograd", "numba", "onnxruntime", "polars", "pylsl", "scipy", "superqt"} & set(modules)
