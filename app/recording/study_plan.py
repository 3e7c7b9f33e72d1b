"""One participant's sequence of steps and trials: group, counterbalancing, shuffling and resumption."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..session.design import (
    CalibrationStep,
    FreeViewingStep,
    InstructionsStep,
    Step,
    StudyDesign,
    TrialDesign,
    TrialsStep,
    ValidationStep,
)


@dataclass(frozen=True)
class PlannedStep:
    index: int  # in this participant's order
    step: Step
    first_trial_number: int
    trials: tuple[TrialDesign, ...] = ()

    @property
    def trial_count(self) -> int:
        """Free viewing counts as one trial."""
        return 1 if isinstance(self.step, FreeViewingStep) else len(self.trials)


@dataclass(frozen=True)
class ParticipantPlan:
    participant_index: int
    group: str | None
    steps: tuple[PlannedStep, ...]
    trial_count: int  # of the complete plan, also after `skip_completed`
    design_hash: str

    @property
    def next_trial_number(self) -> int:
        trial_numbers = (planned_step.first_trial_number for planned_step in self.steps if planned_step.trial_count)
        return next(trial_numbers, self.trial_count + 1)

    def skip_completed(self, completed_step_count: int, last_trial_number: int) -> ParticipantPlan | None:
        """The remainder of an interrupted plan, or None if only instruction steps remain.

        It starts with the latest calibration and its accuracy checks, since the participant may have moved, and the
        instructions directly before the interrupted step. A trial that had started is not repeated.
        """
        remaining_steps = []
        for planned_step in self.steps[completed_step_count:]:
            started_count = max(0, last_trial_number + 1 - planned_step.first_trial_number)
            if not planned_step.trial_count or started_count < planned_step.trial_count:
                first_number = planned_step.first_trial_number + started_count
                remaining_steps.append(
                    replace(planned_step, first_trial_number=first_number, trials=planned_step.trials[started_count:])
                )
        if all(isinstance(planned_step.step, InstructionsStep) for planned_step in remaining_steps):
            return None
        earlier_steps = self.steps[: remaining_steps[0].index]
        calibration_steps = (
            [] if isinstance(remaining_steps[0].step, CalibrationStep) else _find_latest_calibration(earlier_steps)
        )
        return replace(self, steps=(*calibration_steps, *_find_trailing_instructions(earlier_steps), *remaining_steps))


def plan_participant(design: StudyDesign, participant_index: int) -> ParticipantPlan:
    """Groups rotate with `participant_index`, and within each group the rows of the Latin square."""
    groups = design.groups
    row_index, group_index = divmod(participant_index, max(1, len(groups)))
    group = groups[group_index] if groups else None
    planned_steps = []
    trial_number = 1
    for index, step in enumerate(_counterbalance_steps(design.steps, row_index)):
        trials: list[TrialDesign] = []
        if isinstance(step, TrialsStep):
            trials = [trial for trial in step.trials if trial.group in (None, group)]
            if step.shuffle:
                trials = _shuffle_items(trials, f"{design.seed} {participant_index} {index}")
        planned_steps.append(PlannedStep(index, step, trial_number, tuple(trials)))
        trial_number += planned_steps[-1].trial_count
    sequence = [[planned.step.type, *(trial.stimulus_name for trial in planned.trials)] for planned in planned_steps]
    design_hash = hashlib.sha256(json.dumps(sequence).encode()).hexdigest()[:16]
    return ParticipantPlan(participant_index, group, tuple(planned_steps), trial_number - 1, design_hash)


def get_latin_square_row(size: int, row_index: int) -> list[int]:
    """A row of a Williams design, in which each item follows every other equally often.

    The design has `size` rows if that is even, and twice as many otherwise.
    """
    first_row = [(position + 1) // 2 if position % 2 else -(position // 2) for position in range(size)]
    row = [(item + row_index) % size for item in first_row]
    return row[::-1] if size % 2 and row_index // size % 2 else row


def _counterbalance_steps(steps: Sequence[Step], row_index: int) -> list[Step]:
    """Permute the counterbalanced blocks. Each moves with its own `instructions`."""
    step_indices = [index for index, step in enumerate(steps) if isinstance(step, TrialsStep) and step.counterbalance]
    permuted_steps = list(steps)
    for target_index, source_index in zip(
        step_indices, get_latin_square_row(len(step_indices), row_index), strict=True
    ):
        permuted_steps[target_index] = steps[step_indices[source_index]]
    return permuted_steps


def _shuffle_items[Item](items: Sequence[Item], seed: str) -> list[Item]:
    """Sort by a hash, so that the order does not depend on the version of a random number generator."""
    order = sorted(range(len(items)), key=lambda index: hashlib.sha256(f"{seed} {index}".encode()).digest())
    return [items[index] for index in order]


def _find_latest_calibration(steps: Sequence[PlannedStep]) -> list[PlannedStep]:
    calibration_steps: list[PlannedStep] = []
    has_trials = False
    for planned_step in steps:
        if isinstance(planned_step.step, CalibrationStep):
            calibration_steps = [planned_step]
            has_trials = False
        elif isinstance(planned_step.step, ValidationStep) and not has_trials:
            calibration_steps.append(planned_step)
        has_trials |= planned_step.trial_count > 0
    return calibration_steps


def _find_trailing_instructions(steps: Sequence[PlannedStep]) -> Sequence[PlannedStep]:
    start_index = len(steps)
    while start_index and isinstance(steps[start_index - 1].step, InstructionsStep):
        start_index -= 1
    return steps[start_index:]
