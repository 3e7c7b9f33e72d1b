import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt

from foveate import FoveateError, open_session
from foveate.application import recording_setup
from foveate.application.recording_run import RecordingPhase
from foveate.calibration.profile import Profile
from foveate.recording.scenes import Desktop
from foveate.session.schema import EventKind
from support.window import FastParticipant


@pytest.fixture
def open_dialog(window, start_source, tmp_path):
    def open_record_dialog(code, source=None):
        if not window.tracking.is_tracking:
            start_source(source)
        window.study_panel.record_button.click()
        dialog = window.study_panel.record_dialog
        dialog.participant_form.code_field.setText(code)
        dialog.output_field.setText(str(tmp_path / "sessions"))
        return dialog

    return open_record_dialog


@pytest.fixture
def start_recording(qtbot, window, wait_until):
    def start_from_dialog(dialog):
        dialog.start_button.click()
        wait_until(lambda: window.study_panel.recording_view)
        view = window.study_panel.recording_view
        qtbot.keyClick(view.stage, Qt.Key.Key_Space)
        return view

    return start_from_dialog


@pytest.fixture
def submit_for_error(wait_until):
    def submit_dialog(dialog):
        dialog.start_button.click()
        wait_until(lambda: dialog.start_button.isEnabled())
        assert dialog.isVisible()
        return dialog.error_banner.text()

    return submit_dialog


def test_images_appear_at_the_recorded_position_and_the_code_is_not_a_path(
    open_dialog, start_recording, wait_until, image_directory, tmp_path
):
    dialog = open_dialog("../x")
    dialog.image_directory_field.setText(str(image_directory))
    dialog.image_duration_box.setValue(0.3)
    dialog.free_viewing_box.setChecked(False)
    view = start_recording(dialog)
    screenshots = []
    view.run.changed.connect(
        lambda: getattr(view.run.scene, "visible", False) and screenshots.append(view.stage.grab())
    )
    wait_until(lambda: view.run.phase is RecordingPhase.ENDED)
    image = screenshots[0].toImage()
    red_xs = np.flatnonzero([image.pixelColor(x, 50).red() == 200 for x in range(image.width())]) / image.width()
    assert (red_xs.min(), red_xs.max()) == pytest.approx((0.21875, 0.78125), abs=0.005)
    (path,) = (tmp_path / "sessions").iterdir()
    assert path.name.startswith("x_")
    assert (open_session(path).header.participant, open_session(path).is_finished) == ("../x", True)


def test_participant_state_is_reset_between_recordings(
    window, open_dialog, start_recording, submit_for_error, wait_until
):
    dialog = open_dialog("")
    tracking = window.tracking
    profile = Profile(tracking.state.calibrator, tracking.state.setup, (640, 480), "Sam")
    tracking.set_profile(profile)
    assert "code of 1 to" in submit_for_error(dialog)
    dialog = open_dialog("P01")
    dialog.camera_box.setCurrentIndex(1)
    dialog.video_box.setChecked(True)
    dialog.participant_form.detail_boxes["consent"].setCurrentIndex(2)
    view = start_recording(dialog)
    wait_until(lambda: isinstance(view.run.scene, Desktop))
    view.run.recorder.switch_profile(Profile(profile.calibrator.with_offset(np.ones(2)), profile.setup, (640, 480)))
    tracking.marker_received.emit("from a client", tracking.clock.now_s(), "websocket")
    assert tracking.state.screen.camera_mm == (0, 280)
    view.bar.stop_button.click()
    wait_until(lambda: view.run.phase is RecordingPhase.ENDED)
    assert (tracking.profile, tracking.state.screen.camera_mm) == (profile, (0, -10))
    session = open_session(view.run.plan.path)
    assert (session.header.profile, session.header.consent) == ("Sam", "share_face")
    assert [marker.name for marker in session.filter_events(EventKind.MARKER)] == ["from a client"]

    window.study_panel.record_button.click()
    options = dialog.participant_form.get_options()
    assert (options.participant, options.consent, dialog.calibration_box.isChecked()) == ("", None, True)
    assert dialog.setup.load_choices().camera_position == "below"
    assert dialog.privacy_label.text() == "The face video is stored."
    dialog.calibration_box.setChecked(False)
    dialog.participant_form.code_field.setText("P02")
    assert "belongs to 'P01'" in submit_for_error(dialog)
    dialog.participant_form.code_field.setText("p01")
    assert "already has a session" in submit_for_error(dialog)
    dialog.repeat_box.click()
    start_recording(dialog).run.stop()


@pytest.mark.parametrize(
    ("cause", "expected_ending"), [("camera", "unplugged"), ("window", "stopped early"), ("monitor", "monitor")]
)
def test_an_interrupted_recording_is_kept_with_its_cause(
    window, open_dialog, start_recording, wait_until, screen, cause, expected_ending
):
    def fail_to_render(*_):
        raise FoveateError("Desk Cam: unplugged")

    source = FastParticipant(screen)
    run = start_recording(open_dialog("P01", source)).run
    wait_until(lambda: run.recorder and run.recorder.writer.frame_count > 3)
    if cause == "camera":
        source.render_image = fail_to_render
    elif cause == "window":
        window.close()
    else:
        window.monitors.changed.emit()
    wait_until(lambda: run.phase is RecordingPhase.ENDED)
    session = open_session(run.plan.path)
    assert len(session.time_s) > 3
    assert expected_ending in session.ending


def test_an_unwritable_directory_is_named_and_nothing_is_reported_as_saved(
    window, open_dialog, start_recording, wait_until, tmp_path
):
    (tmp_path / "sessions").touch()
    run = start_recording(open_dialog("P01")).run
    wait_until(lambda: run.phase is RecordingPhase.ENDED)
    assert "cannot be written" in window.banner.text()
    assert (window.study_panel.last_session_path, window.tracking.is_busy) == (None, False)


def test_images_that_cannot_be_shown_are_named_before_the_start(window, open_dialog, submit_for_error, tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "1.png").write_text("not an image")
    dialog = open_dialog("P01")
    for directory, cause in (("~no such user", "cannot be read"), (tmp_path / "images", "1.png: cannot be read")):
        dialog.image_directory_field.setText(str(directory))
        assert cause in submit_for_error(dialog)
    assert window.study_panel.recording_view is None


def test_a_check_uses_the_fields_at_its_start_and_is_cancelled_with_the_dialog(
    window, open_dialog, wait_until, monkeypatch
):
    release_event = threading.Event()
    monkeypatch.setattr(recording_setup, "check_source_sees_blocks", lambda *_: release_event.wait())
    open_dialog("cancelled").start_button.click()
    window.study_panel.record_dialog.reject()
    dialog = open_dialog("P01")
    plans = []
    dialog.planned.connect(plans.append)
    dialog.start_button.click()
    dialog.participant_form.code_field.setText("changed later")
    release_event.set()
    wait_until(lambda: plans)
    assert [plan.options.participant for plan in plans] == ["P01"]
