"""The FAU-Gaze paper's comparison of calibrators, on sessions with face video."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..calibration.fitting import fit_calibrators
from ..calibration.method import Method
from ..calibration.samples import CalibrationError, Samples
from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.progress import ProgressCallback
from ..core.screen import Screen
from ..gaze.extractor import FeatureExtractor
from ..gaze.network import GazeNetwork
from ..session.reader import Session, open_session
from ..session.study import Study
from .sfo_evaluation import EmbeddedSplit, train_held_out_networks
from .splits import Condition, split_session
from .svr import predict_by_svr

UNCALIBRATED = "uncalibrated"
SVR = "svr"
SFO = "sfo"
DEFAULT_METHODS = (UNCALIBRATED, SVR, SFO, Method.FPGC_FC.value, Method.FPGC_CNN.value, Method.AUTO.value)
ALL_METHODS = tuple(dict.fromkeys((*DEFAULT_METHODS, *Method)))
_PREDICTION_BATCH_SIZE = 256


class Score(NamedTuple):
    """One session's mean error. It is NaN where the method cannot be fitted, or the session lacks the condition."""

    participant: str
    condition: Condition
    method: str
    error_cm: float
    test_frame_count: int


@dataclass
class CalibratorComparison:
    scores: list[Score] = field(default_factory=list)
    session_count: int = 0
    simulated_session_count: int = 0
    exclusions: list[str] = field(default_factory=list)  # one error message for each session that was not evaluated


def compare_calibrators(
    study: Study, model: Path | None, methods: Sequence[str], report: ProgressCallback
) -> CalibratorComparison:
    """Gaze is unsmoothed and clipped to the screen. All methods are tested on the same frames, which have gaze."""
    comparison = CalibratorComparison(exclusions=list(study.unreadable_sessions))
    network = GazeNetwork(model)
    embedded_splits = []
    for participant in study.participants:
        for entry in participant.sessions:
            try:
                scores, embedded_split = _evaluate_session(
                    participant.code, open_session(entry.path), network, methods, report
                )
            except CalibrationError as error:
                comparison.exclusions.append(f"{entry.path}: {error}")
            except FoveateError as error:
                comparison.exclusions.append(str(error))
            else:
                comparison.scores += scores
                comparison.session_count += 1
                comparison.simulated_session_count += entry.header.simulated
                embedded_splits.append(embedded_split)
    if SFO in methods:
        report("Training SFO", 0, 0)
        comparison.scores += _evaluate_sfo(embedded_splits)
    return comparison


def _evaluate_session(
    participant: str, session: Session, network: GazeNetwork, methods: Sequence[str], report_progress: ProgressCallback
) -> tuple[list[Score], EmbeddedSplit]:
    session.video_path  # noqa: B018 (raises before any work if there is no video)
    screen = session.header.screen
    split = split_session(
        session, FeatureExtractor(Screen(*session.header.screen_mm), network), screen, report_progress
    )
    test_set = split.test_set
    scores: list[Score] = []
    for condition, samples in split.calibration_sets.items():
        for method in methods:
            report_progress(f"Calibrating {session.path.name}", len(scores), len(split.calibration_sets) * len(methods))
            points = _predict_points(method, samples, test_set, screen) if samples and method != SFO else None
            error_cm = math.nan if points is None else _measure_error_cm(points, test_set.targets, screen)
            scores.append(Score(participant, condition, method, error_cm, len(test_set)))
    return scores, EmbeddedSplit.from_split(participant, split, screen)


def _evaluate_sfo(splits: Sequence[EmbeddedSplit]) -> list[Score]:
    networks = train_held_out_networks(splits)
    scores = []
    for split in splits if networks else ():
        for condition in split.support_sets:
            points = split.predict_points(networks[split.participant], condition)
            error_cm = _measure_error_cm(points, split.test_targets, split.screen)
            scores.append(Score(split.participant, condition, SFO, error_cm, len(points)))
    return scores


def _measure_error_cm(points: Array, targets: Array, screen: Screen) -> float:
    return float(screen.distance_mm(points.clip(0, 1), targets).mean()) / 10


def _predict_points(method: str, samples: Samples, test_set: Samples, screen: Screen) -> Array | None:
    if method == UNCALIBRATED:
        return np.asarray(test_set.features.estimate + screen.camera_offset)
    if method == SVR:
        return predict_by_svr(samples, test_set.features, screen)
    try:
        *_, calibrator = fit_calibrators(samples, screen, Method(method))
    except CalibrationError:
        return None
    offsets = range(0, len(test_set), _PREDICTION_BATCH_SIZE)
    return np.vstack(
        [calibrator.predict(test_set.features[offset : offset + _PREDICTION_BATCH_SIZE]) for offset in offsets]
    )
