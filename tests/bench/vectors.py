"""Seeded unit vectors, made a slice at a time. A maker's arguments are a generator and a count."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Maker = Callable[[np.random.Generator, int], Vectors]
SLICE = 10_000


def unit(vectors: NDArray[Any]) -> Vectors:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return np.asarray(vectors / lengths[..., None], np.float32)


def uniform(width: int) -> Maker:
    return lambda random, count: unit(random.standard_normal((count, width), np.float32))


def around_centres(width: int, centre_count: int, spread: float) -> Maker:
    """Two vectors of one centre score about 1 / (1 + spread^2)."""
    centres = uniform(width)(np.random.default_rng(0), centre_count)

    def make(random: np.random.Generator, count: int) -> Vectors:
        chosen = centres[random.integers(centre_count, size=count)]
        return unit(chosen + spread * uniform(width)(random, count))

    return make


def resembling(real: Vectors) -> Maker:
    """Any number of vectors with the mean and covariance of a few real ones."""
    mean = real.mean(axis=0)
    _, spreads, axes = np.linalg.svd(real - mean, full_matrices=False)
    mixing = (spreads[:, None] * axes / np.sqrt(len(real))).astype(np.float32)
    return lambda random, count: unit(
        mean + random.standard_normal((count, len(mixing)), np.float32) @ mixing
    )


def slices(make: Maker, count: int, seed: int = 1) -> Iterator[Vectors]:
    random = np.random.default_rng(seed)
    for start in range(0, count, SLICE):
        yield make(random, min(SLICE, count - start))


def save(path: Path, make: Maker, count: int) -> Path:
    with path.open("wb") as file:
        for part in slices(make, count):
            file.write(part.data)
    return path
