import numpy as np
import pytest
from PySide6.QtCore import Qt

from foveate.application.calibration_run import CalibrationPlan
from foveate.application.target_run import RunPhase
from foveate.calibration.method import Method
from foveate.calibration.profile import Profile
from foveate.capture.simulated import DEMO_BIAS_MM, Behavior
from foveate.core.errors import FoveateError
from foveate.events.sample_recording import SAMPLE_RECORDING_PATH
from foveate.ui.common.theme import Color, Scheme, get_color
from support.window import SHORT_TASK, SHORT_VALIDATION_TASK, FastParticipant

SHORT_PLAN = CalibrationPlan((SHORT_TASK,), Method.RIDGE, SHORT_VALIDATION_TASK, needs_review=True)


@pytest.fixture
def start_run(qtbot, window):
    """Starts `plan`, or else presses Calibrate, and confirms the prompt."""

    def start_calibration(plan=None):
        window.controller.start_calibration(plan) if plan else window.calibration_step.calibrate_button.click()
        qtbot.keyClick(window.run_stage, Qt.Key.Key_Space)
        return window.controller.run

    return start_calibration


@pytest.fixture
def previous_profile(window, start_source):
    start_source()
    state = window.tracking.state
    window.tracking.set_profile(Profile(state.calibrator.with_offset(np.array([0.1, 0])), state.setup, (640, 480)))
    return window.tracking.profile


def test_the_default_tasks_more_than_halve_a_5_cm_bias_while_tracking_and_the_event_panel_continue(
    qtbot, window, start_source, start_run, wait_until, monkeypatch
):
    monkeypatch.setattr("foveate.calibration.fpgc_fitting.MAX_TRAINING_STEPS", 15)
    assert np.hypot(*DEMO_BIAS_MM) == 50
    start_source()
    window.event_panel.open(SAMPLE_RECORDING_PATH)
    window.event_panel.setUpdatesEnabled(False)  # its animation would use CPU time for as long as the test waits
    window.calibration_step.method_box.setCurrentText("FPGC-CNN")
    calibrator_names = []
    window.tracking.frame_tracked.connect(lambda _: calibrator_names.append(window.tracking.state.calibrator.name))
    run = start_run()
    assert window.calibration_step.calibrate_button.text() == f"&Calibrate, {run.duration_s:.0f} s"
    assert window.run_stage.isFullScreen()
    window.run_stage.setUpdatesEnabled(False)
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_A):  # these must not skip anything
        qtbot.keyClick(window.run_stage, key)
    assert run.phase is RunPhase.COLLECTING
    wait_until(lambda: run.progress > 0.5)
    assert window.status_page.isVisible()
    assert window.status_page.progress_bar.value() == round(100 * run.progress)
    dialog = window.result_dialog
    wait_until(dialog.isVisible)
    assert dialog.accept_button.isEnabled()
    window.tracking.clock.delay_s = 0.5
    wait_until(lambda: len(window.event_panel.replay.tracking.rows) > 700)
    wait_until(lambda: "Calibrator: fpgc-cnn" in dialog.details_label.text())

    assert calibrator_names.count("ridge") > 5  # frames tracked while FPGC was trained
    assert len(set(run.training_errors_cm)) > 1
    assert 0 < np.min(run.training_errors_cm) < 2.5
    uncalibrated_quality, calibrated_quality = run.result.uncalibrated_validation.quality, run.result.validation.quality
    assert uncalibrated_quality.accuracy_cm > 3
    assert calibrated_quality.accuracy_cm < min(5, uncalibrated_quality.accuracy_cm) / 2
    assert len(run.result.validation.targets) == 8

    qtbot.keyClicks(dialog.name_edit, "<b>P1/..")
    qtbot.mouseClick(dialog.accept_button, Qt.MouseButton.LeftButton)
    wait_until(lambda: not window.controller.is_busy)
    assert window.calibration_step.profile_selector.currentText() == "<b>P1/.."
    saved_profile = window.controller.profiles.store.load("<b>P1/..")
    assert (saved_profile.calibrator.name, saved_profile.quality) == ("fpgc-cnn", calibrated_quality)
    qtbot.wait(50)  # the stage is deleted, which must not delete its QScreen
    window.use_step.full_screen_button.click()
    assert window.gaze_stage.isFullScreen()


