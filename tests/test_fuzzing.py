"""Every mutated file gives a valid result or a FoveateError. `tests/fuzz_parsers.py` runs these checks for longer."""

import pytest

from support.fuzz_targets import TARGET_BUILDERS

MAX_INPUT_COUNT = 200


@pytest.mark.parametrize("name", TARGET_BUILDERS)
def test_mutated_files_are_parsed_or_refused(tmp_path, name):
    if "evt3" in name:
        pytest.importorskip("evt3")
    target = TARGET_BUILDERS[name](tmp_path)
    assert target.run_input(seed=None), f"{name}: the valid input was refused"
    min_input_count = 12 if name.startswith("session") else 60
    outcomes = set()
    for seed in range(MAX_INPUT_COUNT):
        outcomes.add(target.run_input(seed))
        if seed + 1 >= min_input_count and len(outcomes) == 2:
            break
    assert True in outcomes, f"{name}: no mutation was accepted"
    assert False in outcomes, f"{name}: no mutation was refused"
