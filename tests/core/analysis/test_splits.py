"""Compare split scores, subtrees and manual stumps with the reference CART loop and the estimators."""

import numpy as np
import pytest
import sklearn.tree
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import ensemble_core as core
from ensemble_core.analysis import splits, subtrees
from ensemble_core.analysis.manual_stumps import boost_manual_stumps
from ensemble_core.data import make_dataset, textbook_dataset
from ensemble_core.trees import cart, tree_nodes
from ensemble_core.trees.nodes import IMPURITIES


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(list(IMPURITIES)), st.integers(1, 4))
def test_impurity_scores_match_reference_loop(seed, criterion, min_samples_leaf):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 9, 20) / 3, rng.integers(0, 3, 20)
    Y = y[:, None] + 0.0 if criterion == "squared_error" else np.eye(3)[y]
    expected = cart.candidate_splits(x[:, None], Y, np.ones(20), IMPURITIES[criterion], min_samples_leaf)
    assert_allclose(
        np.transpose(splits.score_splits_by_impurity(x, y, criterion, min_samples_leaf)),
        np.array(expected)[:, 1:],
    )


def test_watermelon_gains_match_published_values():
    data = textbook_dataset("watermelons")
    entropy = cart.entropy(np.eye(2)[data.y], np.ones(17))
    best = [
        splits.find_lowest_split([splits.score_splits_by_impurity(x, data.y, "entropy")]) for x in data.X.T
    ]
    actual = [(threshold, entropy - score) for (_, threshold), score in best]
    assert_allclose([entropy, *np.ravel(actual)], [0.998, 0.381, 0.262, 0.126, 0.349], atol=6e-4)


@pytest.mark.parametrize("name", ["sine", "moons"])
@pytest.mark.parametrize(
    "parameters", [{}, {"min_child_weight": 6, "subsample": 0.6}, {"max_bins": 5}], ids=str
)
def test_maximum_gain_equals_root_gain_in_every_round(name, parameters):
    data = make_dataset(name, 80)
    cls = core.GradientBoostingClassifier if data.n_classes else core.GradientBoostingRegressor
    model = cls(n_estimators=4, newton=True, reg_lambda=2, random_state=0, **parameters).fit(data.X, data.y)
    for t in range(4):
        g, h, (root, *_) = model.newton_round(t)
        scores_by_feature = [
            splits.score_splits_by_gain(x, g[root.rows], h[root.rows], 2, model.min_child_weight, edges)
            for x, edges in zip(data.X[root.rows].T, getattr(model, "bin_edges_", [None] * 2), strict=False)
        ]
        assert max(
            feature_scores.scores.max(initial=0) for feature_scores in scores_by_feature
        ) == pytest.approx(root.gain)


@pytest.mark.parametrize("name", ["sine", "blobs"])
def test_pruning_path_matches_sklearn(name):
    data = make_dataset(name, 70, noise=0.6)
    class_name = "DecisionTreeClassifier" if data.n_classes else "DecisionTreeRegressor"
    X, model = (
        data.X[:, :1],
        getattr(core, class_name)(),
    )  # With one feature, ties between features cannot arise.
    nodes = tree_nodes(model.fit(X, data.y).root(), X, data.y, model.criterion)
    alphas, stages = subtrees.compute_pruning_path(nodes)
    errors = subtrees.compute_subtree_errors(
        nodes, stages, data.X_test[:, :1], data.y_test, bool(data.n_classes)
    )
    assert len(alphas) > 5 and not stages[-1].any()
    for alpha, stage, error in zip(alphas, stages, errors, strict=True):
        reference_model = getattr(sklearn.tree, class_name)(ccp_alpha=alpha * (1 + 1e-7)).fit(X, data.y)
        residuals = reference_model.predict(data.X_test[:, :1]) - data.y_test
        assert reference_model.get_n_leaves() == stage.sum() + 1
        assert error == pytest.approx(np.mean(residuals != 0 if data.n_classes else residuals**2))


@pytest.mark.parametrize("max_leaf_nodes", [2, 5, 11])
def test_leaf_wise_order_matches_max_leaf_nodes(max_leaf_nodes):
    data = make_dataset("hills", 120)
    model = core.GradientBoostingRegressor(
        n_estimators=1, newton=True, max_depth=None, max_leaf_nodes=max_leaf_nodes
    )
    nodes = model.fit(data.X, data.y).newton_round(0).nodes
    stages = subtrees.build_growth_stages(nodes, subtrees.order_leaf_wise(nodes))
    assert_array_equal(stages[max_leaf_nodes - 1], [node.keeps_split for node in nodes])


@pytest.mark.parametrize("name", ["moons", "blobs"])
def test_manual_stumps_reproduce_adaboost(name):
    data = make_dataset(name, 60)
    model = core.AdaBoostClassifier(n_estimators=6).fit(data.X, data.y)
    stump_splits = [(member.root().feature, member.root().threshold) for member in model.estimators_]
    rounds = boost_manual_stumps(data.X, data.y, data.n_classes, stump_splits)
    assert_allclose(np.ravel([boosting_round.alpha for boosting_round in rounds]), model.alphas_)
    for w, error in zip(model.sample_weights_, model.estimator_errors_, strict=False):
        assert splits.find_lowest_split([splits.score_splits_by_error(x, data.y, w) for x in data.X.T])[
            1
        ] == pytest.approx(error)


def test_split_outside_data_is_clamped():
    X = np.array([[1.0, 7], [2, 7], [4, 7]])
    actual = [splits.clamp_split(split, X) for split in [(0, -9), (0, 2.2), (0, 4), (1, 7)]]
    assert actual == [(0, 1.5), (0, 2.2), (0, 3), (0, 3)]
    with pytest.raises(ValueError, match="one place"):
        splits.clamp_split((0, 7), X[:, 1:])
