"""The study file, its checks, and each participant's plan."""

import shutil
from collections import Counter
from itertools import pairwise

import pytest

from foveate import FoveateError
from foveate.recording.study_check import load_checked_study
from foveate.recording.study_plan import get_latin_square_row, plan_participant
from foveate.session.design import CalibrationStep, InstructionsStep, StudyDesign, TrialsStep, ValidationStep
from foveate.session.design_file import DesignFile, format_design
from foveate.session.templates import StudyTemplate, create_study

STUDY_TEXT = """\
format_version = 1
background = "#202020"

[[steps]]
type = "calibration"
tasks = ["nine-points"]

[[steps]]
type = "instructions"
text = '''
Two lines
of text.'''

[[steps]]
type = "trials"
duration_s = 2
keys = ["F", "left", 1]
trials = [
    { stimulus = "a.jpg", condition = 1 },
    { stimulus = "b.jpg", correct_key = "f" },
]
"""


@pytest.fixture
def load_text(tmp_path, image_directory):
    (tmp_path / "other").mkdir()
    for name in ("a.jpg", "b.jpg", "other/a.jpg"):
        shutil.copy(image_directory / "10.JPG", tmp_path / name)
    (tmp_path / "damaged.mp4").write_text("not a video")

    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return load_checked_study(tmp_path)

    return write_and_load


def make_block(name, trial_count=2, groups=(None,), **fields):
    trials = [
        {"stimulus": f"{name}{group or ''}{index}.png", "group": group}
        for group in groups
        for index in range(trial_count)
    ]
    return TrialsStep(name=name, duration_s=1, trials=trials, **fields)


def list_stimuli(plan):
    return [trial.stimulus_name.removesuffix(".png") for planned_step in plan.steps for trial in planned_step.trials]


def test_a_file_from_windows_gives_the_same_design_and_round_trips_through_formatting(load_text, tmp_path):
    design = load_text(STUDY_TEXT).design
    assert (design.steps[2].keys, design.steps[2].trials[0].condition) == (("f", "left", "1"), "1")
    assert load_text(STUDY_TEXT.replace("\n", "\r\n").replace('"trials"', '"Trials"'), "utf-8-sig").design == design
    assert DesignFile(tmp_path, format_design(design)).parse_design() == design


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("format_version = 1", "format_version = 9", "line 1: .*needs a newer Foveate"),
        ("format_version = 1", "", "line 1: format_version: is required"),
        ('"#202020"', '"grey"', "line 2: background: 'grey' is not a color"),
        ('"#202020"', "#202020", "line 2: is not valid TOML"),
        ('"calibration"', '"calibrate"', "line 5: step 1, type: 'calibrate' is not one of"),
        ('"nine-points"', '"ten-points"', "line 6: step 1, tasks: 'ten-points' is not"),
        ('"calibration"', '"validation"', "line 4: step 1: needs a calibration step"),
        ("duration_s = 2", "duration = 2", "line 16: step 3, duration: is not a known key"),
        ("duration_s = 2", "duration_s = -2", "line 16: step 3, duration_s: must be greater than 0"),
        ("duration_s = 2", "duration_s = true", "line 16: step 3, duration_s: must be a valid number"),
        ("duration_s = 2", "response_ends_trial = false", "line 19: step 3, trial 1: would never end"),
        ("duration_s = 2", "counterbalance = true", "line 16: .*needs a second block"),
        ('"left"', '"escape"', "line 17: step 3, keys: 'escape' is not a single character"),
        ("b.jpg", "c.jpg", "line 20: step 3, trial 2, stimulus: .*c.jpg: cannot be read"),
        ("b.jpg", "damaged.mp4", "line 20: .*damaged.mp4: is not a video"),
        ("b.jpg", "other/a.jpg", "line 20: step 3, trial 2: 'a.jpg' also names"),
        ('correct_key = "f"', 'correct_key = "j"', "line 20: .*not among the block's keys"),
        pytest.param("= 2", "= " + "[" * 5000, "is not valid TOML", id="nested"),
        pytest.param("= 2", "= " + "9" * 5000, "is not valid TOML", id="long integer"),
    ],
)
def test_an_invalid_study_file_names_the_line_and_the_cause(load_text, old, new, expected):
    with pytest.raises(FoveateError, match=f"study.toml: {expected}"):
        load_text(STUDY_TEXT.replace(old, new))


