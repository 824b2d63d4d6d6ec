import numpy as np
import pytest
from sklearn import ensemble
from sklearn.datasets import make_blobs, make_classification, make_friedman1
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeRegressor

import ensemble_core as core

X, Y = make_friedman1(90, 5, noise=1, random_state=0)
LABELS = Y.argsort().argsort() // 30


@pytest.mark.parametrize("member", [core.DecisionTreeRegressor(max_depth=3), Ridge()])
@pytest.mark.parametrize("bootstrap", [True, False])
def test_each_member_is_fitted_to_its_own_rows_and_columns(member, bootstrap):
    model = core.BaggingRegressor(member, 6, 0.5, 3, bootstrap, random_state=0).fit(X, Y)
    assert model.sample_counts_.sum(axis=1).tolist() == [45] * 6
    assert (model.sample_counts_.max() > 1) == bootstrap
    assert len(np.unique(model.estimators_features_, axis=0)) > 1
    expected = [
        member.fit(X[:, columns].repeat(counts, axis=0), Y.repeat(counts)).predict(X[:, columns])
        for counts, columns in zip(model.sample_counts_, model.estimators_features_, strict=True)
    ]
    np.testing.assert_allclose(model.member_predictions(X), expected)
    np.testing.assert_allclose([fitted_member.predict(X) for fitted_member in model.estimators_], expected)
    np.testing.assert_allclose(model.predict(X), np.mean(expected, axis=0))


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize("member", [core.DecisionTreeClassifier(max_depth=2), KNeighborsClassifier()])
def test_soft_voting_averages_probabilities_and_hard_voting_counts_labels(K, member):
    soft, hard = (
        core.BaggingClassifier(member, voting=v, random_state=0).fit(X, LABELS % K) for v in ("soft", "hard")
    )
    np.testing.assert_allclose(soft.predict_proba(X), soft.member_probabilities(X).mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(
        hard.predict_proba(X), np.eye(K)[soft.member_predictions(X)].mean(axis=0), atol=1e-12
    )
    assert not np.allclose(soft.predict_proba(X), hard.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (core.RandomForestRegressor(4), Y),
        (core.RandomForestClassifier(4, max_depth=3), LABELS),
        (core.BaggingClassifier(KNeighborsClassifier(), 4, voting="hard"), LABELS % 2),
    ],
)
def test_out_of_bag_error_counts_only_the_rows_left_out_so_far(model, y):
    model.set_params(oob_score=True, random_state=0).fit(X, y)
    is_out_of_bag, outputs = model.sample_counts_ == 0, model.member_predictions(X)[..., None]
    if y is not Y:
        outputs = np.eye(2)[outputs[..., 0]] if model.voting == "hard" else model.member_probabilities(X)
    for t, error in enumerate(model.staged_oob_error(), 1):
        has_votes = is_out_of_bag[:t].any(axis=0)
        mean = (outputs * is_out_of_bag[..., None])[:t, has_votes].sum(axis=0) / is_out_of_bag[
            :t, has_votes
        ].sum(axis=0)[:, None]
        losses = (mean[:, 0] - y[has_votes]) ** 2 if y is Y else mean.argmax(axis=1) != y[has_votes]
        assert error == pytest.approx(losses.mean())
    assert model.n_never_out_of_bag_ == (~has_votes).sum() > 0
    assert model.oob_score_ == pytest.approx(r2_score(y[has_votes], mean[:, 0]) if y is Y else 1 - error)


def test_oob_score_is_nan_without_out_of_bag_rows():
    model = core.ExtraTreesRegressor(3, oob_score=True).fit(X, Y)
    assert np.isnan([model.oob_score_, *model.staged_oob_error()]).all()
    assert model.n_never_out_of_bag_ == len(X)


@pytest.mark.parametrize(
    "member",
    [None, KNeighborsClassifier(1), LinearSVC(), make_pipeline(StandardScaler(), LogisticRegression())],
)
def test_samples_with_missing_classes_or_one_class_are_fitted(member):
    x, y = make_blobs([20, 6, 4], random_state=0)
    model = core.BaggingClassifier(member, 15, max_samples=3, random_state=0).fit(x, y)
    is_sampled = model.sample_counts_ @ np.eye(3)[y] > 0
    assert {1, 2} <= set(is_sampled.sum(axis=1))
    probabilities = model.member_probabilities(x)
    np.testing.assert_allclose(probabilities.sum(axis=2), 1)
    assert not probabilities.transpose(0, 2, 1)[~is_sampled].any()


def test_sklearn_members_get_distinct_seeds():
    model = core.BaggingRegressor(ExtraTreeRegressor(random_state=0), 5, bootstrap=False, random_state=0).fit(
        X, Y
    )
    assert len({member.estimator.random_state for member in model.estimators_}) == 5


def test_sample_weights_multiply_counts_or_raise_if_unsupported():
    w = np.linspace(1, 9, len(X))
    model = core.BaggingClassifier(DummyClassifier(), 1, random_state=0).fit(X, LABELS, w)
    class_weights = np.bincount(LABELS, w * model.sample_counts_[0])
    np.testing.assert_allclose(model.predict_proba(X)[0], class_weights / class_weights.sum())
    with pytest.raises(ValueError, match="sample_weight was passed, but KNeighborsClassifier"):
        core.BaggingClassifier(KNeighborsClassifier()).fit(X, LABELS, w)


@pytest.mark.parametrize("method", ["Bagging", "RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("suffix", ["Classifier", "Regressor"])
def test_defaults_and_score_match_sklearn(method, suffix):
    our_model, reference_model = (getattr(library, method + suffix)() for library in (core, ensemble))
    shared = our_model.get_params().keys() & reference_model.get_params().keys()
    assert {name: getattr(our_model, name) for name in shared} == {
        name: getattr(reference_model, name) for name in shared
    }
    x, y = make_friedman1(1300, 6, noise=1, random_state=0)
    if suffix == "Classifier":
        x, y = make_classification(1300, 6, n_informative=4, n_classes=3, random_state=0)
    scores = [
        model.set_params(n_estimators=60, random_state=0).fit(x[:300], y[:300]).score(x[300:], y[300:])
        for model in (our_model, reference_model)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)
