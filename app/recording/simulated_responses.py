"""Generates a simulated participant's input, so that a study can be tested without a display."""

from ..session.design import CLICK_RESPONSE
from .participant_input import ParticipantInput
from .scenes import Prompt, Scene
from .session_recorder import SessionRecorder
from .study_protocol import StudyProtocol

REACTION_TIME_S = 1.5


class SimulatedResponder:
    """Confirms each prompt immediately, and cycles through a block's responses."""

    def __init__(self, protocol: StudyProtocol) -> None:
        self._protocol = protocol
        self._onset_times_s: dict[int, float] = {}
        self._last_answered_number = 0

    def respond_to_scene(self, recorder: SessionRecorder, scene: Scene) -> None:
        time_s = recorder.clock.now_s()
        progress = self._protocol.progress
        trial_number = progress.trial_number
        if isinstance(scene, Prompt):
            recorder.add_input(ParticipantInput("space", time_s))
        response_names = self._protocol.get_response_names()
        if not (progress.trial and response_names) or trial_number == self._last_answered_number:
            return
        if time_s - self._onset_times_s.setdefault(trial_number, time_s) >= REACTION_TIME_S:
            self._last_answered_number = trial_number
            name = response_names[trial_number % len(response_names)]
            recorder.add_input(ParticipantInput(name, time_s, (0.5, 0.5) if name == CLICK_RESPONSE else None))
