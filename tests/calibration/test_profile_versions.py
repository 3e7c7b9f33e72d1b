"""Profiles of every released format load completely, and reproduce the results of their release."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from foveate import FoveateError, Tracker
from foveate.calibration.profile import load_profile
from foveate.capture.simulated import Behavior
from foveate.core.onnx_model import get_bundled_model_path
from foveate.gaze.features import Features
from foveate.gaze.reason import Reason
from support.calibration import BIAS_MM, make_participant

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST_MODEL_PROFILE = FIXTURES / "profile_first_model.npz"


def test_version_1_reproduces_its_released_prediction(tracker):
    profile = load_profile(FIXTURES / "profile_v1.npz")
    zero_features = Features.create_zeros(tracker.state.network)
    arrays = {
        name: np.sin(np.arange(1, array.size + 1)).reshape(array.shape) for name, array in vars(zero_features).items()
    }
    assert profile.calibrator.predict(replace(zero_features, **arrays)) == pytest.approx((0.32615, 1.30190), abs=1e-4)
    assert (profile.name, profile.setup.camera, profile.quality.accuracy_cm) == ("Version 1", "Desk Cam", 2)
    assert profile.held_out_error_cm is None


def test_a_legacy_network_is_used_only_while_its_profile_is_active(tracker):
    legacy_tracker = Tracker((597, 336), FIRST_MODEL_PROFILE)
    sample = legacy_tracker.process(make_participant(legacy_tracker.screen, (0.3, 0.7)).render_image(0), 0)
    assert (sample.x, sample.y) == pytest.approx((0.2786, 0.7811), abs=5e-3)  # recorded with OpenCV 4's warps
    assert legacy_tracker.setup.model == legacy_tracker.profile.setup.model != tracker.setup.model
    legacy_tracker.state = legacy_tracker.state.with_profile(None)
    assert legacy_tracker.extractor.network.fingerprint == legacy_tracker.setup.model == tracker.setup.model


def test_a_specified_model_is_never_replaced():
    with pytest.raises(FoveateError, match="another gaze model"):
        Tracker((597, 336), FIRST_MODEL_PROFILE, model=get_bundled_model_path("fa_itracker"))


@pytest.mark.parametrize(
    ("calibrator_name", "expected"),
    [
        ("offset", (0.2613, 0.6891)),
        ("ridge", (0.2769, 0.7249)),
        ("fpgc-fc", (0.2579, 0.7347)),
        ("fpgc-cnn", (0.2680, 0.7042)),
    ],
)
def test_each_version_1_calibrator_reproduces_its_released_result(tracker, screen, calibrator_name, expected):
    tracker.reset(FIXTURES / f"profile_v1_{calibrator_name}.npz")
    sample = tracker.process(make_participant(screen, (0.3, 0.7), BIAS_MM).render_image(0), 0)
    assert (sample.raw_x, sample.raw_y) == pytest.approx(expected, abs=0.01)
    assert (tracker.profile.name, tracker.profile.calibrator.name) == (calibrator_name, calibrator_name)
    assert tracker.profile.quality.accuracy_cm > 0


@pytest.mark.parametrize("behavior", [Behavior.RIGHT_EYE_HIDDEN, Behavior.LEFT_EYE_HIDDEN])
def test_a_profile_without_monocular_calibrators_gives_no_gaze_for_one_eye(tracker, screen, behavior):
    tracker.reset(FIXTURES / "profile_v1_ridge.npz")
    participant = make_participant(screen, (0.3, 0.7), BIAS_MM)
    participant.behavior = lambda _: behavior
    assert tracker.process(participant.render_image(0), 0).reason is Reason.EYE_HIDDEN
