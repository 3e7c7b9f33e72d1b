import socket
from unittest.mock import Mock

import pytest
from PySide6.QtCore import Qt

from foveate.application.stream_controller import OutputKind
from foveate.capture.video import VideoFile
from foveate.ui.live import stream_dialog
from foveate.ui.live.stream_panel import StreamPanel


@pytest.fixture
def panel(window, start_source, monkeypatch):
    monkeypatch.setattr(stream_dialog, "OPEN_GAZE_PORT", 0)
    monkeypatch.setattr(stream_dialog, "WEBSOCKET_PORT", 0)
    start_source()
    stream_panel = window.findChild(StreamPanel)
    stream_panel.outputs_button.click()
    return stream_panel


def test_a_client_is_listed_and_its_calibration_can_be_cancelled(window, panel, qtbot, wait_until):
    assert not panel.streams.outputs
    panel.dialog.switches[OutputKind.OPEN_GAZE].click()
    with socket.create_connection(("127.0.0.1", panel.streams.outputs[OutputKind.OPEN_GAZE].port)) as client:
        client.sendall(b'<SET ID="CALIBRATE_SHOW" STATE="1" />\r\n<SET ID="CALIBRATE_START" STATE="1" />\r\n')
        wait_until(lambda: panel.overlays.stage)
        assert window.tracking.is_busy
        qtbot.keyClick(panel.overlays.stage, Qt.Key.Key_Escape)
        wait_until(lambda: not window.tracking.is_busy)
        assert (panel.overlays.stage, window.tracking.profile) == (None, None)
        wait_until(lambda: f"Connected: Open Gaze (port {client.getsockname()[1]})" in panel.status_label.text())
    panel.dialog.switches[OutputKind.OPEN_GAZE].click()
    assert (panel.streams.outputs, panel.status_label.text()) == ({}, "")


def test_the_pointer_is_switched_off_when_a_video_starts(panel, start_source, video_directory, monkeypatch):
    desktop = Mock(get_pointer_position=lambda: (0, 0))
    monkeypatch.setattr("foveate.streaming.pointer.output.open_desktop", lambda _: desktop)
    panel.pointer_switch.click()
    assert OutputKind.DESKTOP in panel.streams.outputs
    start_source(VideoFile(video_directory / "face.avi"))
    assert (panel.streams.outputs, panel.pointer_switch.isChecked()) == ({}, False)


def test_an_invalid_origin_is_named_and_leaves_the_switch_off(panel):
    panel.dialog.origins_field.setText("*")
    panel.dialog.switches[OutputKind.WEBSOCKET].click()
    assert "is not a web origin" in panel.dialog.banner.text()
    assert not panel.dialog.switches[OutputKind.WEBSOCKET].isChecked()