@pytest.mark.parametrize("template", StudyTemplate)
def test_each_template_is_valid_and_overwrites_nothing(run_cli, tmp_path, template):
    assert run_cli("study", "new", tmp_path, "--template", template).returncode == 0
    assert run_cli("study", "check", tmp_path).returncode == 0
    with pytest.raises(FoveateError, match="never overwrites"):
        create_study(tmp_path, template)


@pytest.mark.parametrize("size", range(1, 8))
def test_the_latin_square_balances_positions_and_successors(size):
    rows = [get_latin_square_row(size, index) for index in range(size * (1 + size % 2))]
    assert all(sorted(row) == list(range(size)) for row in rows)
    assert len(set(Counter(cell for row in rows for cell in enumerate(row)).values())) == 1
    successor_counts = Counter(pair for row in rows for pair in pairwise(row))
    assert len(successor_counts) == size * (size - 1)
    assert len(set(successor_counts.values())) <= 1


def test_groups_are_crossed_with_block_orders():
    blocks = make_block("a", 1, "XY", counterbalance=True), make_block("b", 1, counterbalance=True)
    design = StudyDesign(steps=(blocks[0], make_block("fixed", 1), blocks[1]))
    orders = [" ".join(list_stimuli(plan_participant(design, index))) for index in range(5)]
    assert orders == ["aX0 fixed0 b0", "aY0 fixed0 b0", "b0 fixed0 aX0", "b0 fixed0 aY0", "aX0 fixed0 b0"]


def test_the_shuffle_depends_only_on_the_seed_and_the_participant():
    def shuffle_trials(seed, index):
        return list_stimuli(plan_participant(StudyDesign(seed=seed, steps=[make_block("a", 10, shuffle=True)]), index))

    orders = [shuffle_trials(1, 0), shuffle_trials(1, 1), shuffle_trials(2, 0)]
    assert shuffle_trials(1, 0) == orders[0]
    assert len(set(map(tuple, orders))) == 3
    assert all(sorted(order) == [f"a{index}" for index in range(10)] for order in orders)


@pytest.mark.parametrize(
    ("completed_step_count", "last_trial_number", "expected_steps", "expected_stimuli"),
    [
        (0, 0, [0, 1, 2, 3, 4, 5, 6], "a0 a1 b0 b1"),
        (2, 0, [1, 2, 3, 4, 5, 6], "a0 a1 b0 b1"),
        (4, 1, [1, 2, 3, 4, 5, 6], "a1 b0 b1"),
        (4, 2, [1, 2, 5, 6], "b0 b1"),
        (5, 3, [1, 2, 5, 6], "b1"),
    ],
)
def test_a_resumed_plan_recalibrates_and_starts_at_the_next_trial(
    completed_step_count, last_trial_number, expected_steps, expected_stimuli
):
    instructions = InstructionsStep(text="text")
    steps = (
        instructions,
        CalibrationStep(),
        ValidationStep(),
        instructions,
        make_block("a"),
        make_block("b"),
        instructions,
    )
    plan = plan_participant(StudyDesign(steps=steps), 0)
    remaining_plan = plan.skip_completed(completed_step_count, last_trial_number)
    assert [planned_step.index for planned_step in remaining_plan.steps] == expected_steps
    assert (list_stimuli(remaining_plan), remaining_plan.next_trial_number) == (
        expected_stimuli.split(),
        last_trial_number + 1,
    )
    assert plan.skip_completed(5, 4) is None
