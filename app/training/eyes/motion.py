"""Random eye motion: fixations, saccades, smooth pursuit, blinks and head slip."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from ...core.arrays import Array

_MAX_GAZE_RAD = np.array([0.72, 0.36])
_NOISE_STEP_MS = 10
_LARGE_SACCADE_RAD_MS = 0.006


@dataclass(frozen=True)
class Motion:
    """Time series with one row per millisecond."""

    gaze_rad: Array  # (n, 2), positive to the right and down
    closure: Array  # 0 for an open eye, 1 for a closed eye
    head_offset: Array  # (n, 2), in iris radii
    squint: Array  # lid displacement that is independent of gaze and blinks, in iris radii
    pupil_scale: Array  # pupil radius relative to its mean
    log_illumination: Array


def generate_motion(duration_ms: int, rng: Generator) -> Motion:
    def generate_noise(correlation_ms: float, column_count: int = 1) -> Array:
        return generate_smooth_noise(duration_ms, correlation_ms, column_count, rng)

    gaze_rad = _generate_gaze(duration_ms, rng) + rng.uniform(0.001, 0.006) * generate_noise(60, 2)
    tremor_amplitude = 0.012 * np.exp(0.7 * generate_noise(300) + rng.uniform(-2.3, 0.7))
    head_offset = tremor_amplitude * generate_noise(35, 2) + 0.08 * rng.random() ** 1.5 * generate_noise(350, 2)
    return Motion(
        gaze_rad=gaze_rad,
        closure=_generate_blinks(gaze_rad, rng),
        head_offset=head_offset,
        squint=0.05 * rng.random() ** 1.5 * generate_noise(120)[:, 0],
        pupil_scale=np.exp(0.06 * generate_noise(400)[:, 0]),
        log_illumination=0.05 * rng.random() ** 2 * generate_noise(40)[:, 0],
    )


def generate_smooth_noise(duration_ms: int, correlation_ms: float, column_count: int, rng: Generator) -> Array:
    """Return (`duration_ms`, `column_count`) low-pass Gaussian noise with about unit variance."""
    white_noise = rng.standard_normal((duration_ms // _NOISE_STEP_MS + 2, column_count))
    sigma = correlation_ms / _NOISE_STEP_MS
    coarse_noise = gaussian_filter1d(white_noise, sigma, axis=0, mode="wrap")
    times = np.arange(duration_ms) / _NOISE_STEP_MS
    interpolated_noise = np.column_stack(
        [np.interp(times, np.arange(len(coarse_noise)), column) for column in coarse_noise.T]
    )
    return np.asarray(interpolated_noise * np.sqrt(3.5 * sigma))


def _compute_minimum_jerk(sample_count: int) -> Array:
    """Return a minimum-jerk trajectory from 0 to 1."""
    phase = np.linspace(0, 1, max(sample_count, 2))
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def _sample_gaze_target(rng: Generator) -> Array:
    """Sample a direction with a bias toward the corners of the eye, where only one edge of the iris is visible."""
    return np.asarray(rng.choice([-1, 1], 2) * rng.random(2) ** (0.8, 1.2) * _MAX_GAZE_RAD)


def _generate_gaze(duration_ms: int, rng: Generator) -> Array:
    large_saccade_probability = rng.uniform(0.15, 0.6)
    pursuit_probability = rng.choice([0.05, 0.15, 0.5])
    mean_fixation_ms = rng.uniform(120, 400)
    segments = [_sample_gaze_target(rng)[None]]
    elapsed_ms = 1
    while elapsed_ms < duration_ms:
        start = segments[-1][-1]
        if rng.random() < large_saccade_probability:
            target = _sample_gaze_target(rng)
        else:
            step = rng.normal(0, (0.14, 0.07)) * rng.choice([0.2, 1, 1, 1])
            target = np.clip(start + step, -_MAX_GAZE_RAD, _MAX_GAZE_RAD)
        amplitude_deg = np.degrees(np.linalg.norm(target - start))
        if rng.random() < pursuit_probability:
            movement_ms = 1000 * amplitude_deg / np.exp(rng.uniform(np.log(12), np.log(120)))
        else:  # the saccadic main sequence
            movement_ms = (22 + 2.4 * amplitude_deg) * rng.uniform(0.9, 1.9)
        fixation_ms = 60 + rng.exponential(mean_fixation_ms) + (rng.uniform(0, 1500) if rng.random() < 0.05 else 0)
        if elapsed_ms == 1:
            fixation_ms *= rng.random()
        # An exponent above 1 gives a fast onset and a slow deceleration.
        progress = 1 - (1 - _compute_minimum_jerk(int(movement_ms))) ** rng.uniform(1, 2)
        segments += [np.tile(start, (int(fixation_ms), 1)), start + progress[:, None] * (target - start)]
        elapsed_ms += int(fixation_ms) + len(progress)
    return np.asarray(np.concatenate(segments)[:duration_ms])


def _generate_blinks(gaze_rad: Array, rng: Generator) -> Array:
    """Return the lid closure of spontaneous blinks, and of blinks that a large saccade evokes. Some are partial."""
    duration_ms = len(gaze_rad)
    is_fast = np.abs(np.diff(gaze_rad[:, 0])) > _LARGE_SACCADE_RAD_MS
    saccade_onsets_ms = np.flatnonzero(is_fast[1:] & ~is_fast[:-1])
    evoking_onsets_ms = saccade_onsets_ms[rng.random(len(saccade_onsets_ms)) < rng.uniform(0, 0.3)]
    evoked_ms = np.maximum(evoking_onsets_ms - rng.integers(100, size=len(evoking_onsets_ms)), 0)
    spontaneous_ms = rng.integers(duration_ms, size=rng.poisson(duration_ms / 4500))
    closure = np.zeros(duration_ms)
    for start_ms in np.append(evoked_ms, spontaneous_ms):
        closing_phase = _compute_minimum_jerk(int(rng.integers(55, 150)))
        closed_phase = np.ones(rng.integers(500 if rng.random() < 0.08 else 40))
        opening_phase = (1 - _compute_minimum_jerk(int(rng.integers(130, 380)))) ** rng.uniform(1, 2.5)
        depth = rng.uniform(0.2, 0.55) if rng.random() < 0.15 else min(1, rng.uniform(0.75, 1.25))
        interval = closure[start_ms:][: len(closing_phase) + len(closed_phase) + len(opening_phase)]
        np.maximum(
            interval,
            depth * np.concatenate([closing_phase, closed_phase, opening_phase])[: len(interval)],
            out=interval,
        )
    return closure
