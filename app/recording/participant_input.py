"""Key presses and clicks during a recording."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..session.design import CLICK_RESPONSE
from .scenes import Prompt, Scene

if TYPE_CHECKING:
    from .session_recorder import SessionRecorder

CONFIRMATIONS = ("space", "enter", CLICK_RESPONSE)


@dataclass(frozen=True)
class ParticipantInput:
    name: str  # a lower-case character, one of `NAMED_KEYS`, or `CLICK_RESPONSE`
    time_s: float
    point: tuple[float, float] | None = None  # of a click, in normalized screen coordinates

    @property
    def marker_text(self) -> str:
        return self.name if self.name == CLICK_RESPONSE else f"key {self.name.capitalize()}"


def wait_for_confirmation(recorder: SessionRecorder, prompt: Prompt) -> Iterator[Scene]:
    recorder.pending_inputs.clear()
    while not recorder.take_input(CONFIRMATIONS):
        yield prompt
