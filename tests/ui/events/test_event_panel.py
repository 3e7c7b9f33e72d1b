"""Each opened file starts a tracking process, so the read-only tests reuse one panel."""

import shutil

import av
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from foveate.application.event_replay import EventReplay
from foveate.core.clock import SimulatedClock
from foveate.events.events import Events
from foveate.events.sample import PupilSample
from foveate.ui.common.theme import apply_theme
from foveate.ui.events.event_panel import EventPanel
from support.event_files import write_short_recording

TIMEOUT_MS = 120_000


@pytest.fixture(scope="module")
def clock():
    return SimulatedClock()


@pytest.fixture(scope="module")
def recording_path(tmp_path_factory):
    return write_short_recording(tmp_path_factory.mktemp("events") / "eye.h5")


@pytest.fixture(scope="module")
def shared_panel(qapp, clock, recording_path):
    apply_theme(qapp)
    panel = EventPanel(clock=clock)
    panel.open(recording_path)
    panel.resize(400, 700)
    panel.show()
    yield panel
    panel.shut_down()
    panel.close()


@pytest.fixture
def open_panel(qtbot, shared_panel):
    wait_until_tracked(qtbot, shared_panel)
    return shared_panel


@pytest.fixture
def empty_panel(qtbot, qapp, clock):
    apply_theme(qapp)
    qtbot.addWidget(panel := EventPanel(clock=clock))
    panel.show()
    yield panel
    panel.shut_down()


def wait_until_tracked(qtbot, panel):
    panel.replay.tracking.join()
    panel.replay_widget.refresh()
    qtbot.waitUntil(lambda: panel.replay_widget.view.frame is not None, timeout=TIMEOUT_MS)
    assert panel.replay_widget.export_button.isEnabled()


def run_export(qtbot, export, path, signal):
    with qtbot.waitSignal(signal, timeout=TIMEOUT_MS):
        export(path)


def test_the_panel_is_narrow_until_the_simulated_eye_opens_and_after_closing(qtbot, empty_panel):
    assert empty_panel.sizeHint().width() <= 170
    with qtbot.waitSignal(empty_panel.recording_opened):
        empty_panel.demo_button.click()
    assert empty_panel.replay_widget.view.badge == "Simulated eye"
    assert empty_panel.maximumWidth() > 1000
    assert empty_panel.minimumSizeHint().width() < 300
    assert empty_panel.minimumSizeHint().height() < 440
    empty_panel.close_button.click()
    assert empty_panel.replay.tracking is None
    assert empty_panel.width() <= 170


