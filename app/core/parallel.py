"""Runs a batch of independent jobs, one per input file, in worker processes."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from threadpoolctl import threadpool_limits

from .errors import FoveateError

_SIGNAL_POLL_INTERVAL_S = 0.1


def run_in_parallel[Result](
    jobs: Mapping[Path, Callable[[], Result]], worker_count: int
) -> Generator[tuple[Path, Result | FoveateError]]:
    """Yield each input path with its job's result or error, in order of completion. A failure stops no other job.

    With one worker, jobs run in this process. Closing the generator interrupts running jobs and waits for them.
    """
    if min(worker_count, len(jobs)) <= 1:
        yield from ((path, _capture_error(job)) for path, job in jobs.items())
        return
    other_processes = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(min(worker_count, len(jobs)), multiprocessing.get_context("spawn"), _ignore_interrupts)
    try:
        paths_by_future = {pool.submit(_run_in_worker, job): path for path, job in jobs.items()}
        while paths_by_future:
            # A wait without a timeout ignores Ctrl+C on Windows, and under the SIGINT handler that Polars installs.
            for future in wait(paths_by_future, _SIGNAL_POLL_INTERVAL_S, FIRST_COMPLETED).done:
                path = paths_by_future.pop(future)
                try:
                    yield path, future.result()
                except BrokenProcessPool:
                    yield path, FoveateError(f"{path}: was not processed, because a worker process died; try --jobs 1")
        pool.shutdown()
    except BaseException:
        workers = set(multiprocessing.active_children()) - other_processes
        pool.terminate_workers()
        for worker in workers:
            while worker.is_alive():  # `join` returns early if the pool's own thread is reaping the process
                worker.join()
        raise


def _capture_error[Result](job: Callable[[], Result]) -> Result | FoveateError:
    try:
        return job()
    except FoveateError as error:
        return error


def _ignore_interrupts() -> None:
    """Ctrl+C reaches every process in the terminal, but only the parent acts on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_in_worker[Result](job: Callable[[], Result]) -> Result | FoveateError:
    """SIGTERM unwinds the job, which removes its temporary files, and then exits before a queued job starts."""

    def interrupt_once(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        signal.signal(signal.SIGTERM, interrupt_once)
        with threadpool_limits(1):
            result = _capture_error(job)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        return result
    except KeyboardInterrupt:
        os._exit(1)
