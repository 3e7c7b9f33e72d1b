import shutil

import pytest

from foveate import FoveateError, open_session
from foveate.capture import selection
from foveate.capture.simulated import Behavior, SimulatedParticipant
from foveate.recording import simulated_responses
from foveate.recording.enrollment import Roster
from foveate.recording.study_check import load_checked_study
from foveate.session.schema import EventKind
from foveate.session.study import open_study
from support.studies import write_study

VALIDATION_STEP = """
[[steps]]
type = "validation"
tasks = ["validation.toml"]
"""
TRIAL_STEPS = """
[[steps]]
type = "trials"
name = "Images"
keys = ["f", "j"]
fixation_s = 0
trials = [
    { stimulus = "red.png", condition = "warm", correct_key = "j", attributes = { set = 2 } },
    { stimulus = "blue.jpg", condition = "cold", correct_key = "j" },
    { stimulus = "clip.mp4" },
]
"""


@pytest.fixture
def run_participant(run_cli, monkeypatch):
    """Runs `foveate study run` at 6 Hz. `behavior` is that of the simulated participant."""

    def run_study(directory, *options, behavior=lambda time_s: Behavior.ATTENTIVE):
        def make_participant(screen, clock):
            participant = SimulatedParticipant(screen, clock=clock, frame_rate_hz=6)
            participant.behavior = behavior
            participant.blinks = False
            return participant

        monkeypatch.setattr(selection, "SimulatedParticipant", make_participant)
        return run_cli("study", "run", directory, "--source", "demo", "--screen-mm", "480x270", *options)

    return run_study


def test_an_interrupted_participant_resumes_at_the_next_trial(run_participant, image_directory, tmp_path, monkeypatch):
    settings = 'participant_fields = ["glasses", "consent"]'
    directory = write_study(tmp_path / "study", image_directory, TRIAL_STEPS, settings)
    assert "glasses, consent" in run_participant(directory).stderr
    respond_to_scene = simulated_responses.SimulatedResponder.respond_to_scene

    def interrupt_second_trial(responder, recorder, scene):
        if getattr(scene, "visible", False) and scene.path.name == "blue.jpg":
            raise KeyboardInterrupt
        respond_to_scene(responder, recorder, scene)

    with monkeypatch.context() as patch:
        patch.setattr(simulated_responses.SimulatedResponder, "respond_to_scene", interrupt_second_trial)
        assert run_participant(directory, "--glasses", "--consent", "analysis").returncode == 0
    assert "resume it" in run_participant(directory, "--participant", "p01").stderr
    result = run_participant(directory, "--participant", "P01", "--resume")
    assert result.returncode == 0, result.stderr
    assert "complete" in run_participant(directory, "--participant", "P01", "--resume").stderr

    study = open_study(directory)
    (first_session, (red, blue)), (second_session, (clip,)) = study.read_sessions(*study.participants)
    assert [(trial.number, trial.is_complete) for trial in (red, blue, clip)] == [(1, True), (2, False), (3, True)]
    assert (red.condition, red.attributes, red.response.name, red.response.is_correct) == (
        "warm",
        {"set": "2"},
        "j",
        True,
    )
    assert red.response.reaction_time_s == pytest.approx(1.5, abs=0.2)
    assert red.span.end_s - red.response.time_s < 0.2
    assert (clip.media_path, clip.span.end_s - clip.span.event.time_s) == (
        directory / "clip.mp4",
        pytest.approx(1, abs=0.2),
    )
    assert (second_session.header.resumed_from, second_session.header.glasses, second_session.header.consent) == (
        "P01",
        True,
        "analysis",
    )
    for session in (first_session, second_session):
        assert session.header.calibrator == "ridge"
        assert (
            session.time_s[session.mask_held_out_rows()].min() >= session.filter_events(EventKind.CALIBRATION)[0].time_s
        )

    roster = Roster(load_checked_study(directory))
    assert (roster.suggest_code(), roster.enroll_participant("P02").plan.participant_index) == ("P02", 1)
    with pytest.raises(FoveateError, match="code of 1 to"):
        roster.enroll_participant(" ")
    shutil.rmtree(second_session.path)
    (directory / "study.toml").write_text((directory / "study.toml").read_text().replace("blue.jpg", "red.png"))
    assert "have changed" in run_participant(directory, "--participant", "P01", "--resume").stderr


def test_a_failed_accuracy_check_recalibrates_and_then_stops(run_participant, image_directory, tmp_path):
    steps = f'{VALIDATION_STEP}max_error_deg = 0.001\non_failure = "stop"\n{TRIAL_STEPS}'
    directory = write_study(tmp_path / "study", image_directory, steps)
    result = run_participant(directory)
    assert (result.returncode, "the accuracy check failed" in result.stderr) == (1, True)
    session = open_session(directory / "sessions/P01")
    events = session.filter_events(EventKind.CALIBRATION, EventKind.VALIDATION)
    assert [event.name for event in events] == ["ridge", "failed"] * 2
    assert session.header.validation.accuracy_deg == pytest.approx(events[-1].error_deg, abs=1e-3)
    assert (session.trials, "accuracy check failed" in session.ending) == ([], True)


def test_a_calibration_pauses_while_the_eyes_are_lost(run_participant, image_directory, tmp_path):
    directory = write_study(tmp_path / "study", image_directory, f"{VALIDATION_STEP}max_error_deg = 3")
    result = run_participant(
        directory, behavior=lambda time_s: Behavior.ABSENT if 4 < time_s < 10 else Behavior.ATTENTIVE
    )
    assert result.returncode == 0, result.stderr
    session = open_session(directory / "sessions/P01")
    calibration, validation = session.filter_events(EventKind.CALIBRATION, EventKind.VALIDATION)
    assert calibration.time_s > 14
    assert validation.name == "passed"
