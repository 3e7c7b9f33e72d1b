"""Splits event streams for tests of chunk independence."""

import numpy as np


def split_at_random(events, seed, cut_count=40):
    cuts = np.sort(np.random.default_rng(seed).integers(len(events), size=cut_count))
    return [events[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
