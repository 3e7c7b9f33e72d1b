"""A rendered data set: a directory of atomically written shards, so that rendering can stop and resume."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from ..examples import save_examples
from .head_model import load_head_model
from .samples import SampleRenderer

PEOPLE_PER_SHARD = 10


def render_shards(
    head_model: Path, directory: Path, shard_count: int, seed: int, crop_px: int, worker_count: int
) -> Iterator[Path]:
    """Render those of the first `shard_count` shards that are missing, and yield each path once it exists."""
    render_shard = partial(_render_shard, head_model, directory, seed, crop_px)
    pool = ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(render_shard, range(shard_count))
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _get_renderer(head_model: Path, crop_px: int) -> SampleRenderer:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    return SampleRenderer(load_head_model(head_model), crop_px)


def _render_shard(head_model: Path, directory: Path, seed: int, crop_px: int, shard_index: int) -> Path:
    path = directory / f"shard-{shard_index:05}.npz"
    if not path.exists():
        renderer = _get_renderer(head_model, crop_px)
        person_ids = range(shard_index * PEOPLE_PER_SHARD, (shard_index + 1) * PEOPLE_PER_SHARD)
        save_examples(
            path, [example for person_id in person_ids for example in renderer.render_person(seed, person_id)]
        )
    return path
