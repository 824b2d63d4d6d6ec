"""Tests that all growth strategies give the same trees."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core import (
    BaggingClassifier,
    BaggingRegressor,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
)
from ensemble_core.trees.grower import by_node, complete_tree, grow, segments
from tests.core.trees.problems import CRITERIA, FAST_SETTINGS, SEEDS, extract_rules, make_problem


@pytest.mark.parametrize("n_classes", [0, 2, 4, 9])
@pytest.mark.parametrize(("tie_level", "min_samples_leaf"), [(0, 1), (2, 1), (0, 3), (2, 3)])
def test_batched_trees_match_individually_fitted_trees(n_classes, tie_level, min_samples_leaf):
    X, y, _ = make_problem(5, n_classes, tie_level, "none", n=120)
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(min_samples_leaf=min_samples_leaf)
    bagging = (BaggingClassifier if n_classes else BaggingRegressor)(tree, 60, random_state=0).fit(X, y)
    for t in (0, 31, 59):
        assert extract_rules(bagging.estimators_[t].root()) == extract_rules(
            tree.fit(X, y, bagging.sample_counts_[t]).root()
        )


@pytest.mark.parametrize("forest", [RandomForestClassifier, ExtraTreesClassifier, ExtraTreesRegressor])
@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (grow, "BATCH_CELLS", 1),
        (segments, "SEGMENT_COUNT_THRESHOLD", 0),
        (segments, "SEGMENT_COUNT_THRESHOLD", 10**9),
    ],
)
def test_predictions_do_not_depend_on_batch_size_or_segment_implementation(
    monkeypatch, forest, module, name, value
):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 5)).round(1), rng.integers(0, 3, 150)
    expected = forest(30, random_state=1).fit(X, y).member_predictions(X + 0.05)
    monkeypatch.setattr(module, name, value)
    np.testing.assert_array_equal(forest(30, random_state=1).fit(X, y).member_predictions(X + 0.05), expected)


@FAST_SETTINGS
@given(
    SEEDS,
    st.sampled_from(CRITERIA),
    st.integers(0, 2),
    st.sampled_from(["none", "discrete", "extreme"]),
    st.sampled_from([4, None]),
    st.sampled_from([1, 3]),
)
def test_growth_by_node_matches_growth_by_level(
    seed, criterion_case, tie_level, weight_type, depth, min_samples_leaf
):
    criterion, n_classes = criterion_case
    X, y, w = make_problem(seed, n_classes, tie_level, weight_type, n=80)
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(
        criterion, depth, min_samples_leaf
    )
    expected = extract_rules(tree.fit(X, y, w).root())
    for max_level_nodes in (0, 2, 100):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(by_node, "MAX_LEVEL_NODES", max_level_nodes)
            patch.setattr(complete_tree, "MAX_CELLS", 0)
            assert extract_rules(tree.fit(X, y, w).root()) == expected


@settings(FAST_SETTINGS, max_examples=200)
@given(
    SEEDS,
    st.sampled_from([1, 2, 7, 60, 400]),
    st.integers(0, 2),
    st.sampled_from(["continuous", "integer", "signs", "outlier", "offset", "constant"]),
    st.sampled_from([3, 5, 8, 10]),
    st.sampled_from([1, 1, 3]),
    st.sampled_from([1.0, 0.6]),
)
def test_complete_tree_matches_growth_by_node_in_boosting(
    seed, n, tie_level, target_type, depth, min_samples_leaf, subsample
):
    X, y, _ = make_problem(seed, 0, tie_level, "none", n)
    y = {
        "continuous": y,
        "integer": y.round(),
        "signs": np.sign(y),
        "outlier": np.append(y[1:], 1e25),
        "offset": 1e16 + 2.0 * (y == y.max()),
        "constant": np.full(n, 0.1),
    }[target_type]
    model = GradientBoostingRegressor(
        "squared_error", 3, 0.5, depth, min_samples_leaf, subsample, random_state=0
    )

    def fit_trees():
        return [
            (extract_rules(tree.root()), tree.predict(X).tolist()) for tree in model.fit(X, y).estimators_
        ]

    expected = fit_trees()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(complete_tree, "MAX_CELLS", 0)
        assert fit_trees() == expected


def test_complete_tree_does_not_overflow_at_max_cells():
    X, y = np.arange(float(complete_tree.MAX_CELLS))[:, None], np.full(complete_tree.MAX_CELLS, 1e16)
    y[0] += 2  # The mean rounds to the other rows' value, so only this row's centred target is nonzero.
    assert extract_rules(DecisionTreeRegressor().fit(X, y).root()) == (0, 0.5, None, None)
