import multiprocessing
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from foveate.core.errors import FoveateError
from foveate.core.parallel import run_in_parallel
from foveate.core.sizes import parse_size_px

WRITE_FOREVER = """
import pathlib, time
from foveate.core.files import write_atomically
with write_atomically(pathlib.Path(path)) as temporary_path:
    temporary_path.write_text("started")
    time.sleep(600)
"""


def test_closing_interrupts_running_jobs_and_starts_no_queued_job(tmp_path):
    jobs = {Path("invalid"): partial(parse_size_px, "wide")}
    jobs |= {Path(name): partial(exec, WRITE_FOREVER, {"path": str(tmp_path / name)}) for name in "abcd"}
    with closing(run_in_parallel(jobs, worker_count=2)) as results:
        path, error = next(results)
        assert (path, type(error)) == (Path("invalid"), FoveateError)
        while sum(path.stat().st_size > 0 for path in tmp_path.iterdir()) < 2:
            time.sleep(0.01)
    assert not multiprocessing.active_children()
    assert sys.platform == "win32" or not list(tmp_path.iterdir())  # Windows terminates a process without unwinding
