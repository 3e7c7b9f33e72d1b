import numpy as np
import pytest

from foveate.tracking.edges import constrain_to_screen


@pytest.mark.parametrize("error_std", [0, 0.01, 0.1, 0.5])
def test_the_constraint_is_monotonic_and_bounded_and_lowers_the_mean_error(error_std):
    rng = np.random.default_rng(0)
    truth = rng.random(4000)
    estimates = truth + rng.normal(0, error_std, len(truth))
    constrained = np.array([constrain_to_screen(estimate, error_std) for estimate in estimates])
    assert np.abs(constrained - truth).mean() <= np.abs(estimates.clip(0, 1) - truth).mean() + 1e-5
    sweep = [constrain_to_screen(estimate, error_std) for estimate in np.linspace(-9, 9, 2001)]
    assert (sweep[0], sweep[1000 + 56], sweep[-1]) == pytest.approx((0, 0.504, 1), abs=0.005)
    assert (np.diff(sweep) >= 0).all()
