"""The state of the study editor: a design in plain values, which may be invalid until it is saved."""

import filecmp
import re
import shutil
from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

from ..core.errors import FoveateError
from ..core.files import OutputTransaction, wrap_write_errors
from ..recording.enrollment import Roster
from ..recording.study_check import check_study
from ..session import design as schema
from ..session.design import StudyDesign
from ..session.design_file import DesignError, DesignFile, format_design, validate_design
from ..session.file_names import STIMULI, STUDY_FILE
from ..session.images import escape_surrogates, get_natural_sort_key
from .dispatch import BackgroundTask, Dispatcher
from .signals import Signal

type Values = dict[str, Any]

DEFAULT_IMAGE_S = 3.0
DEFAULT_MAX_ERROR_DEG = 3.0
_COMMENT = re.compile(r"(^|\s)#", re.MULTILINE)
_NEW_STEPS: dict[str, schema.Step] = {
    step.type: step
    for step in (
        schema.InstructionsStep(text="Press Space when you are ready."),
        schema.CalibrationStep(),
        schema.ValidationStep(max_error_deg=DEFAULT_MAX_ERROR_DEG),
        schema.DriftCheckStep(),
        schema.TrialsStep.model_construct(duration_s=DEFAULT_IMAGE_S, trials=()),
        schema.FreeViewingStep(),
    )
}


class StudyEditor:
    """`values` has every key of the study file. Call `mark_changed` after editing it in place."""

    def __init__(self, dispatcher: Dispatcher, directory: Path) -> None:
        """Raises FoveateError if the study file is invalid."""
        self.changed = Signal[()]()
        self.steps_changed = Signal[int]()  # steps or trials were added, removed or moved; the step to select
        self.failed = Signal[str, int | None]()  # the message, and the index of the step that it concerns
        self.directory = directory
        self.is_busy = False
        self._dispatcher = dispatcher
        self._file = DesignFile.read(directory / STUDY_FILE)
        self.values: Values = self._file.parse_design().model_dump(mode="json")
        self._saved_values = deepcopy(self.values)
        self._task: BackgroundTask | None = None

    @property
    def steps(self) -> list[Values]:
        steps: list[Values] = self.values["steps"]
        return steps

    @property
    def is_modified(self) -> bool:
        return self.values != self._saved_values

    def mark_changed(self) -> None:
        self.changed.emit()

    def insert_step(self, index: int, step_type: str) -> None:
        self.steps.insert(index, _NEW_STEPS[step_type].model_dump(mode="json"))
        self._emit_structure_change(index)

    def remove_step(self, index: int) -> None:
        del self.steps[index]
        self._emit_structure_change(min(index, len(self.steps) - 1))

    def move_step(self, index: int, new_index: int) -> None:
        self.steps.insert(new_index, self.steps.pop(index))
        self._emit_structure_change(new_index)

    def remove_trials(self, step_index: int, trial_indices: set[int]) -> None:
        step = self.steps[step_index]
        step["trials"] = [trial for index, trial in enumerate(step["trials"]) if index not in trial_indices]
        self._emit_structure_change(step_index)

    def add_trials(self, step_index: int, paths: Sequence[Path]) -> None:
        """Append a trial for each file. Files outside the study are first copied into it, in the background."""
        step = self.steps[step_index]

        def append_trials(stimuli: list[str]) -> None:
            step["trials"] += [schema.TrialDesign(stimulus=stimulus).model_dump(mode="json") for stimulus in stimuli]
            self._emit_structure_change(step_index)

        self._run_in_background(lambda: _copy_stimuli(paths, self.directory), append_trials)

    def save(self, on_saved: Callable[[StudyDesign], object]) -> None:
        """Write the design if it conforms to the schema, or else emit `failed`."""
        self._save_and_run(lambda design: design, on_saved)

    def save_and_check(self, on_checked: Callable[[Roster], object]) -> None:
        """As `save`, and then check every task and stimulus, and load the roster of recorded participants."""
        self._save_and_run(lambda design: Roster(check_study(self.directory, design)), on_checked)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _save_and_run[Result](
        self, work: Callable[[StudyDesign], Result], on_success: Callable[[Result], object]
    ) -> None:
        values = deepcopy(self.values)

        def save_and_process_design() -> Result:
            design = validate_design(values)
            if values != self._saved_values:
                self._file = _write_design(self._file, design)
                self._saved_values = values
            return work(design)

        self._run_in_background(save_and_process_design, on_success)

    def _run_in_background[Result](self, work: Callable[[], Result], on_success: Callable[[Result], object]) -> None:
        def run_task(task: BackgroundTask) -> None:
            try:
                result = work()
            except DesignError as error:
                step_index = next((key for key in error.key_path if isinstance(key, int)), None)
                task.post(report_error, str(error), step_index if error.key_path[0] == "steps" else None)
            else:
                task.post(report_result, result)

        def report_result(result: Result) -> None:
            self._set_busy(False)
            on_success(result)

        def report_error(message: str, step_index: int | None = None) -> None:
            self._set_busy(False)
            self.failed.emit(message, step_index)

        self._set_busy(True)
        self._task = BackgroundTask(self._dispatcher, run_task, report_error)

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self.changed.emit()

    def _emit_structure_change(self, selected_index: int) -> None:
        self.steps_changed.emit(selected_index)
        self.changed.emit()


def _write_design(opened_file: DesignFile, design: StudyDesign) -> DesignFile:
    """Comments cannot be written back, so a file that has any is kept as a backup."""
    path = opened_file.path
    if path.exists() and DesignFile.read(path).text != opened_file.text:
        raise FoveateError(f"{path}: was changed by another program; open the study again to load that version")
    text = format_design(design)
    with wrap_write_errors(path), OutputTransaction() as transaction:
        if _COMMENT.search(opened_file.text) and opened_file.text != format_design(opened_file.parse_design()):
            backup_paths = (path.with_name(f"{path.stem}-backup-{number}.toml") for number in count(1))
            backup_path = next(candidate for candidate in backup_paths if not candidate.exists())
            transaction.stage(backup_path, exclusive=True).write_text(opened_file.text, "utf-8")
        transaction.stage(path).write_text(text, "utf-8")
    return DesignFile(path, text)


def _copy_stimuli(paths: Sequence[Path], directory: Path) -> list[str]:
    """Return the files' paths relative to `directory`, in natural order. No existing file is replaced."""
    stimuli = []
    for path in sorted(paths, key=lambda path: get_natural_sort_key(path.name)):
        destination = path.resolve()
        if not destination.is_relative_to(directory.resolve()) or escape_surrogates(str(destination)) != str(
            destination
        ):
            stem = escape_surrogates(path.stem).replace("\\", "")
            names = (f"{stem}-{number}{path.suffix}" if number > 1 else stem + path.suffix for number in count(1))
            candidates = (directory.resolve() / STIMULI / name for name in names)
            with wrap_write_errors(directory / STIMULI), OutputTransaction() as transaction:
                destination = next(
                    candidate
                    for candidate in candidates
                    if not candidate.exists() or filecmp.cmp(candidate, path, False)
                )
                if not destination.exists():
                    shutil.copyfile(path, transaction.stage(destination, exclusive=True))
        stimuli.append(destination.relative_to(directory.resolve()).as_posix())
    return stimuli
