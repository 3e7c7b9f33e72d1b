import threading

import numpy as np
import pytest

from foveate import FoveateError
from foveate.core.worker import start_worker

PROGRAM = """
import os, time
from foveate import FoveateError
from foveate.core.worker import serve_worker

print("output during import", end="", flush=True)

def handle_channel(channel):
    print("output during the job", flush=True)
    job = channel.receive()
    if "user_error" in job:
        raise FoveateError("vidéo: is invalid")
    if "exception" in job:
        1 / 0
    if "exit" in job:
        os._exit(1)
    time.sleep(job["seconds"].item())
    channel.send(double=2 * job["values"])

serve_worker(handle_channel)
"""


@pytest.fixture
def run_job(tmp_path, monkeypatch):
    (tmp_path / "doubling.py").write_text(PROGRAM, "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def run_in_worker(cancelled=None, **job):
        with start_worker("doubling", "doubling", cancelled or threading.Event()) as channel:
            channel.send(**job)
            return channel.receive()

    return run_in_worker


def test_arrays_larger_than_the_pipe_buffer_are_returned(run_job):
    values = np.arange(1_000_000)
    assert np.array_equal(run_job(values=values, seconds=0)["double"], 2 * values)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("user_error", "^vidéo: is invalid$"),
        ("exception", "doubling failed: ZeroDivisionError"),
        ("exit", "doubling failed"),
    ],
)
def test_a_failure_names_its_cause(run_job, failure, message):
    with pytest.raises(FoveateError, match=message):
        run_job(**{failure: True})


@pytest.mark.parametrize("delay_s", [0, 1])
def test_cancelling_raises_no_error(run_job, delay_s):
    threading.Timer(delay_s, (cancelled := threading.Event()).set).start()
    assert run_job(cancelled, values=np.arange(1_000_000), seconds=3600) is None
