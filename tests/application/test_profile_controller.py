from dataclasses import replace

import numpy as np
import pytest

from foveate.application.app_controller import Step
from foveate.calibration.profile import Profile
from foveate.core.screen import Screen


@pytest.fixture
def save_profile(wait_until):
    def save_and_select_profile(app, name):
        calibrator = app.tracking.state.calibrator.with_offset(np.array([0.1, 0]))
        profile = Profile(calibrator, app.tracking.state.setup, (640, 480), name)
        app.tracking.set_profile(profile)
        app.profiles.save_profile(profile)
        wait_until(lambda: not app.profiles.is_modified)
        return profile

    return save_and_select_profile


def get_profile_names(app):
    return [entry.name for entry in app.profiles.entries]


def test_a_profile_is_restored_for_its_camera_and_not_applied_to_a_video(
    app, wait_until, save_profile, video_directory
):
    save_profile(app, "mine")
    app.sources.open_video(video_directory / "face.avi")
    wait_until(lambda: app.tracking.is_tracking and not app.tracking.is_simulated)
    assert (app.tracking.profile, app.can_calibrate, app.next_step) == (None, False, Step.USE)
    app.sources.select_demo()
    wait_until(lambda: app.tracking.profile)
    assert app.tracking.profile.name == "mine"


def test_each_monitor_has_its_profile_and_a_rejected_one_leaves_calibration_available(
    open_app, wait_until, save_profile, screen
):
    app = open_app()
    errors = []
    app.profiles.failed.connect(errors.append)
    save_profile(app, "desk")
    app.sources.set_screen(Screen(300, 200), "Laptop")
    wait_until(lambda: errors)
    assert "screen of 480x270" in errors[0]
    assert (app.tracking.profile, app.can_calibrate, app.next_step) == (None, True, Step.CALIBRATE)
    save_profile(app, "laptop")

    app = open_app()
    wait_until(lambda: app.tracking.profile)
    assert app.tracking.profile.name == "desk"


def test_a_renamed_profile_remains_selected_and_a_deleted_one_is_deselected(open_app, wait_until, save_profile):
    app = open_app()
    errors = []
    app.profiles.store.save(replace(save_profile(app, "Sam"), name="Kim"))
    app.profiles.rename_profile("Sam", "Kim", errors.append)
    app.profiles.rename_profile("Sam", "Alex", errors.append)
    wait_until(lambda: app.tracking.profile.name == "Alex")
    assert (errors, get_profile_names(app)) == (["a profile named 'Kim' already exists"], ["Alex", "Kim"])

    app = open_app()
    wait_until(lambda: app.tracking.profile)
    assert app.tracking.profile.name == "Alex"
    app.profiles.delete_profile("Alex")
    wait_until(lambda: get_profile_names(app) == ["Kim"])
    app.sources.select_demo()
    wait_until(lambda: app.tracking.is_tracking)
    assert app.tracking.profile is None


def test_selecting_a_profile_discards_the_previous_persons_adjustments(app, wait_until, save_profile, screen):
    save_profile(app, "Sam")
    app.tracking.set_state(app.tracking.state.with_camera_position((0, 300)))
    wait_until(lambda: app.tracking.tracker.learn(0.5, 0.5))
    app.profiles.select_profile(None)
    wait_until(lambda: app.tracking.profile is None)
    assert (app.tracking.state.screen, app.tracking.tracker.learned_sample_count) == (screen, 0)
