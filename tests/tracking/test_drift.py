import numpy as np
import pytest

from foveate import GazeSample
from foveate.tracking.drift import DriftVerdict, describe_drift_verdict, measure_drift


@pytest.mark.parametrize(
    ("offset", "noise_std", "is_valid", "expected"),
    [
        (0.005, 0.01, True, DriftVerdict.ON_TARGET),
        (0.08, 0.01, True, DriftVerdict.DRIFTED),
        (0.4, 0.01, True, DriftVerdict.TOO_LARGE),
        (0.08, 0.2, True, DriftVerdict.UNSTEADY),
        (0.08, 0.01, False, DriftVerdict.NO_GAZE),
    ],
)
def test_the_verdict_depends_on_the_offset_and_the_dispersion(screen, offset, noise_std, is_valid, expected):
    points = np.random.default_rng(0).normal((0.5 + offset, 0.5), noise_std, (60, 2))
    samples = [
        GazeSample(index / 30, valid=is_valid, raw_x=x, raw_y=y, head_z_mm=600) for index, (x, y) in enumerate(points)
    ]
    drift = measure_drift(samples, 2, screen)
    assert drift.verdict is expected
    assert describe_drift_verdict(drift.verdict)
    if expected is DriftVerdict.DRIFTED:
        assert drift.offset == pytest.approx((offset, 0), abs=0.005)
