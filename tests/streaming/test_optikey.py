import re
import socket
from datetime import datetime, timedelta

import pytest

from foveate.capture.simulated import Behavior


def test_a_datagram_has_local_time_and_pixels_and_none_is_sent_without_gaze(live):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        live.look_at(0.4, 0.6)
        live.run_for(1)
        start_time = datetime.now() - timedelta(milliseconds=1)
        live.streams.enable_optikey(receiver.getsockname()[1])
        live.run_for(0.3)
        timestamp_ms, x_px, y_px = re.fullmatch(rb"STREAM_DATA (\d+) ([\d.]+) ([\d.]+)", receiver.recv(100)).groups()
        assert start_time <= datetime.min + timedelta(milliseconds=int(timestamp_ms)) <= datetime.now()
        sample = live.results[-1].sample
        assert (float(x_px) / 1920, float(y_px) / 1080) == pytest.approx((sample.x, sample.y), abs=0.03)

        live.participant.behavior = lambda _: Behavior.ABSENT
        live.run_for(0.3)
        receiver.setblocking(False)
        with pytest.raises(BlockingIOError):
            while True:
                receiver.recv(100)
        live.run_for(0.5)
        with pytest.raises(BlockingIOError):
            receiver.recv(100)