def test_the_stage_is_dark_in_the_light_theme_too_and_esc_keeps_the_previous_profile(
    qtbot, window, previous_profile, start_run
):
    dark_background = get_color(Color.CANVAS)
    window.appearance_actions.set_scheme(Scheme.LIGHT)
    run = start_run()
    image = window.run_stage.grab().toImage()
    assert image.pixelColor(image.width() // 2 + 6, image.height() // 2 - 4).red() > 150
    assert image.pixelColor(image.width() // 4, 3 * image.height() // 4) == dark_background
    qtbot.keyClick(window.run_stage, Qt.Key.Key_Escape)
    assert (window.run_stage, window.tracking.profile, run.playback) == (None, previous_profile, None)


def test_a_pause_states_its_cause_and_ends_when_the_face_returns(window, previous_profile, start_run, wait_until):
    run = start_run(SHORT_PLAN)
    window.tracking.source.behavior = lambda _: Behavior.ABSENT
    wait_until(lambda: run.playback.pause_reason)
    assert window.run_stage.accessibleDescription().startswith("Paused: no face")
    window.tracking.source.behavior = lambda _: Behavior.ATTENTIVE
    wait_until(lambda: "Paused" not in window.run_stage.accessibleDescription())


def test_too_few_samples_give_advice_and_a_retry_but_no_profile(qtbot, window, previous_profile, start_run, wait_until):
    run = start_run(SHORT_PLAN)
    window.tracking.source.attention = lambda _: np.array([0.5, 0.5])
    wait_until(lambda: run.phase is RunPhase.FAILED)
    assert "Keep your eyes on the planet" in window.run_stage.accessibleDescription()
    assert window.tracking.profile is previous_profile
    qtbot.keyClick(window.run_stage, Qt.Key.Key_Space)
    assert run.phase is RunPhase.COLLECTING


def test_redo_and_discard_restore_the_previous_profile(window, previous_profile, start_run, wait_until):
    run = start_run(SHORT_PLAN)
    dialog = window.result_dialog
    wait_until(dialog.isVisible)
    assert window.tracking.profile is not previous_profile
    dialog.redo_button.click()
    assert (run.phase, window.tracking.profile, window.run_stage.isVisible()) == (
        RunPhase.READY,
        previous_profile,
        True,
    )
    dialog.discard_button.click()
    assert (window.controller.is_busy, window.tracking.profile) == (False, previous_profile)
    assert window.controller.profiles.store.list_profiles() == []


def test_a_profile_that_cannot_be_saved_stays_in_use_and_the_error_is_shown(
    window, previous_profile, start_run, wait_until
):
    window.settings.flush()
    window.controller.profiles.store.directory.touch()
    start_run(CalibrationPlan((), validation_task=SHORT_VALIDATION_TASK, needs_review=True))
    dialog = window.result_dialog
    wait_until(dialog.isVisible)
    dialog.accept_button.click()
    wait_until(lambda: "cannot be written" in dialog.error_banner.text())
    assert window.tracking.profile is previous_profile


def test_a_failing_source_cancels_the_calibration_and_shows_the_cause(
    window, screen, start_source, start_run, wait_until
):
    class UnpluggedCamera(FastParticipant):
        def render_image(self, time_s):
            if window.tracking.is_busy:
                raise FoveateError("Desk Cam: stopped delivering frames")
            return super().render_image(time_s)

    start_source(UnpluggedCamera(screen))
    run = start_run()
    wait_until(lambda: not window.tracking.is_tracking)
    assert (run.phase, window.run_stage) == (RunPhase.CANCELLED, None)
    assert window.status_page.detail_label.text() == "Desk Cam: stopped delivering frames."


def test_tasks_are_toggled_in_the_advanced_section_and_change_the_stated_duration(qtbot, window, start_source):
    start_source()
    step = window.calibration_step
    step.advanced.toggle_button.click()
    task = window.controller.calibration_options.tasks[1]
    duration_s = window.calibration_plan.duration_s
    step.task_boxes[1].click()
    assert step.task_boxes[1].isVisible()
    assert task not in window.calibration_plan.tasks
    assert step.calibrate_button.text() == f"&Calibrate, {duration_s - task.duration_s - 2.5:.0f} s"
