import shutil
from pathlib import Path

import numpy as np
import pytest

from foveate import FoveateError
from foveate.session.study import Stimulus, open_study

FIXTURES = Path(__file__).parents[1] / "fixtures"
TIME_S = np.arange(40) / 10
GAZE = np.full((40, 2), 0.5)


def make_stimulus_event(time_s, name, **fields):
    return {"time_s": time_s, "kind": "stimulus", "name": name, **fields}


def read_trials(study, participant):
    return [trial for _, trials in study.read_sessions(participant) for trial in trials]


def test_released_sessions_open_as_a_study(tmp_path):
    for name in ("session_v1", "session_v1_calibrated"):
        shutil.copytree(FIXTURES / name, tmp_path / "week 1" / name)
    study = open_study(tmp_path)
    assert [participant.code for participant in study.participants] == ["P01", "V1"]
    assert [stimulus.name for stimulus in study.list_stimuli()] == ["blue.png", "Free viewing", "grey.png"]
    assert [trial.number for trial in read_trials(study, study.participants[0])] == [1, 2]
    single_session_study = open_study(FIXTURES / "session_v1")
    assert len(single_session_study.participants) == 1
    assert single_session_study.areas_path.exists()


def test_stimuli_are_listed_before_any_recording(tmp_path):
    with pytest.raises(FoveateError, match="holds no sessions"):
        open_study(tmp_path)
    (tmp_path / "study.toml").write_text(
        'format_version = 1\n[[steps]]\ntype = "trials"\ntrials = [{ stimulus = "stimuli/a.png" }]'
    )
    study = open_study(tmp_path / "study.toml")
    assert study.participants == ()
    assert study.list_stimuli() == [Stimulus("a.png", tmp_path / "stimuli/a.png")]


def test_trials_have_conditions_responses_and_unique_numbers(write_session, tmp_path):
    response = {"time_s": 1.5, "kind": "response", "name": "f", "trial": 1, "reaction_time_s": 0.5}
    first_stimulus = make_stimulus_event(1, "a", trial=1, condition="left", attributes={"set": "2"})
    write_session(TIME_S, GAZE, [first_stimulus, response, make_stimulus_event(2, "b", trial=2)], "P1", "1")
    write_session(TIME_S, GAZE, [make_stimulus_event(1, "c", trial=4)], "p1 ", "2")
    write_session(TIME_S, GAZE, [make_stimulus_event(1, "d")], "P1", "10")
    study = open_study(tmp_path)
    (participant,) = study.participants
    trials = read_trials(study, participant)
    assert [(trial.number, trial.stimulus) for trial in trials] == [(1, "a"), (2, "b"), (4, "c"), (5, "d")]
    assert (trials[0].condition, trials[0].attributes, trials[0].response.reaction_time_s) == (
        "left",
        {"set": "2"},
        0.5,
    )
    assert trials[1].response is None


@pytest.mark.parametrize("started", [None, "2027-01-04T11:18:45Z"])
def test_a_retracked_session_supersedes_its_original(write_session, tmp_path, started):
    write_session(TIME_S, GAZE, name="retracked", started=started, retracked_from="original")
    write_session(TIME_S, GAZE, name="original", started=started)
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/session.json").write_text("{")
    study = open_study(tmp_path)
    assert [entry.path.name for entry in study.sessions] == ["retracked"]
    assert study.superseded_paths == (tmp_path / "original",)
    assert "damaged" in study.unreadable_sessions[0]
