"""Times the core against scikit-learn, on one thread: `python -m benchmarks.core [TABLE ...]`.

Each case fits an ensemble and takes every stage's prediction of 500 points. scikit-learn's bagging and
forests have no stages, so they predict once. The exit status is 1 if a case is below its `min_speedup`.
"""

import argparse
import sys
from collections import deque
from collections.abc import Iterator
from functools import partial
from types import ModuleType
from typing import NamedTuple

import numpy as np
import sklearn.ensemble
import sklearn.tree
from sklearn import datasets
from sklearn.base import BaseEstimator

import ensemble_core
from benchmarks.timing import measure_min_seconds, measure_peak_megabytes
from ensemble_core.protocols import PredictsStages, implements

METHODS = "Bagging", "RandomForest", "ExtraTrees", "AdaBoost", "GradientBoosting"


class Case(NamedTuple):
    method: str
    dataset_id: str
    point_count: int
    n_estimators: int
    depth: int | None = None  # of the tree to pass as `estimator`, if not the method's own
    min_speedup: float = 0  # relative to scikit-learn


def load_dataset(dataset_id: str, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `n` rows. Integer targets are classes. A bundled dataset with fewer rows is repeated."""
    if dataset_id == "moons":
        return datasets.make_moons(n, noise=0.3, random_state=0)
    if dataset_id == "ten blobs":
        return datasets.make_blobs(n, centers=10, cluster_std=1.5, random_state=0)
    if dataset_id == "waves":
        rng = np.random.default_rng(0)
        X = rng.uniform(-3, 3, (n, 2))
        return X, np.sin(X).sum(axis=1) + rng.normal(0, 0.3, n)
    X, y = getattr(datasets, f"load_{dataset_id}")(return_X_y=True)
    return X[np.arange(n) % len(y)], y[np.arange(n) % len(y)]


def iter_headline_cases() -> Iterator[Case]:
    for point_count, min_speedups in ((300, (10, 8, 4, 2.5)), (5000, (2.5, 6, 4, 4))):
        yield Case("RandomForest", "moons", point_count, 200, min_speedup=min_speedups[0])
        yield Case("AdaBoost", "moons", point_count, 200, min_speedup=min_speedups[1])
        yield Case("AdaBoost", "moons", point_count, 200, depth=3, min_speedup=min_speedups[2])
        yield Case("GradientBoosting", "moons", point_count, 200, min_speedup=min_speedups[3])


def iter_method_cases() -> Iterator[Case]:
    for point_count in (300, 3000):
        for dataset_id in ("moons", "ten blobs", "waves"):
            yield from (Case(method, dataset_id, point_count, 50) for method in METHODS)


def iter_feature_cases() -> Iterator[Case]:
    for dataset_id, point_count in (("breast_cancer", 569), ("diabetes", 442), ("digits", 1797)):
        yield from (Case(method, dataset_id, point_count, 50) for method in METHODS)


def iter_limit_cases() -> Iterator[Case]:
    """The largest scenes, which are timed without scikit-learn."""
    for dataset_id in ("ten blobs", "waves"):
        yield from (Case(method, dataset_id, 5000, 500) for method in METHODS)


TABLES = {
    "headline": iter_headline_cases,
    "methods": iter_method_cases,
    "features": iter_feature_cases,
    "limits": iter_limit_cases,
}


def build_model(
    case: Case, y: np.ndarray, ensemble_module: ModuleType, tree_module: ModuleType
) -> BaseEstimator:
    task_suffix = "Regressor" if y.dtype.kind == "f" else "Classifier"
    model = getattr(ensemble_module, case.method + task_suffix)(
        n_estimators=case.n_estimators, random_state=0
    )
    if case.depth:
        model.set_params(estimator=getattr(tree_module, f"DecisionTree{task_suffix}")(max_depth=case.depth))
    return model


def fit_and_predict(model: BaseEstimator, X: np.ndarray, y: np.ndarray, point_count: int) -> None:
    model.fit(X[:point_count], y[:point_count])
    if implements(model, PredictsStages):
        deque(model.staged_predict(X[point_count:]), maxlen=0)
    else:
        model.predict(X[point_count:])


def run_case(case: Case, with_reference: bool) -> bool:
    """Print the case's row, and return whether it reaches `case.min_speedup`."""
    X, y = load_dataset(case.dataset_id, case.point_count + 500)
    model = build_model(case, y, ensemble_core, ensemble_core)
    run_model = partial(fit_and_predict, model, X, y, case.point_count)
    seconds, megabytes, speedup = measure_min_seconds(run_model), measure_peak_megabytes(run_model), np.nan
    if with_reference:
        reference_model = build_model(case, y, sklearn.ensemble, sklearn.tree)
        reference_seconds = measure_min_seconds(
            partial(fit_and_predict, reference_model, X, y, case.point_count)
        )
        # AdaBoost may stop early, and not at the same round in both libraries, so compare the time per round.
        speedup = (reference_seconds / len(reference_model.estimators_)) / (seconds / len(model.estimators_))
    is_slow = speedup < case.min_speedup
    name = f"{case.method}, depth {case.depth}" if case.depth else case.method
    cells = f"{case.point_count:>7}{case.n_estimators:>7}"
    cells += f"{seconds * 1000:>8.0f}{megabytes:>8.0f}{speedup:>11.1f}"
    print(f"{name:<20}{case.dataset_id:<15}{cells}", "SLOW" if is_slow else "", flush=True)
    return not is_slow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES), help=f"any of {', '.join(TABLES)}")
    table_names = parser.parse_args().tables
    if unknown_names := set(table_names) - set(TABLES):
        parser.error(f"unknown tables: {', '.join(sorted(unknown_names))}")
    passed = []
    for table_name in table_names:
        print(f"\n{table_name.upper():<35}{'points':>7}{'size':>7}{'ms':>8}{'MB':>8}{'x sklearn':>11}")
        passed += [run_case(case, with_reference=table_name != "limits") for case in TABLES[table_name]()]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
