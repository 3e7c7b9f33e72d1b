"""The protocol block that presents one participant's plan."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..session.design import (
    CLICK_RESPONSE,
    CalibrationStep,
    DriftCheckStep,
    FreeViewingStep,
    InstructionsStep,
    TrialDesign,
    TrialsStep,
    ValidationStep,
)
from ..session.images import fit_to_screen
from ..session.schema import EventKind
from .calibration_blocks import Calibration, ValidationBlock
from .participant_input import wait_for_confirmation
from .protocol import DriftCheck, FreeViewing, count_down
from .scenes import Picture, Prompt, PromptKind, Scene, VideoScene
from .session_recorder import SessionRecorder
from .study_check import CheckedStudy
from .study_plan import ParticipantPlan, PlannedStep


@dataclass(frozen=True)
class StudyProgress:
    step_position: int = 0  # the index in `plan.steps`
    trial_number: int = 0  # of the latest trial that has started
    trial: TrialDesign | None = None  # the trial on display


class StudyProtocol:
    """Each completed step and each trial is logged, so that an interrupted participant can be resumed."""

    needs_display = True

    def __init__(self, study: CheckedStudy, plan: ParticipantPlan) -> None:
        """Raises FoveateError if the plan records the screen and that is not possible."""
        self.study = study
        self.plan = plan
        self.progress = StudyProgress(trial_number=plan.next_trial_number - 1)
        self._calibration: Calibration | None = None
        self._free_viewing_blocks = {
            planned_step.index: FreeViewing(step.duration_s, step.record_screen, planned_step.first_trial_number)
            for planned_step in plan.steps
            if isinstance(step := planned_step.step, FreeViewingStep)
        }

    def get_response_names(self) -> list[str]:
        """The inputs that are responses in the current step."""
        step = self.plan.steps[self.progress.step_position].step
        return [*step.keys, *([CLICK_RESPONSE] if step.click else [])] if isinstance(step, TrialsStep) else []

    def generate_scenes(self, recorder: SessionRecorder) -> Iterator[Scene]:
        for step_index, planned_step in enumerate(self.plan.steps):
            self.progress = replace(self.progress, step_position=step_index)
            yield from self._present_step(recorder, planned_step)
            recorder.log_event(EventKind.STEP, planned_step.step.type, step_index=planned_step.index)

    def _present_step(self, recorder: SessionRecorder, planned_step: PlannedStep) -> Iterator[Scene]:
        match step := planned_step.step:
            case InstructionsStep():
                yield from wait_for_confirmation(recorder, Prompt(PromptKind.INSTRUCTIONS, step.text))
            case CalibrationStep():
                self._calibration = Calibration([self.study.tasks[name] for name in step.tasks], step.calibrator)
                yield from self._calibration.generate_scenes(recorder)
            case ValidationStep():
                tasks = [self.study.tasks[name] for name in step.tasks]
                validation = ValidationBlock(
                    tasks, self._calibration, step.max_error_deg, step.retries, step.on_failure == "stop"
                )
                yield from validation.generate_scenes(recorder)
            case DriftCheckStep():
                yield from DriftCheck(step.correct).generate_scenes(recorder)
            case FreeViewingStep():
                self.progress = replace(self.progress, trial_number=planned_step.first_trial_number)
                yield from self._free_viewing_blocks[planned_step.index].generate_scenes(recorder)
                recorder.log_event(EventKind.BLANK)
            case TrialsStep():
                if step.instructions and planned_step.trials:
                    yield from wait_for_confirmation(recorder, Prompt(PromptKind.INSTRUCTIONS, step.instructions))
                for index, trial in enumerate(planned_step.trials):
                    if index and step.drift_check_every and index % step.drift_check_every == 0:
                        yield from DriftCheck(top_up=True).generate_scenes(recorder)
                    yield from self._present_trial(recorder, step, trial, planned_step.first_trial_number + index)

    def _present_trial(
        self, recorder: SessionRecorder, block: TrialsStep, trial: TrialDesign, trial_number: int
    ) -> Iterator[Scene]:
        media = self.study.media[trial.stimulus]
        screen_rect = fit_to_screen(recorder.tracker.screen, media.size_px, block.scale)

        def make_scene(onset_s: float | None) -> Scene:
            if media.duration_s:
                return VideoScene(media.path, screen_rect, onset_s, block.click)
            return Picture(media.path, screen_rect, onset_s is not None, block.click)

        fixation_countdown = count_down(recorder.clock, block.fixation_s)
        next(fixation_countdown, None)
        yield make_scene(None)  # at least once, so that the display loads the stimulus before its onset
        yield from (make_scene(None) for _ in fixation_countdown)
        onset_s = recorder.clock.now_s()
        recorder.log_event(
            EventKind.STIMULUS,
            trial.stimulus_name,
            onset_s,
            file=None if media.duration_s else recorder.copy_image(media.path),
            screen_rect=screen_rect,
            trial=trial_number,
            block=block.name,
            condition=trial.condition,
            attributes=trial.attributes or None,
            background=self.study.design.background,
        )
        self.progress = replace(self.progress, trial_number=trial_number, trial=trial)
        recorder.pending_inputs.clear()
        if media.duration_s:
            duration_s = min(media.duration_s, trial.duration_s or math.inf)
        else:
            duration_s = trial.duration_s or block.duration_s or math.inf
        has_responded = False
        for _ in count_down(recorder.clock, duration_s):
            yield make_scene(onset_s)
            has_responded = has_responded or self._log_response(recorder, trial, trial_number, onset_s)
            if has_responded and block.response_ends_trial:
                break
        recorder.log_event(EventKind.BLANK)
        self.progress = replace(self.progress, trial=None)

    def _log_response(self, recorder: SessionRecorder, trial: TrialDesign, trial_number: int, onset_s: float) -> bool:
        response = recorder.take_input(self.get_response_names())
        if response is None or response.time_s < onset_s:
            return False
        recorder.log_event(
            EventKind.RESPONSE,
            response.name,
            response.time_s,
            trial=trial_number,
            reaction_time_s=round(response.time_s - onset_s, 4),
            point=response.point,
            is_correct=response.name == trial.correct_key if trial.correct_key else None,
        )
        return True
