from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from foveate.application.app_controller import Step
from foveate.application.calibration_run import CalibrationPlan, make_quick_plan
from foveate.application.target_run import RunPhase
from foveate.calibration import fitting
from foveate.calibration.method import Method
from foveate.calibration.profile import load_profile
from foveate.capture.simulated import Behavior
from foveate.core.screen import Screen
from foveate.gaze.reason import Reason
from foveate.tracking.drift import DriftVerdict
from support.window import FRAME_RATE_HZ, SHORT_TASK, SHORT_VALIDATION_TASK

FIRST_MODEL_PROFILE = Path(__file__).parents[1] / "fixtures" / "profile_first_model.npz"


def test_a_quick_calibration_pauses_without_eyes_completes_and_persists_across_a_restart(open_app, wait_until):
    app = open_app()
    clock = app.tracking.clock
    start_s = clock.now_s()
    app.tracking.source.behavior = lambda time_s: (
        Behavior.EYES_CLOSED if 6 < time_s - start_s < 11 else Behavior.ATTENTIVE
    )
    assert app.next_step is Step.CALIBRATE
    run = app.start_quick_calibration()
    run.start()
    wait_until(lambda: run.playback.pause_reason)
    assert run.playback.pause_reason is Reason.EYES_CLOSED
    assert clock.now_s() - start_s < 6 + 2
    paused_progress = run.progress
    wait_until(lambda: clock.now_s() - start_s > 11)
    assert run.progress == paused_progress < 8 / run.duration_s

    wait_until(lambda: run.is_finished and not app.profiles.is_modified)
    assert (run.phase, app.next_step, app.is_busy) == (RunPhase.COMPLETED, Step.USE, False)
    assert len(run.filter_result.kept) > 0.8 * 16 * FRAME_RATE_HZ
    error_cm = app.tracking.profile.held_out_error_cm
    assert 0 < error_cm < 2.5

    app = open_app()
    wait_until(lambda: app.tracking.profile)
    assert app.tracking.profile.name == "Quick, Simulated participant"
    assert app.tracking.profile.held_out_error_cm == pytest.approx(error_cm)


def test_accepting_during_training_keeps_the_profile_whose_metrics_were_displayed(app, wait_until, monkeypatch):
    cancellations = []

    def fit_and_train_until_cancelled(samples, screen, method, report, cancelled, *_, fit=fitting.fit_calibrators):
        report(0.5)
        yield (calibrator := next(fit(samples, screen, Method.RIDGE)))
        cancellations.append(cancelled.wait(120))
        yield replace(calibrator, name="trained")

    monkeypatch.setattr(fitting, "fit_calibrators", fit_and_train_until_cancelled)
    run = app.start_calibration(CalibrationPlan((SHORT_TASK,), Method.AUTO, SHORT_VALIDATION_TASK, needs_review=True))
    run.start()
    wait_until(lambda: run.phase is RunPhase.REVIEWING)
    assert (run.training_progress, run.progress) == (0.5, 1)
    quality = run.result.validation.quality
    app.save_result(run, "Sam", pytest.fail)
    wait_until(lambda: cancellations and not app.is_busy)
    assert cancellations == [True]
    for profile in (app.tracking.profile, app.profiles.store.load("Sam")):
        assert (profile.name, profile.calibrator.name, profile.quality) == ("Sam", "ridge", quality)


def test_drift_correction_removes_an_offset_and_fails_if_gaze_is_off_target(app, wait_until):
    run = app.start_drift_correction()
    run.start()
    app.tracking.source.attention = lambda _: np.array([0.98, 0.05])
    wait_until(lambda: run.phase is RunPhase.FAILED)
    assert (run.drift.verdict, app.tracking.profile) == (DriftVerdict.TOO_LARGE, None)
    run.start()
    wait_until(lambda: run.is_finished)
    assert run.drift.verdict is DriftVerdict.DRIFTED
    assert app.profiles.is_modified

    run = app.start_drift_correction()
    run.start()
    wait_until(lambda: run.is_finished)
    assert run.drift.verdict is DriftVerdict.ON_TARGET


@pytest.mark.parametrize("is_quick", [False, True])
def test_a_new_calibration_uses_the_current_network_and_cancelling_restores_the_legacy_one(open_app, is_quick):
    app = open_app(Screen(597, 336))
    current_model = app.tracking.state.setup.model
    legacy_profile = load_profile(FIRST_MODEL_PROFILE)
    app.tracking.set_profile(legacy_profile)
    run = app.start_calibration(make_quick_plan() if is_quick else app.calibration_options.plan)
    run.start()
    assert app.tracking.state.setup.model == current_model
    run.cancel()
    assert (app.tracking.profile, app.tracking.state.setup.model) == (legacy_profile, legacy_profile.setup.model)


def test_an_unsaved_profile_of_a_legacy_network_persists_across_a_camera_restart(open_app, wait_until):
    app = open_app(Screen(597, 336))
    profile = load_profile(FIRST_MODEL_PROFILE)
    profile = replace(profile, setup=app.tracking.state.setup.model_copy(update={"model": profile.setup.model}))
    app.tracking.set_profile(profile)
    app.start_quick_calibration().start()  # interrupted by the restart
    app.sources.select_demo()
    wait_until(lambda: app.tracking.is_tracking)
    assert (app.tracking.profile, app.is_busy) == (profile, False)
