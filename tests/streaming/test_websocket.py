import http.client
import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from foveate import FoveateError
from foveate.application.stream_controller import OutputKind
from foveate.streaming import server, websocket
from foveate.streaming.websocket import normalize_origin

ORIGIN = "http://localhost:8000"


@pytest.fixture
def address(live):
    live.streams.enable_websocket([f"{ORIGIN}/experiment.html"], 0)
    return live.streams.outputs[OutputKind.WEBSOCKET].address


def test_an_allowed_page_receives_gaze_and_calibrates_by_clicks(live, address, wait_until):
    live.look_at(0.5, 0.5)
    with connect(f"ws://{address}/", origin=ORIGIN, proxy=None, max_queue=None) as page:
        wait_until(live.streams.list_clients)
        assert live.streams.list_clients() == [(OutputKind.WEBSOCKET, ORIGIN)]
        live.run_for(1)
        sample = json.loads(page.recv(30))
        assert sample["valid"] is True
        assert sample["x"] == pytest.approx(
            next(r.sample.x for r in live.results if abs(r.sample.time_s - sample["time_s"]) < 1e-4), abs=1e-5
        )
        initial_error = abs(live.results[-1].sample.x - 0.5)
        page.send(json.dumps({"type": "learn", "x": 0.5, "y": 0.5}))
        page.send(json.dumps({"type": "marker", "text": "trial 1"}))
        live.run_until(lambda: live.markers and live.tracking.tracker.learned_sample_count)
        live.run_for(0.5)
        assert abs(live.results[-1].sample.x - 0.5) < initial_error / 2
        assert live.markers == [("trial 1", "websocket")]
        page.send(json.dumps({"type": "clear"}))
        live.run_until(lambda: live.tracking.tracker.learned_sample_count == 0)


def test_temporary_clicks_end_with_their_page_and_a_burst_counts_once(live, address, wait_until):
    live.run_for(0.3)
    tracker = live.tracking.tracker
    markers = []
    live.streams.host.add_marker = lambda text, _: markers.append(text)  # without advancing the clock
    with connect(f"ws://{address}/", origin=ORIGIN, proxy=None, max_queue=None) as page:
        for _ in range(50):
            page.send(json.dumps({"type": "learn", "x": 0.5, "y": 0.5, "temporary": True}))
        page.send(json.dumps({"type": "marker", "text": "end"}))
        wait_until(lambda: markers and tracker.learned_sample_count)
        assert tracker.learned_sample_count <= 2  # the pipeline may have been one frame ahead
    wait_until(lambda: tracker.learned_sample_count == 0)


def test_a_marker_with_a_lone_surrogate_becomes_valid_text(live, address):
    with connect(f"ws://{address}/", proxy=None, max_queue=None) as client:
        client.send(json.dumps({"type": "marker", "text": "a\ud800"}))
        live.run_until(lambda: live.markers)
    assert live.markers == [("a?", "websocket")]


def test_a_connection_without_a_handshake_counts_as_a_client_and_does_not_block_closing(live, monkeypatch):
    monkeypatch.setattr(server, "MAX_CLIENT_COUNT", 1)
    monkeypatch.setattr(websocket, "FIRST_MESSAGE_TIMEOUT_S", None)
    live.streams.enable_websocket([], 0)
    address = "127.0.0.1", live.streams.outputs[OutputKind.WEBSOCKET].port
    with socket.create_connection(address, 30) as idle_client, socket.create_connection(address, 30) as excess_client:
        assert (excess_client.recv(1), live.streams.list_clients()) == (b"", [])
        live.streams.disable(OutputKind.WEBSOCKET)
        assert idle_client.recv(1) == b""


def test_a_malformed_handshake_logs_no_traceback(live, address, caplog):
    with socket.create_connection(("127.0.0.1", live.streams.outputs[OutputKind.WEBSOCKET].port), 30) as client:
        client.sendall(b"garbage\r\n\r\n")
        client.recv(1000)
    live.streams.close()
    assert caplog.records == []


@pytest.mark.parametrize("origin", ["http://localhost:8001", "https://localhost:8000", "null", ""])
def test_any_other_origin_is_refused(address, origin):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://{address}/", additional_headers={"Origin": origin}, proxy=None)


@pytest.mark.parametrize("message", ["{", '{"type": "learn", "x": "a", "y": 0}', "[" * 4000, "x" * 5000])
def test_a_malformed_message_closes_the_connection(address, message):
    with connect(f"ws://{address}/", proxy=None) as client, pytest.raises(ConnectionClosed):
        client.send(message)
        client.recv(30)


def test_the_script_is_served(address):
    connection = http.client.HTTPConnection(address, timeout=30)
    connection.request("GET", "/webgazer.js")
    response = connection.getresponse()
    assert response.getheader("Content-Type").startswith("text/javascript")
    assert b"getCurrentPrediction" in response.read()
    connection.close()


def test_an_origin_is_normalized_as_browsers_send_it():
    assert normalize_origin(" HTTPS://Example.ORG:443/study/ ") == "https://example.org"


@pytest.mark.parametrize("text", ["*", "null", "file:///a.html", "https://*.example.org", "localhost", "http://a:b"])
def test_an_origin_that_any_site_could_send_is_refused(text):
    with pytest.raises(FoveateError, match="is not a web origin"):
        normalize_origin(text)
