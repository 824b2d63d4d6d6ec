"""Tests that a model's leaf rectangles and its nodes reproduce its predictions."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge

import ensemble_core as core

rng = np.random.default_rng(0)
X, POINTS = rng.normal(size=(80, 3)).round(1), rng.normal(size=(200, 3)).round(2)  # some lie on thresholds
TARGETS = X[:, 0] * X[:, 2] + X[:, 1]
CLASSIFIERS = [
    core.DecisionStump(),
    core.DecisionTreeClassifier(max_depth=4),
    core.BaggingClassifier(max_features=2, random_state=0),
    core.RandomForestClassifier(7, max_depth=3, voting="hard", random_state=0),
    core.ExtraTreesClassifier(7, random_state=0),
    core.AdaBoostClassifier(n_estimators=9),
    core.GradientBoostingClassifier(n_estimators=6),
]
REGRESSORS = [
    core.DecisionTreeRegressor(),
    core.BaggingRegressor(max_features=1, random_state=0),
    core.GradientBoostingRegressor("huber", 6, subsample=0.6, random_state=0),
]


def fit_clone(model, K):
    return clone(model).fit(X, TARGETS.argsort().argsort() * K // len(X) if K else TARGETS)


@pytest.mark.parametrize(
    ("model", "K"),
    [(model, K) for model in CLASSIFIERS for K in (2, 4)] + [(model, 0) for model in REGRESSORS],
)
def test_leaf_sum_reproduces_staged_and_member_predictions(model, K):
    model = fit_clone(model, K)
    leaves = model.leaf_sum()
    assert (np.diff(leaves.stage) >= 0).all()
    is_inside = ((leaves.low < POINTS[:, None]) & (POINTS[:, None] <= leaves.high)).all(axis=2)
    terms = np.array(
        [is_inside[:, leaves.stage == t] @ leaves.value[leaves.stage == t] for t in range(len(leaves.scale))]
    )
    scores = leaves.offset + leaves.scale[:, None, None] * terms.cumsum(axis=0)
    if leaves.logits:
        scores = expit(scores) if K == 2 else softmax(scores, axis=2)
    staged = np.array(list(model.staged_predict_proba(POINTS) if K else model.staged_predict(POINTS)))
    np.testing.assert_allclose(
        scores, staged[..., 1:] if K == 2 else staged.reshape(scores.shape), atol=1e-12
    )

    member_outputs, member_predictions = (
        terms * leaves.member_scale[:, None, None],
        model.member_predictions(POINTS),
    )
    if is_classifier(model) and not leaves.logits:
        np.testing.assert_array_equal(
            member_outputs[..., 0] > 0.5 if K == 2 else member_outputs.argmax(axis=2), member_predictions
        )
    else:
        np.testing.assert_allclose(
            member_outputs, member_predictions.reshape(member_outputs.shape), atol=1e-12
        )


@pytest.mark.parametrize("model", [core.AdaBoostRegressor(n_estimators=3), core.BaggingRegressor(Ridge(), 2)])
def test_leaf_sum_is_none_for_median_or_non_tree_members(model):
    assert fit_clone(model, 0).leaf_sum() is None


def test_node_traversal_on_original_features_matches_predict():
    for member in fit_clone(
        core.BaggingRegressor(n_estimators=4, max_features=2, random_state=0), 0
    ).estimators_:
        for point, predicted in zip(POINTS[:20], member.predict(POINTS[:20]), strict=True):
            node = member.root()
            while node.left:
                node = node.left if point[node.feature] <= node.threshold else node.right
            assert node.right is None
            assert node.value == [predicted]


@pytest.mark.parametrize("K", [1, 2, 3])
def test_internal_node_value_is_weighted_class_proportions(K):
    y, w = np.arange(len(X)) % K, np.linspace(1, 5, len(X))
    root = core.DecisionTreeClassifier().fit(X, y, w).root()
    np.testing.assert_allclose(root.value, np.bincount(y, w) / w.sum())
    if K > 1:
        left = X[:, root.feature] <= root.threshold
        np.testing.assert_allclose(root.left.value, np.bincount(y[left], w[left], K) / w[left].sum())
