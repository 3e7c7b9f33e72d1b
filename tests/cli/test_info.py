import json

import pytest

from foveate.cli.event_options import parse_sensor
from foveate.core.errors import FoveateError


@pytest.fixture
def run_info(run_cli, tmp_path):
    (tmp_path / "eye.csv").write_text("t,x,y,p\n100,300,250,1\n2100,5,6,0\n2200,5")
    return lambda *options: run_cli("info", tmp_path / "eye.csv", *options).stdout


def test_json_output_describes_the_recording(run_info, tmp_path):
    (tmp_path / "eye_label.txt").write_text("(1, 2, 0)\n")
    fields = json.loads(run_info("--json", "--sensor", "640x480", "--time-unit", "us"))
    assert (fields["events"], fields["first_us"], fields["last_us"]) == (2, 100, 2100)
    assert (fields["format"], fields["sensor_px"], fields["labels"]) == ("text", [640, 480], 1)
    assert fields["notes"] == ["eye.csv is truncated in its last line; the events before that were read"]


def test_time_unit_and_label_rate_options(run_info, tmp_path):
    (tmp_path / "eye_label.txt").write_text("(1, 2, 0)\n")
    fields = json.loads(run_info("--json", "--time-unit", "ms", "--label-rate", "0.5"))
    assert (fields["duration_s"], fields["labels"]) == (2, 1)


def test_invalid_labels_produce_a_note_instead_of_an_error(run_info, tmp_path):
    (tmp_path / "eye_label.txt").write_text("to do\n")
    output = run_info()
    assert "Sensor  346x260" in output
    assert "Labels  none" in output
    assert "eye_label.txt: has no labels" in output


@pytest.mark.parametrize("text", ["346x260", "346 X 260 px", "346\u00d7260"])
def test_sensor_sizes_are_parsed(text):
    assert parse_sensor(text) == (346, 260)


@pytest.mark.parametrize("text", ["", "346", "0x260", "34.6x260"])
def test_invalid_sensor_sizes_are_rejected(text):
    with pytest.raises(FoveateError):
        parse_sensor(text)
