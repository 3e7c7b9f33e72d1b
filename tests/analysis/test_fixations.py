import importlib.util
from pathlib import Path

import numpy as np
import pytest

from foveate.analysis.fixations import MIN_FIXATION_S, find_fixations


@pytest.mark.parametrize("rate_hz", [15, 30, 60, 250])
@pytest.mark.parametrize("noise_deg", [0, 0.1, 0.7])
def test_fixations_are_detected_at_any_rate_and_noise_without_tuning(rate_hz, noise_deg):
    rng = np.random.default_rng(rate_hz)
    centres = np.column_stack([np.arange(40) % 2 * 8, rng.uniform(-5, 5, 40)])
    time_s = np.arange(20 * rate_hz) / rate_hz
    degrees = centres[(2 * time_s).astype(int)] + rng.normal(0, noise_deg, (len(time_s), 2))
    fixations = find_fixations(time_s, degrees, degrees)
    assert len(fixations) == pytest.approx(40, abs=4)
    assert fixations.duration_s.sum() == pytest.approx(20 - 40 / rate_hz, rel=0.05)
    assert (fixations.start_s[1:] >= (fixations.start_s + fixations.duration_s)[:-1] - 1e-9).all()
    assert (
        np.median(np.linalg.norm(fixations.points - centres[(2 * fixations.start_s).astype(int)], axis=1))
        <= noise_deg / 2 + 1e-9
    )


@pytest.mark.parametrize("noise_deg", [0, 0.5])
def test_agreement_with_a_coder_is_at_least_that_of_optimally_tuned_pymovements(real_data, noise_deg):
    spec = importlib.util.spec_from_file_location(
        "agreement", Path(__file__).parents[2] / "benchmarks/fixation_agreement.py"
    )
    spec.loader.exec_module(benchmark := importlib.util.module_from_spec(spec))
    kappas = benchmark.compare_detectors(real_data / "fixations", noise_deg)
    assert kappas["Foveate"] == max(kappas.values()) > 0.6


def test_fixations_are_detected_at_three_frames_per_second():
    degrees = np.repeat([(0.0, 0), (10, 0)], 9, axis=0)
    assert find_fixations(np.arange(18) / 3, degrees, degrees).points.tolist() == [[0, 0], [10, 0]]


@pytest.mark.parametrize(("rate_hz", "expected_count"), [(1, 40), (4, 40), (10, 0)])
def test_a_saccade_after_every_frame_is_not_classified_as_noise(rate_hz, expected_count):
    degrees = np.tile([(-12.0, 0), (12, 0)], (20, 1))
    fixations = find_fixations(np.arange(40) / rate_hz, degrees, degrees)
    assert fixations.points.tolist() == degrees[:expected_count].tolist()


@pytest.mark.parametrize("seed", range(5))
def test_split_fixations_cross_no_boundary_and_lose_only_short_parts(seed):
    rng = np.random.default_rng(seed)
    degrees = np.repeat(rng.uniform(-15, 15, (40, 2)), 15, axis=0)
    fixations = find_fixations(np.arange(600) / 30, degrees, degrees)
    boundaries_s = np.sort(rng.uniform(0, 20, 30))
    parts = fixations.split(boundaries_s)
    assert (boundaries_s.searchsorted(parts.start_s, "right") == boundaries_s.searchsorted(parts.end_s)).all()
    assert parts.duration_s.min() >= MIN_FIXATION_S
    assert 0 <= fixations.duration_s.sum() - parts.duration_s.sum() + 1e-9 < 2 * 30 * MIN_FIXATION_S
    assert (parts.is_continuation == ~np.isin(parts.start_s, fixations.start_s)).all()
    assert parts.is_continuation.any()
