import numpy as np
import pytest
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import ensemble_core as core
from ensemble_core.methods import refit
from ensemble_core.methods.refit import member_refits, set_seeds, staged_refits

POINTS = np.random.default_rng(1).normal(size=(25, 2))


def make_training_sets(K):
    """Return sets of two sizes. One has tied feature values, and one lacks the first class."""
    rng, sets = np.random.default_rng(0), []
    for i, n in enumerate([40, 40, 25, 40, 40, 25, 40]):
        X = rng.normal(size=(n, 2)).round(1 if i == 1 else 12)
        y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * rng.normal(size=n)
        labels = np.maximum(y.argsort().argsort() * K // n, i == 3 and K > 2)
        sets.append((X, np.array(list("abcd"))[labels] if K else y))
    return sets


def fit_sequentially(model, sets, predict, n_stages):
    classes, predictions = np.unique(np.concatenate([y for _, y in sets])), []
    for (X, y), seed in zip(sets, set_seeds(getattr(model, "random_state", 0), len(sets)), strict=True):
        single_model = clone(model).set_params(
            **{name: seed for name in model.get_params(deep=False) if name == "random_state"}
        )
        stages = np.array(list(predict(single_model.fit(X, y))))
        stages = stages[np.minimum(np.arange(n_stages), len(stages) - 1)]
        predictions.append(
            stages @ (single_model.classes_[:, None] == classes) if is_classifier(model) else stages
        )
    return np.array(predictions)


REGRESSORS = [
    core.DecisionTreeRegressor(max_features=1, random_state=0),
    core.BaggingRegressor(max_features=1, random_state=0),
    core.BaggingRegressor(Ridge(), 3, random_state=0),
    core.RandomForestRegressor(6, min_samples_leaf=2, random_state=0),
    core.ExtraTreesRegressor(6, random_state=0),
    core.AdaBoostRegressor(n_estimators=40, random_state=0),
    core.AdaBoostRegressor(n_estimators=10, resample=True, loss="square", random_state=0),
    *(
        core.GradientBoostingRegressor(loss, 20, subsample=fraction, random_state=0)
        for loss in ("squared_error", "absolute_error", "huber", "quantile")
        for fraction in (1, 0.6)
    ),
    ensemble.GradientBoostingRegressor(n_estimators=3, subsample=0.5, random_state=0),
]
CLASSIFIERS = [
    core.DecisionStump(),
    core.RandomForestClassifier(6, criterion="entropy", voting="hard", max_depth=3, random_state=0),
    core.ExtraTreesClassifier(6, random_state=0),
    core.AdaBoostClassifier(n_estimators=40, random_state=0),
    core.AdaBoostClassifier(core.DecisionTreeClassifier(max_depth=3), 60, random_state=0),
    core.AdaBoostClassifier(KNeighborsClassifier(), 3, random_state=0),
    core.GradientBoostingClassifier(n_estimators=20, random_state=0),
    core.GradientBoostingClassifier(n_estimators=20, newton=True, subsample=0.7, random_state=0),
]


@pytest.mark.parametrize(
    ("model", "K"),
    [(model, 0) for model in REGRESSORS] + [(model, K) for model in CLASSIFIERS for K in (2, 4)],
)
def test_batch_equals_sequential_fits(model, K):
    sets, method = make_training_sets(K), "staged_predict_proba" if K else "staged_predict"
    expected = fit_sequentially(
        model,
        sets,
        lambda single_model: getattr(single_model, method)(POINTS),
        getattr(model, "n_estimators", 1),
    )
    np.testing.assert_allclose(staged_refits(model, sets, POINTS), expected, rtol=0, atol=1e-12)


def test_run_that_stopped_early_repeats_its_last_stage():
    actual = staged_refits(
        core.AdaBoostRegressor(core.DecisionTreeRegressor(), 4), make_training_sets(0), POINTS
    )
    assert actual.shape == (7, 4, 25)
    assert (actual == actual[:, :1]).all()


@pytest.mark.parametrize("K", [0, 2, 4])
def test_member_mean_equals_last_stage(K):
    model = (
        core.RandomForestClassifier(5, max_depth=2, voting="hard")
        if K
        else core.BaggingRegressor(n_estimators=5)
    )
    sets = make_training_sets(K)
    members = member_refits(model.set_params(random_state=0), sets, POINTS)
    np.testing.assert_allclose(members.mean(axis=1), staged_refits(model, sets, POINTS)[:, -1], atol=1e-12)


def test_identical_sets_get_independent_samples():
    members = member_refits(core.BaggingRegressor(random_state=0), make_training_sets(0)[:1] * 3, POINTS)
    assert len(np.unique(members.reshape(30, -1), axis=0)) == 30


def test_results_are_independent_of_stage_selection_and_batch_size(monkeypatch):
    model, sets = (
        core.GradientBoostingRegressor(n_estimators=9, subsample=0.5, random_state=0),
        make_training_sets(0),
    )
    all_stages = staged_refits(model, sets, POINTS)
    monkeypatch.setattr(refit, "ROUND_CELLS", 400)
    np.testing.assert_array_equal(staged_refits(model, sets, POINTS, [4, 0, -1]), all_stages[:, [4, 0, 8]])


def test_estimator_without_staged_predict_has_one_stage():
    sets = make_training_sets(0)
    expected = [[Ridge().fit(X, y).predict(POINTS)] for X, y in sets]
    np.testing.assert_allclose(staged_refits(make_pipeline(Ridge()), sets, POINTS), expected)


def test_classifier_without_predict_proba_gives_one_hot_labels():
    sets = make_training_sets(4)
    actual = staged_refits(LinearSVC(random_state=0), sets, POINTS)
    labels = [LinearSVC().fit(X, y).predict(POINTS) for X, y in sets]
    np.testing.assert_array_equal(actual[:, 0], np.equal.outer(labels, list("abcd")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], POINTS), "at least one training set"),
        (([(POINTS, np.ones(3))], POINTS), "Training set 0 has X of shape"),
        (([(POINTS, np.full(25, np.nan))], POINTS), "missing or infinite"),
        ((make_training_sets(0), POINTS[0]), "X_test must be a non-empty 2-D array"),
        ((make_training_sets(0), POINTS, [10]), "10 stages"),
    ],
)
def test_invalid_input_raises_descriptive_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        staged_refits(core.BaggingRegressor(), *arguments)


def test_member_refits_rejects_boosting():
    with pytest.raises(ValueError, match="must be a bagging or forest estimator"):
        member_refits(core.AdaBoostRegressor(), make_training_sets(0), POINTS)
