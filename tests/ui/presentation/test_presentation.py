import numpy as np
import pytest
from PySide6.QtCore import Qt

from foveate.application import presentation_controller, presentation_events
from foveate.application.calibration_run import CalibrationPlan
from foveate.application.target_run import RunPhase
from foveate.calibration.method import Method
from foveate.calibration.sample_filter import DropRule
from foveate.gaze.steps import PipelineStep
from foveate.targets.tasks import load_built_in_task
from foveate.ui.common.theme import Color, get_color
from foveate.ui.presentation.pipeline_page import tile_feature_maps
from support.window import SHORT_VALIDATION_TASK


@pytest.fixture
def stage(window, start_source):
    start_source()
    window.present_button.click()
    return window.presentation_stage


def count_pixels(stage, color):
    image = stage.grab().toImage()
    return int((np.frombuffer(image.constBits(), np.uint32) == get_color(color).rgb()).sum())


def test_keys_trigger_the_filter_rules_live_and_leaving_restores_the_calibration(
    qtbot, window, stage, wait_until, monkeypatch
):
    tasks = load_built_in_task("circle"), load_built_in_task("thirteen-points").model_copy(update={"dwell_s": 1.5})
    plan = CalibrationPlan(tasks, Method.RIDGE, SHORT_VALIDATION_TASK, needs_review=True)
    monkeypatch.setattr(presentation_controller, "make_demonstration_plan", lambda: plan)
    monkeypatch.setattr(presentation_controller, "FILTER_INTERVAL_S", 2)
    presentation = stage.presentation
    wait_until(lambda: presentation.latest_result and presentation.latest_result.sample.valid)
    assert all(presentation.get_step_duration_s(step) > 0 for step in PipelineStep)
    assert count_pixels(stage, Color.GOOD) > 1000  # the bars of the open eyes

    window.tracking.source.blinks = False
    qtbot.keyClick(stage, Qt.Key.Key_Space)
    run = presentation.run
    assert (stage.page_index, run.phase) == (1, RunPhase.COLLECTING)
    stage.setUpdatesEnabled(False)  # saves CPU time; `grab` still paints
    for elapsed_s, key in ((4, Qt.Key.Key_B), (6, Qt.Key.Key_L), (10, Qt.Key.Key_H), (21, Qt.Key.Key_L)):
        wait_until(lambda elapsed_s=elapsed_s: run.playback.elapsed_s > elapsed_s)
        qtbot.keyClick(stage, key)
    wait_until(lambda: presentation.filter_result and presentation.filter_result.dropped_counts[DropRule.EYES_CLOSED])
    wait_until(lambda: run.phase is RunPhase.REVIEWING)
    dropped_counts = presentation.filter_result.dropped_counts
    assert all(dropped_counts[rule] >= 4 for rule in DropRule if rule is not DropRule.NO_FACE), dropped_counts
    assert count_pixels(stage, Color.ALERT) > 30 * 30 * (stage.width() / 1920) ** 2 + 20  # more than its legend entry

    qtbot.keyClick(stage, Qt.Key.Key_Right)
    assert count_pixels(stage, Color.TARGET) > 0
    assert window.tracking.profile is not None
    qtbot.keyClick(stage, Qt.Key.Key_Escape)
    assert (window.tracking.profile, window.controller.is_busy) == (None, False)
    assert window.controller.profiles.store.list_profiles() == []


def test_the_event_pages_show_the_windows_that_the_tracker_used(qtbot, window, stage, wait_until, monkeypatch):
    monkeypatch.setattr(presentation_events, "MAX_STEP_COUNT", 150)
    window.tracking.clock.delay_s = 0.3
    stage.show_page(3)
    stage.setUpdatesEnabled(False)
    wait_until(lambda: stage.presentation.events)
    events = stage.presentation.events
    assert set(events.fixed.columns.window_ms) == {10}
    assert np.ptp(events.adaptive.columns.window_ms) >= 50
    assert 0 < events.adaptive.mean_error_px < 10
    for index in (3, 4, 5):
        stage.show_page(index)
        wait_until(lambda: count_pixels(stage, Color.GAZE) > 50)
    qtbot.keyClick(stage, Qt.Key.Key_Space)
    paused_s = stage.presentation.get_event_time_s()
    resume_s = window.tracking.clock.now_s() + 0.2
    wait_until(lambda: window.tracking.clock.now_s() > resume_s)
    assert stage.presentation.get_event_time_s() == paused_s
    qtbot.keyClick(stage, Qt.Key.Key_Right)
    assert stage.page_index == 5


def test_feature_maps_of_any_shape_are_tiled_in_channel_order():
    maps = np.zeros((5, 2, 3))
    maps[3, 1, 2] = 1
    mosaic = tile_feature_maps(maps).sum(2)
    assert mosaic.shape == (3 * 3 - 1, 3 * 4 - 1)
    assert np.unravel_index(mosaic.argmax(), mosaic.shape) == (3 + 1, 2)
