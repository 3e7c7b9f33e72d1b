"""Array type aliases and vector helpers. Docstrings state shapes and units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Mask = NDArray[np.bool_]


def normalize_vectors(vectors: Array) -> Array:
    """Scale vectors along the last axis to unit length."""
    normalized: Array = vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return normalized
