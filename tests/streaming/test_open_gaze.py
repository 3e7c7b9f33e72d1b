import socket
import time
from xml.etree import ElementTree

import numpy as np
import pytest

from foveate import FoveateError
from foveate.application.stream_controller import OutputKind
from foveate.capture.simulated import Behavior
from foveate.streaming import server
from foveate.streaming.open_gaze import server as open_gaze_server
from foveate.streaming.open_gaze.messages import format_message, parse_request


def read_point(record, prefix):
    return float(record[f"{prefix}X"]), float(record[f"{prefix}Y"])


def test_a_client_calibrates_and_then_receives_accurate_gaze_and_fixations(live, connect_open_gaze):
    client = connect_open_gaze()
    assert client.request('<SET ID="CALIBRATE_TIMEOUT" VALUE="0.8" />').tag == "ACK"
    assert client.request('<SET ID="CALIBRATE_START" STATE="1" />').get("STATE") == "1"
    live.run_until(lambda: client.find_messages("CALIB_RESULT"))
    assert [int(message["PT"]) for message in client.find_messages("CALIB_START_PT")] == list(range(1, 10))
    (result,) = client.find_messages("CALIB_RESULT")
    assert len(result) == 1 + 8 * 9
    assert (float(result["LX1"]), float(result["LY1"])) == pytest.approx((0.5, 0.5), abs=0.06)
    summary = client.request('<GET ID="CALIBRATE_RESULT_SUMMARY" />')
    assert (summary.get("VALID_POINTS"), 0 < float(summary.get("AVE_ERROR")) < 120) == ("9", True)

    live.run_until(lambda: live.tracking.profile)
    live.look_at(0.3, 0.7)
    client.subscribe("POG_BEST", "POG_FIX", "POG_LEFT", "POG_RIGHT", "PUPIL_LEFT", "TIME")
    live.run_until(lambda: len(client.find_messages("REC")) > 15)
    record = client.find_messages("REC")[-1]
    for prefix in ("BPOG", "FPOG", "LPOG", "RPOG"):
        assert (read_point(record, prefix), record[f"{prefix}V"]) == (pytest.approx((0.3, 0.7), abs=0.07), "1")
    assert float(record["FPOGS"]) + float(record["FPOGD"]) == pytest.approx(float(record["TIME"]), abs=1e-4)
    assert (record["LPV"], "CNT" in record) == ("0", False)


def test_a_calibration_without_a_face_reports_no_valid_point_and_changes_nothing(live, connect_open_gaze):
    live.participant.behavior = lambda _: Behavior.ABSENT
    client = connect_open_gaze()
    client.subscribe("POG_BEST")
    client.request('<SET ID="CALIBRATE_CLEAR" />')
    assert client.request('<SET ID="CALIBRATE_START" STATE="1" />').tag == "NACK"
    assert client.request('<SET ID="CALIBRATE_ADDPOINT" X="0.2" Y="0.4" />').get("PTS") == "1"
    client.request('<SET ID="CALIBRATE_START" STATE="1" />')
    live.run_until(lambda: client.find_messages("CALIB_RESULT") and not live.streams.host.timeline)
    assert client.find_messages("CALIB_RESULT")[0]["LV1"] == "0"
    assert client.find_messages("REC")[-1] == {"BPOGX": "-1.00000", "BPOGY": "-1.00000", "BPOGV": "0"}
    assert live.tracking.profile is None


def test_a_calibration_ends_when_its_client_disconnects(live, connect_open_gaze):
    client = connect_open_gaze()
    client.request('<SET ID="CALIBRATE_START" STATE="1" />')
    live.run_until(lambda: live.streams.host.timeline)
    client.socket.close()
    live.run_until(lambda: not live.streams.host.timeline)
    assert (live.streams.host.is_busy, live.tracking.profile) == (False, None)


def test_a_calibration_that_is_cancelled_before_it_is_shown_leaves_no_timeline(live, connect_open_gaze):
    connect_open_gaze().request('<SET ID="CALIBRATE_START" STATE="1" />')
    live.streams.host.cancel_calibration()
    live.run_for(0.2)
    assert (live.streams.host.timeline, live.streams.host.is_busy) == (None, False)


