"""Agreement with a human coder on which samples are fixations, compared with pymovements at its best thresholds.

    python benchmarks/fixation_agreement.py DIRECTORY

DIRECTORY holds tables of time_s,x_px,y_px,label from Lund2013 (Andersson et al., 2017), downsampled to 30 Hz.
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pymovements as pm
from pymovements.transforms.numpy import pos2vel

from foveate.analysis.fixations import find_fixations
from foveate.core.screen import Screen
from foveate.core.viewpoint import Viewpoint

VIEWPOINT = Viewpoint(Screen(380, 300), 670)
SCREEN_PX = (1024, 768)
STEP_MS = 33


def load_recordings(directory: Path, noise_deg: float, seed: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per recording: times, degrees, and whether the coder labelled a fixation."""
    rng = np.random.default_rng(seed)
    recordings = []
    for path in sorted(directory.glob("*.csv")):
        table = np.genfromtxt(path, delimiter=",", skip_header=1)
        degrees = VIEWPOINT.to_degrees(table[:, 1:3] / SCREEN_PX)
        recordings.append((table[:, 0], degrees + rng.normal(0, noise_deg, degrees.shape), table[:, 3] == 1))
    return recordings


def compute_kappa(detected_mask: np.ndarray, coder_mask: np.ndarray) -> float:
    chance_agreement = detected_mask.mean() * coder_mask.mean() + (1 - detected_mask.mean()) * (1 - coder_mask.mean())
    return float(((detected_mask == coder_mask).mean() - chance_agreement) / (1 - chance_agreement))


def detect_with_foveate(time_s: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    return find_fixations(time_s, degrees, degrees).label_samples(time_s) > 0


def mask_events(events: pm.Events, times_ms: np.ndarray, min_sample_count: int) -> np.ndarray:
    """The samples of the events that last at least `min_sample_count` steps."""
    detected_mask = np.zeros(len(times_ms), bool)
    for onset_ms, offset_ms in events.frame.select("onset", "offset").iter_rows():
        if offset_ms - onset_ms >= min_sample_count * STEP_MS:
            detected_mask[slice(*times_ms.searchsorted((onset_ms, offset_ms + 1)))] = True
    return detected_mask


def sweep_ivt(gaze: list[np.ndarray], method: str) -> Iterator[np.ndarray]:
    """Yield the detections for each setting. The recordings are joined by a missing sample, which ends a fixation."""
    velocities = [pos2vel(degrees, sampling_rate=1000 / STEP_MS, method=method) for degrees in gaze]
    joined_velocities = np.vstack([np.vstack([velocity, [np.nan, np.nan]]) for velocity in velocities])
    separator_indices = np.cumsum([len(velocity) + 1 for velocity in velocities]) - 1
    times_ms = STEP_MS * np.arange(len(joined_velocities))
    for threshold in np.geomspace(10, 100, 70):
        events = pm.events.ivt(
            joined_velocities, velocity_threshold=threshold, timesteps=times_ms, minimum_duration=STEP_MS
        )
        for min_sample_count in (1, 2, 3):
            yield np.delete(mask_events(events, times_ms, min_sample_count), separator_indices)


def sweep_idt(gaze: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the detections for each setting."""
    for threshold, min_sample_count in product(np.geomspace(0.4, 8, 24), (2, 3)):
        masks = []
        for degrees in gaze:
            times_ms = STEP_MS * np.arange(len(degrees))
            options = {"timesteps": times_ms, "minimum_duration": min_sample_count * STEP_MS}
            masks.append(mask_events(pm.events.idt(degrees, dispersion_threshold=threshold, **options), times_ms, 0))
        yield np.concatenate(masks)


def compare_detectors(directory: Path, noise_deg: float, seed: int = 0) -> dict[str, float]:
    """Cohen's kappa over all samples. Each baseline uses its best threshold and minimum duration for these data."""
    recordings = load_recordings(directory, noise_deg, seed)
    gaze = [degrees for _, degrees, _ in recordings]
    coder_mask = np.concatenate([labels for _, _, labels in recordings])
    detections = {
        "Foveate": [np.concatenate([detect_with_foveate(time_s, degrees) for time_s, degrees, _ in recordings])],
        "I-VT preceding": sweep_ivt(gaze, "preceding"),
        "I-VT neighbors": sweep_ivt(gaze, "neighbors"),
        "I-DT": sweep_idt(gaze),
    }
    with warnings.catch_warnings(action="ignore"):
        return {name: max(compute_kappa(mask, coder_mask) for mask in masks) for name, masks in detections.items()}


if __name__ == "__main__":
    for added_noise_deg in (0, 0.5):
        print(
            f"noise {added_noise_deg}°:",
            *(f"{name} {kappa:.3f};" for name, kappa in compare_detectors(Path(sys.argv[1]), added_noise_deg).items()),
        )
