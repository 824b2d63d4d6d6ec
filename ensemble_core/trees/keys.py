"""Counter-based random numbers: each number is a function of a key, and there is no generator state.

Each run, member and node has its own 64-bit key. Its random numbers therefore depend neither on how many
others there are nor on the order in which they are grown. The generator is SplitMix64.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ensemble_core.arrays import Bools, Floats, Ints

type RngKeys = NDArray[np.uint64]
NO_KEYS: RngKeys = np.empty(0, dtype=np.uint64)


def spawn_keys(keys: RngKeys, count: int) -> RngKeys:
    """Derive `count` independent keys from each key, on a new last axis.

    The first keys do not depend on `count`.
    """
    return _mix_bits(keys[..., None] + _compute_increments(count))


def spawn_keys_transposed(keys: RngKeys, count: int) -> RngKeys:
    """Like `spawn_keys` for 1-D `keys`, but with shape (count, keys), which is faster for a small `count`."""
    return _mix_bits(_compute_increments(count)[:, None] + keys)


def draw_uniform(keys: RngKeys) -> Floats:
    """Return a uniform float in [0, 1) for each key."""
    return (keys >> 11).view(np.int64).astype(float) * 2.0**-53


def draw_integers(keys: RngKeys, n: RngKeys | int) -> Ints:
    """Return a uniform integer in [0, n) for each key."""
    return ((keys >> 32) * n >> 32).view(np.int64).astype(np.intp, copy=False)


def draw_subset(keys: RngKeys, n: int, size: int) -> Ints:
    """For each key, draw `size` integers from [0, n) without replacement, and sort them."""
    if size == n:
        return np.broadcast_to(np.arange(n), (*keys.shape, n))
    return np.sort(spawn_keys(keys, n).argpartition(size - 1)[..., :size])


def draw_counts(keys: RngKeys, n: int, size: int, replace: bool) -> Ints:
    """For each key, draw a sample of `size` from n rows, and return how often each row was drawn."""
    if size == n and not replace:
        return np.ones((*keys.shape, n), dtype=np.intp)
    draw = draw_with_replacement if replace else draw_without_replacement
    counts = np.empty((keys.size, n), dtype=np.intp)
    # Small chunks of keys keep the working arrays in the CPU cache.
    chunk_size = max(1, 30_000 // max(n, size))
    for start in range(0, keys.size, chunk_size):
        counts[start : start + chunk_size] = draw(keys.ravel()[start : start + chunk_size], n, size)
    return counts.reshape(*keys.shape, n)


def draw_with_replacement(keys: RngKeys, n: int, size: int) -> Ints:
    """Draw a bootstrap sample for each key, and return how often each of the n rows was drawn."""
    rows = draw_integers(spawn_keys(keys, size), n)  # `size` random row indices, which may repeat
    return _count_rows(rows, n)


def draw_without_replacement(keys: RngKeys, n: int, size: int) -> Bools:
    """For each key, give each of the n rows a random number, and select the `size` lowest."""
    numbers = spawn_keys(keys, n)
    return numbers <= np.partition(numbers, size - 1)[:, size - 1 : size]


def draw_counts_by_weight(keys: RngKeys, w: Floats) -> Ints:
    """Return the counts (runs, n) of n draws with replacement, in proportion to `w` (runs, n)."""
    n = w.shape[1]
    cumulative_weights = w.cumsum(axis=1)
    draws = np.sort(draw_uniform(spawn_keys(keys, n))) * cumulative_weights[:, -1:]
    rows = [
        run_weights[:-1].searchsorted(run_draws, "right")
        for run_weights, run_draws in zip(cumulative_weights, draws, strict=True)
    ]
    return _count_rows(np.array(rows), n)


def _count_rows(rows: Ints, n: int) -> Ints:
    rows += n * np.arange(len(rows))[:, None]
    return np.bincount(rows.ravel(), minlength=len(rows) * n).reshape(-1, n)


@lru_cache(maxsize=32)
def _compute_increments(count: int) -> RngKeys:
    return np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15


def _mix_bits(z: RngKeys) -> RngKeys:
    z ^= z >> 30
    z *= 0xBF58476D1CE4E5B9
    z ^= z >> 27
    z *= 0x94D049BB133111EB
    z ^= z >> 31
    return z