def test_requests_beyond_a_burst_are_answered_at_the_rate_limit(connect_open_gaze, monkeypatch):
    monkeypatch.setattr(server, "MAX_BURST_MESSAGE_COUNT", 10)
    client = connect_open_gaze()
    start_s = time.monotonic()
    for _ in range(50):
        assert client.request('<GET ID="API_ID" />').tag == "ACK"
    assert time.monotonic() - start_s > 38 / server.MAX_MESSAGE_RATE_HZ


def test_every_marker_gets_its_own_record_and_is_escaped(live, connect_open_gaze):
    client = connect_open_gaze()
    client.subscribe("USER_DATA")
    markers = ['say "a" <b> & c=d', "é 視線"]
    for marker in markers:
        client.request(f'<SET ID="USER_DATA" VALUE="{marker}" DUR="1" />')
    live.run_until(lambda: len(client.find_messages("REC")) > 5)
    assert [record["USER"] for record in client.find_messages("REC") if record["USER"] != "0"] == markers
    assert live.markers == [(marker, "open-gaze") for marker in markers]


@pytest.mark.parametrize(
    "data",
    [
        b'POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n<SET ID="ENABLE_SEND_DATA" STATE="1" />\r\n',
        b"\x16\x03\x01\xff\xfe\n",
        b"<" * (server.MAX_MESSAGE_BYTES + 1),
    ],
    ids=["http", "binary", "long-line"],
)
def test_a_client_of_another_protocol_is_dropped_without_a_reply(connect_open_gaze, data):
    client = connect_open_gaze()
    client.socket.sendall(data)
    client.receive(timeout_s=30)
    assert (client.is_disconnected, client.messages) == (True, [])


def test_an_idle_client_is_disconnected(connect_open_gaze, monkeypatch):
    monkeypatch.setattr(open_gaze_server, "FIRST_MESSAGE_TIMEOUT_S", 0.05)
    client = connect_open_gaze()
    client.receive(timeout_s=30)
    assert client.is_disconnected


def test_a_stalled_client_is_dropped_and_another_misses_no_sample(live, connect_open_gaze):
    stalled_client = connect_open_gaze()
    stalled_client.subscribe("USER_DATA", "POG_FIX")
    stalled_client.request(f'<SET ID="USER_DATA" VALUE="{"=" * 4000}" />')
    active_client = connect_open_gaze()
    active_client.subscribe("COUNTER")
    assert len(live.streams.list_clients()) == 2
    live.run_until(lambda: len(active_client.find_messages("REC")) > 3 and len(live.streams.list_clients()) == 1)
    assert set(np.diff([int(record["CNT"]) for record in active_client.find_messages("REC")])) == {1}


def test_clients_beyond_the_limit_are_refused(connect_open_gaze, monkeypatch):
    monkeypatch.setattr(server, "MAX_CLIENT_COUNT", 1)
    assert connect_open_gaze().request('<GET ID="SCREEN_SIZE" />').get("WIDTH") == "1920"
    client = connect_open_gaze()
    client.receive(timeout_s=30)
    assert client.is_disconnected


@pytest.mark.parametrize(
    "line",
    ['<GET ID="UNKNOWN" />', '<SET ID="ENABLE_SEND_DATA" STATE="2" />', '<SET ID="CALIBRATE_DELAY" VALUE="nan" />'],
)
def test_an_invalid_request_gets_a_nack(connect_open_gaze, line):
    assert connect_open_gaze().request(line).tag == "NACK"


def test_a_port_in_use_is_reported(live):
    with socket.create_server(("127.0.0.1", 0)) as other_server:
        port = other_server.getsockname()[1]
        with pytest.raises(FoveateError, match=f"Open Gaze: cannot listen on 127.0.0.1:{port}"):
            live.streams.enable_open_gaze(port)
    assert OutputKind.OPEN_GAZE not in live.streams.outputs


def test_formatted_random_text_round_trips_through_element_tree_and_parse_request():
    rng = np.random.default_rng(0)
    for _ in range(300):
        text = "".join(rng.choice(list("aZ0 =\"'<>/&;#é視"), rng.integers(1, 12)))
        message = format_message("SET", "USER_DATA", {"VALUE": text})
        assert ElementTree.fromstring(message).get("VALUE") == parse_request(message).attributes["VALUE"] == text
        assert (message.count(b"="), message.count(b" "), message.count(b"/>")) == (2, 3, 1)
