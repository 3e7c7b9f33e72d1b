import pytest
from PySide6.QtCore import QSettings

from foveate.application.calibration_options import CalibrationOptions
from foveate.application.settings import Settings
from foveate.calibration.method import Method
from support.window import SHORT_TASK


def test_the_settings_of_release_0_1_are_imported(tmp_path):
    values = {
        "monitor": "DELL U2720Q, é 視",
        "guided": True,
        "DELL U2720Q, é 視/width_mm": 597,
        "profile/HD Pro: C920 (2)": r"C:\Users\Zoë\profiles\sam-1a2b.npz",
    }
    legacy_settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    for key, value in values.items():
        legacy_settings.setValue(key, value)
    legacy_settings.sync()
    settings = Settings(tmp_path)
    assert {key: settings.get(key, type(value)()) for key, value in values.items()} == values


@pytest.mark.parametrize("content", [b"", b"[1]", b"\xff\xfe", b'{"monitor": 3}', b"[" * 100_000])
def test_a_corrupt_file_falls_back_to_the_defaults(tmp_path, content):
    (tmp_path / "settings.json").write_bytes(content)
    assert Settings(tmp_path).get("monitor", "default") == "default"


def test_calibration_options_persist_and_their_duration_includes_the_accuracy_check(tmp_path):
    settings = Settings(tmp_path)
    options = CalibrationOptions(settings, [SHORT_TASK])
    options.set_method(Method.RIDGE)
    for index in range(4):
        options.set_task_enabled(index, False)
    assert [task.title for task in options.plan.tasks] == ["Nine points", "Circle"]
    settings.flush()
    plan = CalibrationOptions(Settings(tmp_path)).plan
    assert (plan.method, [task.title for task in plan.tasks]) == (Method.RIDGE, ["Nine points"])
    assert plan.duration_s == 2.5 + 27 + 2.5 + 16