def test_seeking_shows_the_estimate_the_label_and_the_events_of_the_window(qtbot, open_panel):
    widget, tracking = open_panel.replay_widget, open_panel.replay.tracking
    events = Events.concatenate(list(tracking.recording.chunks()))
    event_times_s = (events.time_us - tracking.recording.first_us) / 1e6
    for row_index in (90, 15, 16, 60):
        widget.playback.slider.setValue(row_index)
        sample = PupilSample(*tracking.rows[row_index])
        qtbot.waitUntil(lambda sample=sample: widget.view.frame.sample.time_s == sample.time_s, timeout=TIMEOUT_MS)
        frame = widget.view.frame
        np.testing.assert_array_equal(frame.trail[-1], (sample.x / 640, sample.y / 480))
        assert frame.label == pytest.approx(tracking.labels.points_px[row_index] / (640, 480))
        window = events[(event_times_s > sample.window_start_s + 1e-9) & (event_times_s <= sample.window_end_s + 1e-9)]
        assert frame.window_event_count == len(window) > 0
        assert set(zip(*frame.image.nonzero(), strict=True)) == set(zip(window.y // 2, window.x // 2, strict=True))
    qtbot.waitUntil(lambda: "p3" in widget.scores_label.text(), timeout=TIMEOUT_MS)


@pytest.mark.parametrize("is_looping", [True, False])
def test_playback_follows_the_clock_and_loops_or_stops_at_the_end(open_panel, clock, is_looping):
    playback = open_panel.replay_widget.playback
    playback.loop_box.setChecked(is_looping)
    playback.slider.setValue(20)
    playback.set_playing(True)
    for expected_s in (0.7, 0 if is_looping else 0.99):
        clock.sleep(0.5)
        open_panel.replay_widget.refresh()
        assert playback.time_s == pytest.approx(expected_s)
    assert playback.is_playing == is_looping


def test_detaching_enlarges_the_view_and_closing_that_window_attaches_it(qtbot, open_panel):
    widget = open_panel.replay_widget
    attached_width = widget.view.width()
    widget.detach_button.click()
    assert widget.window() is open_panel.detached_window
    assert open_panel.width() <= 170
    open_panel.detached_window.resize(1400, 900)
    qtbot.waitUntil(lambda: widget.view.width() > 2 * attached_width)
    with qtbot.waitSignal(open_panel.recording_opened):
        open_panel.detached_window.close()
    assert widget.window() is open_panel
    assert widget.isVisible()


def assert_export_equals_command(qtbot, panel, run_cli, directory, *options):
    button = panel.replay_widget.export_button
    run_export(qtbot, button.export_tables, directory / "panel.csv", button.succeeded)
    run_cli("pupil", panel.replay.tracking.path, "-o", directory / "command.csv", *options)
    for suffix in (".csv", "_movements.csv"):
        assert (directory / f"panel{suffix}").read_text() == (directory / f"command{suffix}").read_text()


def test_the_table_export_equals_the_commands_output(qtbot, open_panel, run_cli, tmp_path):
    assert_export_equals_command(qtbot, open_panel, run_cli, tmp_path)


def test_the_video_export_follows_the_playback_speed_and_replaces_only_its_own_output(qtbot, open_panel, tmp_path):
    widget, path = open_panel.replay_widget, tmp_path / "replay.mp4"
    for speed, expected_frame_count in (("2\u00d7", 13), ("4\u00d7", 7)):
        widget.playback.speed_box.setCurrentText(speed)
        run_export(qtbot, widget.export_button.export_video, path, widget.export_button.succeeded)
        with av.open(path) as video:
            images = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
        assert len(images) == expected_frame_count
    widget.playback.speed_box.setCurrentText("1\u00d7")
    orange_y, orange_x = np.nonzero(images[-1][..., 0] - images[-1][..., 2] > 80)
    expected_label_px = open_panel.replay.tracking.labels.points_px[96] * 720 / 640
    assert (orange_x.mean(), orange_y.mean()) == pytest.approx(expected_label_px, abs=4)


@pytest.mark.parametrize("method", ["export_tables", "export_video"])
def test_exports_replace_neither_the_recording_nor_another_file(qtbot, open_panel, recording_path, tmp_path, method):
    button = open_panel.replay_widget.export_button
    (tmp_path / "notes").write_text("my notes")
    for path, cause in ((recording_path, "would destroy"), (tmp_path / "notes", "did not write it")):
        expected_content = path.read_bytes()
        run_export(qtbot, getattr(button, method), path, button.failed)
        assert cause in open_panel.replay_widget.banner.text()
        assert path.read_bytes() == expected_content


def test_after_an_invalid_file_a_dropped_file_is_tracked_causally(
    qtbot, empty_panel, recording_path, run_cli, tmp_path
):
    (tmp_path / "empty.h5").touch()
    empty_panel.open(tmp_path / "empty.h5")
    widget = empty_panel.replay_widget
    widget.options_row.causal_box.setChecked(True)
    qtbot.waitUntil(lambda: "empty.h5" in widget.banner.text() and not widget.playback.is_playing, timeout=TIMEOUT_MS)
    assert not widget.export_button.isEnabled()

    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(shutil.copy(recording_path, tmp_path / "&lt;eye.h5"))])
    button, modifier = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    empty_panel.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime_data, button, modifier))
    wait_until_tracked(qtbot, empty_panel)
    qtbot.waitUntil(lambda: "No labels" in widget.scores_label.text(), timeout=TIMEOUT_MS)
    assert not widget.banner.isVisible()
    assert widget.view.badge == ""
    assert "&lt;eye.h5" in widget.status_label.text()
    assert_export_equals_command(qtbot, empty_panel, run_cli, tmp_path, "--causal")


def test_a_model_that_is_not_onnx_is_refused_by_name(recording_path, tmp_path):
    (tmp_path / "mine.onnx").write_text("no")
    replay = EventReplay(tmp_path / "mine.onnx")
    replay.open(recording_path)
    replay.tracking.join()
    assert replay.messages == [f"{tmp_path / 'mine.onnx'}: is not an ONNX model"]
    assert not replay.tracking.is_complete
