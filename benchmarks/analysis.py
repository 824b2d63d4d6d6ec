"""Times the analysis against mlxtend, on one thread: `python -m benchmarks.analysis`.

`bias_variance` gives every stage, and mlxtend's `bias_variance_decomp` only the last, with scikit-learn's
estimator of the same name. The exit status is 1 if a checked case's speedup is below MIN_SPEEDUP.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
import sklearn.ensemble
from mlxtend.evaluate import bias_variance_decomp

import ensemble_core
from benchmarks.timing import measure_min_seconds
from ensemble_core.analysis import all_pairs, bias_variance
from ensemble_core.analysis.pairs import MEASURES
from ensemble_core.data import make_dataset

MIN_SPEEDUP = 12
# Method, member count, dataset id, training set count, points per set, and whether MIN_SPEEDUP applies.
CASES = [
    ("Bagging", 50, "sine", 100, 200, True),
    ("GradientBoosting", 100, "sine", 100, 200, True),
    ("Bagging", 50, "hills", 100, 200, True),
    ("GradientBoosting", 100, "hills", 100, 200, True),
    ("RandomForest", 20, "chirp", 20, 30, False),
    ("RandomForest", 20, "saddle", 10, 3000, False),
]


def measure_case(
    method: str, member_count: int, dataset_id: str, set_count: int, point_count: int
) -> tuple[float, float]:
    """Return the CPU seconds of `bias_variance` and of mlxtend, on 500 test points."""
    data = make_dataset(dataset_id, point_count)
    assert data.process is not None
    model, reference_model = (
        getattr(library, f"{method}Regressor")(n_estimators=member_count, random_state=0)
        for library in (ensemble_core, sklearn.ensemble)
    )
    training_sets = [data.process.sample(point_count, seed) for seed in range(set_count)]
    truth = data.process.truth(data.X_test)
    split = (data.X, data.y, data.X_test, data.y_test)
    return (
        measure_min_seconds(
            partial(bias_variance, model, training_sets, data.X_test, truth), budget_seconds=1
        ),
        measure_min_seconds(
            partial(bias_variance_decomp, reference_model, *split, "mse", set_count, random_seed=0)
        ),
    )


def compute_all_measures(labels: np.ndarray) -> list[Any]:
    pairs = all_pairs(labels)
    return [getattr(pairs, name) for name in MEASURES]


def main() -> int:
    passed = True
    print(f"{'method':<18}{'members':>8}{'data':>8}{'sets':>6}{'points':>8}{'ms':>8}{'x mlxtend':>11}")
    for method, member_count, dataset_id, set_count, point_count, checks_speedup in CASES:
        case_seconds, reference_seconds = measure_case(
            method, member_count, dataset_id, set_count, point_count
        )
        is_slow = checks_speedup and reference_seconds < MIN_SPEEDUP * case_seconds
        passed &= not is_slow
        row = f"{method:<18}{member_count:>8}{dataset_id:>8}{set_count:>6}{point_count:>8}"
        row += f"{case_seconds * 1000:>8.0f}{reference_seconds / case_seconds:>11.1f}"
        print(row, "SLOW" if is_slow else "", flush=True)
    labels = np.random.default_rng(0).integers(2, size=(200, 500))
    seconds = measure_min_seconds(partial(compute_all_measures, labels))
    print(f"\nFour measures for all pairs of 200 members on 500 points: {seconds * 1000:.1f} ms")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
