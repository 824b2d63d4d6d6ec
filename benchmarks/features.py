"""Times the Many features page against scikit-learn, on one thread: `python -m benchmarks.features`.

The app's time covers the packed scene, with every metric after every tree. scikit-learn gets the same data
and models and computes the same metrics, after each tree only where it supports that.
The exit status is 1 if a view's speedup is below MIN_SPEEDUP, or a view at the limits exceeds MAX_SECONDS.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import count
from statistics import median
from typing import Any
from urllib.parse import parse_qsl

import numpy as np
import sklearn.ensemble
from sklearn.base import BaseEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from threadpoolctl import threadpool_limits

from ensemble_core.data import MAX_POINTS, Columns
from ensemble_core.data.wide import MAX_FEATURES
from ensemble_ui.export.sklearn_equivalent import iter_changed_parameters
from ensemble_ui.player import Scene
from ensemble_ui.player.pack import pack_scene
from ensemble_ui.plots.scoring import EvaluationSample
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, Upload
from ensemble_ui.settings.setting_types import Number
from ensemble_ui.topics import TOPICS
from ensemble_ui.topics.features import dependence, importance
from ensemble_ui.topics.features.model_types import Bagging, GradientBoosting, RandomForest
from ensemble_ui.topics.features.source import prepare_data

TOPIC = TOPICS["features"]
MIN_SPEEDUP, MAX_SECONDS, REPEAT_COUNT = 2, 3, 3
CASES = {"default": "", "breast cancer, 200 trees": "dataset=breast-cancer&rounds=200"}
# Digits has few values per feature, which suits scikit-learn's trees, so MIN_SPEEDUP does not apply to it.
DIGITS_TAB = "splits"
# The slowest settings of each tab. The number of trees is then raised to the page's maximum.
SLOWEST_QUERIES = [
    "view=splits&split_features=99",
    "view=importance&split_features=100&random_id=1&duplicate=1",
    "view=importance&split_features=1",
    "view=dependence&depth=6",
    "view=dependence&model=forest&split_features=100",
    "view=stopping&patience=none&rates=0.03,0.1,0.3,1&depths=1,2,3,4,6",
]
_SEEDS = count(1)  # Each build has a new seed, to avoid cache hits.


def build_reference_model(model: BaseEstimator, **params: Any) -> BaseEstimator:
    return getattr(sklearn.ensemble, type(model).__name__)(**dict(iter_changed_parameters(model)) | params)


def run_reference_splits(data: Data, models: list[RandomForest | Bagging], **_: Any) -> None:
    for model in models:
        forest = build_reference_model(model, oob_score=True).fit(data.X, data.y)
        tree_predictions = [
            (tree.predict_proba if data.n_classes else tree.predict)(data.X_test) for tree in forest
        ]
        np.cumsum(tree_predictions, axis=0)


def run_reference_importance(data: Data, forest: RandomForest, **_: Any) -> None:
    model = build_reference_model(forest).fit(data.X, data.y)
    sample = EvaluationSample.from_data(data, importance.MAX_PERMUTED_ROWS)
    np.cumsum([tree.feature_importances_ for tree in model], axis=0)
    model.predict(data.X_test)
    permutation_importance(
        model, sample.X, sample.y, n_repeats=importance.compute_repeat_count(len(sample.y))
    )


def run_reference_dependence(data: Data, model: GradientBoosting, first: int, **_: Any) -> None:
    reference_model = build_reference_model(model).fit(data.X, data.y)
    list(reference_model.staged_predict(data.X_test))
    options = {"grid_resolution": dependence.GRID_RESOLUTION, "method": "brute"}
    partial_dependence(
        reference_model, data.X[: dependence.AVERAGED_ROW_COUNT], [first], kind="both", **options
    )
    list(reference_model.staged_predict(data.X[:1].repeat(dependence.GRID_RESOLUTION**2, axis=0)))


def run_reference_stopping(
    data: Data, model: GradientBoosting, rates: list[float], depths: list[int], **_: Any
) -> None:
    runs = [
        build_reference_model(model, learning_rate=rate, max_depth=depth)
        for rate in rates
        for depth in depths
    ]
    for run in runs:
        run.fit(data.X, data.y)
    runs[0].predict(data.X_test)


# Each function receives its tab's `scene.keywords`, so its parameter names must match those of `build_scene`.
REFERENCE_FUNCTIONS: dict[str, Callable[..., None]] = {
    "splits": run_reference_splits,
    "importance": run_reference_importance,
    "dependence": run_reference_dependence,
    "stopping": run_reference_stopping,
}


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.process_time()
    function()
    return time.process_time() - start_time


def measure_tab(tab: str, query: str) -> tuple[float, float]:
    """Return the median CPU seconds of the scene and of the scikit-learn equivalent."""
    durations = []
    for _ in range(REPEAT_COUNT):
        scene = TOPIC.build_view_from_params(
            dict(parse_qsl(query), view=tab, seed=str(next(_SEEDS)))
        ).build_scene
        run_reference = partial(
            REFERENCE_FUNCTIONS[tab], prepare_data(scene.keywords["source"]).data, **scene.keywords
        )
        durations.append(
            (measure_seconds(partial(_build_packed_scene, scene)), measure_seconds(run_reference))
        )
    scene_durations, reference_durations = zip(*durations, strict=True)
    return median(scene_durations), median(reference_durations)


def _build_packed_scene(build_scene: Callable[[], Scene]) -> None:
    pack_scene(build_scene())


def create_largest_uploads() -> dict[str, Upload]:
    """Return tables of the maximum size. Their targets are mostly noise, which gives the deepest trees."""
    rng = np.random.default_rng(0)
    X, names = rng.normal(size=(MAX_POINTS, MAX_FEATURES)), tuple(f"x{j}" for j in range(MAX_FEATURES))
    y, uploads = X[:, 0] + 2 * rng.normal(size=MAX_POINTS), {}
    for title, class_count in (("regression", 0), ("2 classes", 2), ("10 classes", 10)):
        target = y.argsort().argsort() * class_count // MAX_POINTS if class_count else y
        uploads[title] = Upload(
            title, title, Columns(X, target, names, "y", tuple("ABCDEFGHIJ"[:class_count]))
        )
    uploads["skewed regression"] = Upload("skewed", "skewed", Columns(X, np.exp(y), names, "y", ()))
    return uploads


def measure_at_limit(query: str, upload: Upload) -> tuple[int, int, float]:
    """Return the maximum tree count, the training row count and the CPU seconds of that scene."""
    form = Form(dict(parse_qsl(query), dataset="upload", test_share="0.05"), upload)
    TOPIC.build_view(form)
    rounds_setting = form.setting_values["rounds"].setting
    assert isinstance(rounds_setting, Number)
    max_tree_count = int(rounds_setting.high)
    scene = TOPIC.build_view_from_params(
        {**form.query_params, "rounds": str(max_tree_count)}, upload
    ).build_scene
    return (
        max_tree_count,
        scene.keywords["source"].n_rows,
        measure_seconds(partial(_build_packed_scene, scene)),
    )


def main() -> int:
    threadpool_limits(1)
    warnings.simplefilter("ignore", UserWarning)  # scikit-learn warns of rows that were never out of bag.
    passed = True
    print("| Tab | Data | Ours (ms) | scikit-learn (ms) | Times as fast |\n" + "|---" * 5 + "|")
    for case, query in CASES.items():
        for tab in TOPIC.tabs:
            scene_seconds, reference_seconds = measure_tab(tab, query)
            passed &= (tab, query) == (DIGITS_TAB, "") or reference_seconds >= MIN_SPEEDUP * scene_seconds
            cells = f"{1e3 * scene_seconds:,.0f} | {1e3 * reference_seconds:,.0f}"
            print(f"| {tab} | {case} | {cells} | {reference_seconds / scene_seconds:.1f} |", flush=True)
    print("\n| Link | Target | Trees | Training rows | Seconds |\n" + "|---" * 5 + "|")
    for title, upload in create_largest_uploads().items():
        for query in SLOWEST_QUERIES:
            tree_count, row_count, seconds = measure_at_limit(query, upload)
            passed &= seconds <= MAX_SECONDS
            print(f"| {query} | {title} | {tree_count} | {row_count:,} | {seconds:.1f} |", flush=True)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
