"""Caches results by estimator and dataset, so that changing one estimator does not refit the others."""

import pickle
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from threading import Condition
from typing import Any

from cachetools import LRUCache, cached


def _estimate_bytes(item: object) -> int:
    if is_dataclass(item):
        return sum(_estimate_bytes(getattr(item, field.name)) for field in fields(item))
    return 1000 + getattr(item, "nbytes", 32 * len(item) if isinstance(item, list) else 0)


def cache_by_fit(max_bytes: int, get_size: Callable[[Any], int] = _estimate_bytes) -> Callable[..., Any]:
    """Return an LRU cache decorator for `function(estimator, data, *args)`. Callers share each result.

    `get_size` returns the size of a result in bytes. The default handles arrays, alone or in dataclasses.
    """
    return cached(
        LRUCache(max_bytes, get_size),
        key=lambda estimator, data, *args: (pickle.dumps(estimator), data.key, *args),
        condition=Condition(),
    )
