"""The time and memory measurements that the benchmarks share."""

import time
import tracemalloc
from collections.abc import Callable

from threadpoolctl import threadpool_limits


def measure_min_seconds(
    function: Callable[[], object], budget_seconds: float = 0.5, max_repeats: int = 15
) -> float:
    """Return the minimum CPU time of `function` on one thread, repeating it for about `budget_seconds`."""
    durations: list[float] = []
    with threadpool_limits(1):
        while len(durations) < max_repeats and sum(durations) < budget_seconds:
            start_time = time.process_time()
            function()
            durations.append(time.process_time() - start_time)
    return min(durations)


def measure_peak_megabytes(function: Callable[[], object]) -> float:
    """Return the peak memory that `function` allocates in Python objects and NumPy arrays."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
