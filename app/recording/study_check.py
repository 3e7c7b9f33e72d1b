"""Checks everything that a study will display, before any participant starts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..capture.video import VideoFile
from ..core.errors import FoveateError
from ..core.files import wrap_read_errors
from ..core.progress import ProgressCallback
from ..session.design import (
    CalibrationStep,
    DriftCheckStep,
    FreeViewingStep,
    StudyDesign,
    TrialDesign,
    TrialsStep,
    ValidationStep,
)
from ..session.design_file import DesignError, DesignFile, KeyPath
from ..session.file_names import STUDY_FILE
from ..session.images import IMAGE_FORMATS, VIDEO_SUFFIXES, check_image, is_video_file, read_image_size
from ..targets.tasks import BUILT_IN_TASKS, PointsTask, Task, load_built_in_task, load_task


@dataclass(frozen=True)
class Media:
    path: Path
    size_px: tuple[int, int]
    duration_s: float | None  # None for an image


@dataclass(frozen=True)
class CheckedStudy:
    """A valid design, with its tasks and stimuli by the names that the design uses."""

    path: Path
    design: StudyDesign
    tasks: dict[str, Task]
    media: dict[str, Media]


def load_checked_study(path: Path, report_progress: ProgressCallback = lambda *_: None) -> CheckedStudy:
    """`path` is a study directory or its study.toml. An error names the line."""
    design_file = DesignFile.read(path / STUDY_FILE if path.is_dir() else path)
    try:
        return check_study(design_file.path.parent, design_file.parse_design(), report_progress)
    except DesignError as error:
        raise design_file.add_location(error) from error


def check_study(
    directory: Path, design: StudyDesign, report_progress: ProgressCallback = lambda *_: None
) -> CheckedStudy:
    """Load every task and decode every stimulus. Raises DesignError."""
    study = CheckedStudy(directory, design, {}, {})
    stimulus_count = len({trial.stimulus for trial in design.iterate_trials()})
    paths_by_name: dict[str, Path] = {}
    is_calibrated = False
    for step_index, step in enumerate(design.steps):
        key_path: KeyPath = ["steps", step_index]
        if isinstance(step, CalibrationStep | ValidationStep):
            _load_tasks(study, step, key_path)
        is_calibrated |= isinstance(step, CalibrationStep)
        if isinstance(step, TrialsStep | FreeViewingStep | ValidationStep | DriftCheckStep) and not is_calibrated:
            raise DesignError(key_path, "needs a calibration step before it")
        if isinstance(step, TrialsStep):
            for trial_index, trial in enumerate(step.trials):
                report_progress("Checking the stimuli", len(study.media), stimulus_count)
                _check_trial(study, step, trial, paths_by_name, [*key_path, "trials", trial_index])
    counterbalanced_indices = [
        index for index, step in enumerate(design.steps) if isinstance(step, TrialsStep) and step.counterbalance
    ]
    if len(counterbalanced_indices) == 1:
        raise DesignError(
            ["steps", counterbalanced_indices[0], "counterbalance"], "needs a second block to exchange positions with"
        )
    return study


def _load_tasks(study: CheckedStudy, step: CalibrationStep | ValidationStep, key_path: KeyPath) -> None:
    for index, name in enumerate(step.tasks):
        with _locate_errors([*key_path, "tasks", index]):
            if name not in BUILT_IN_TASKS and not name.lower().endswith(".toml"):
                raise FoveateError(f"{name!r} is not a .toml file or one of {', '.join(BUILT_IN_TASKS)}")
            task = load_built_in_task(name) if name in BUILT_IN_TASKS else load_task(study.path / name)
            if isinstance(step, ValidationStep) and not isinstance(task, PointsTask):
                raise FoveateError(f"{name} has a moving target, but an accuracy check needs stationary points")
            study.tasks[name] = task


def _check_trial(
    study: CheckedStudy, block: TrialsStep, trial: TrialDesign, paths_by_name: dict[str, Path], key_path: KeyPath
) -> None:
    path = study.path / trial.stimulus
    if trial.stimulus not in study.media:
        with _locate_errors([*key_path, "stimulus"]), wrap_read_errors(path):
            file_status = path.stat()
            study.media[trial.stimulus] = _inspect_media(
                path, study.design.background, file_status.st_mtime_ns, file_status.st_size
            )
    if paths_by_name.setdefault(trial.stimulus_name, path) != path:
        other_path = paths_by_name[trial.stimulus_name]
        raise DesignError(key_path, f"{trial.stimulus_name!r} also names {other_path}; give one of them another name")
    ends_at_response = (block.keys or block.click) and block.response_ends_trial
    if not (trial.duration_s or block.duration_s or ends_at_response or is_video_file(path)):
        raise DesignError(key_path, "would never end; set duration_s, or a key or click response that ends it")
    if trial.correct_key and trial.correct_key not in block.keys:
        raise DesignError([*key_path, "correct_key"], f"{trial.correct_key!r} is not among the block's keys")


@lru_cache(maxsize=10_000)
def _inspect_media(path: Path, background: str, _modified_ns: int, _byte_count: int) -> Media:
    """The last two parameters invalidate the cache when the file changes."""
    if is_video_file(path):
        video = VideoFile(path)
        with closing(video.read_frames()) as frames:
            last_time_s = max(frame.time_s for frame in frames)
        if video.damage:
            raise FoveateError(video.describe_damage()[0])
        return Media(path, video.frame_px, last_time_s + video.frame_interval_s)
    if path.suffix.lower() not in IMAGE_FORMATS:
        raise FoveateError(f"{path}: the file name must end in one of {', '.join([*IMAGE_FORMATS, *VIDEO_SUFFIXES])}")
    check_image(path, background)
    return Media(path, read_image_size(path), None)


@contextmanager
def _locate_errors(key_path: KeyPath) -> Iterator[None]:
    try:
        yield
    except (FoveateError, ValueError) as error:  # a null character in a path is a ValueError
        raise DesignError(key_path, str(error)) from error
