"""Properties of every tree and tree ensemble."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_blobs
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ensemble_core as core

METHODS = ["Bagging", "RandomForest", "ExtraTrees", "AdaBoost", "GradientBoosting"]
SUFFIXES = ["Classifier", "Regressor"]
ENSEMBLES = [
    getattr(core, name + suffix)(n_estimators=8, random_state=0) for name in METHODS for suffix in SUFFIXES
]
RANDOMISED = [
    core.AdaBoostClassifier(n_estimators=8, resample=True, random_state=0),
    core.GradientBoostingRegressor("huber", 8, subsample=0.5, random_state=0),
    core.BaggingRegressor(Ridge(), 8, 0.5, 1, bootstrap=False, random_state=0),
]
MODELS = [core.DecisionStump(), core.DecisionTreeClassifier(), core.DecisionTreeRegressor(), *ENSEMBLES]
CLASSIFIERS = [model for model in MODELS if is_classifier(model)]
REGRESSORS = [model for model in MODELS if not is_classifier(model)]
X, Y = make_blobs(90, centers=3, cluster_std=1.2, random_state=0)


def parametrize_models(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: type(model).__name__)


def get_expected_failures(model):
    """scikit-learn's own bootstrapping estimators also fail this check."""
    reason = "A bootstrap of repeated rows is not a bootstrap of weighted ones."
    return (
        {"check_sample_weight_equivalence_on_dense_data": reason}
        if getattr(model, "bootstrap", False)
        else {}
    )


@parametrize_with_checks(MODELS, expected_failed_checks=get_expected_failures, xfail_strict=True)
def test_passes_sklearn_estimator_checks(estimator, check):
    check(estimator)


@parametrize_models(MODELS)
def test_works_in_pipeline_under_cross_validation(model):
    scores = cross_val_score(make_pipeline(StandardScaler(), model), X, X[:, 1] > 3, cv=3)
    assert scores.min() > 0.7


def test_grid_search_sets_base_estimator_parameters():
    model = core.BaggingClassifier(core.DecisionTreeClassifier(), random_state=0)
    search = GridSearchCV(model, {"estimator__min_samples_leaf": [40, 2]}, cv=3).fit(X, Y)
    assert search.best_params_ == {"estimator__min_samples_leaf": 2}


@parametrize_models(CLASSIFIERS)
@pytest.mark.parametrize("K", [2, 3])
def test_staged_labels_are_the_most_probable_classes(model, K):
    model = clone(model).fit(X, Y % K)
    probabilities, labels = (
        np.array(list(model.staged_predict_proba(X + 0.4))),
        list(model.staged_predict(X + 0.4)),
    )
    assert probabilities.shape == (len(model.estimators_), len(X), K)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=2), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=2), labels)
    np.testing.assert_array_equal(labels[-1], model.predict(X + 0.4))


@parametrize_models(ENSEMBLES + RANDOMISED)
def test_first_members_are_independent_of_n_estimators(model):
    short_predictions, long_predictions = (
        clone(model).set_params(n_estimators=T).fit(X, Y).member_predictions(X) for T in (3, 40)
    )
    np.testing.assert_array_equal(short_predictions, long_predictions[:3])


@parametrize_models(CLASSIFIERS)
@pytest.mark.parametrize("label_values", [[-1, 1], [3, 7], ["no", "yes"], [False, True]], ids=str)
def test_results_are_independent_of_label_type(model, label_values):
    reference_model, labelled_model = (clone(model).fit(X, y) for y in (Y % 2, np.array(label_values)[Y % 2]))
    np.testing.assert_array_equal(labelled_model.predict_proba(X), reference_model.predict_proba(X))
    np.testing.assert_array_equal(
        labelled_model.predict(X), np.array(label_values)[reference_model.predict(X)]
    )


@parametrize_models(REGRESSORS)
def test_integer_targets_are_not_truncated(model):
    assert clone(model).fit(np.zeros((40, 1)), np.arange(40) % 2).predict([[0]])[0] == pytest.approx(
        0.5, abs=0.15
    )


@parametrize_models(MODELS + RANDOMISED)
def test_zero_weight_rows_are_ignored(model):
    padded_X, padded_y = np.vstack([X[:10] + 0.01, X]), np.concatenate([np.full(10, 1000), Y])
    padded = clone(model).fit(padded_X, padded_y, np.arange(100) >= 10)
    reference_model = clone(model).fit(X, Y, np.ones(90))
    np.testing.assert_array_equal(
        list(padded.staged_predict(padded_X)), list(reference_model.staged_predict(padded_X))
    )
    for name in ("sample_counts_", "sample_weights_", "point_losses_", "rows_used_", "residuals_"):
        if hasattr(reference_model, name):
            assert not getattr(padded, name)[:, :10].any()
            np.testing.assert_array_equal(getattr(padded, name)[:, 10:], getattr(reference_model, name))


@parametrize_models(REGRESSORS)
@pytest.mark.parametrize("n", [1, 30])
def test_constant_target_is_predicted(model, n):
    np.testing.assert_allclose(clone(model).fit(X[:n], np.full(n, 0.1)).predict(X), 0.1)


@parametrize_models(CLASSIFIERS)
def test_identical_points_with_mixed_labels_predict_majority_class(model):
    assert clone(model).fit(np.ones((40, 2)), np.arange(40) % 4 > 0).predict(X).all()


@parametrize_models(
    [model for model in CLASSIFIERS if not isinstance(model, core.GradientBoostingClassifier)]
)
def test_single_class_is_always_predicted(model):
    model = clone(model).fit(X, ["only"] * len(X))
    assert set(model.predict(X)) == {"only"}
    np.testing.assert_array_equal(model.predict_proba(X), np.ones((len(X), 1)))


@parametrize_models(
    [
        *MODELS,
        core.BaggingRegressor(make_pipeline(*[StandardScaler(with_mean=False)] * 16, Ridge(alpha=1 / 3))),
    ]
)
def test_repr_evaluates_to_equal_estimator(model):
    copy = eval(
        repr(model), {**vars(core), "Pipeline": Pipeline, "StandardScaler": StandardScaler, "Ridge": Ridge}
    )
    assert type(copy) is type(model)
    assert str(copy.get_params()) == str(model.get_params())


@parametrize_models(
    [core.RandomForestClassifier(max_depth=3), core.AdaBoostClassifier(), core.GradientBoostingClassifier()]
)
def test_staged_prediction_peak_memory_is_below_half_of_all_stages(model):
    x, y = make_blobs(2000, centers=10, random_state=0)
    model = clone(model).set_params(n_estimators=150).fit(x[:100], y[:100])
    tracemalloc.start()
    total = sum(probabilities.nbytes for probabilities in model.staged_predict_proba(x))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < total / 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (core.BaggingClassifier(n_estimators=0), "n_estimators must be an integer"),
        (core.BaggingClassifier(max_features=3), "max_features is 3, but there are only 2"),
        (core.BaggingClassifier(max_samples=1.5), "max_samples must be above 0 and at most 1"),
        (core.BaggingClassifier(Ridge()), "estimator must be a scikit-learn classifier"),
        (core.BaggingRegressor(Ridge), "estimator must be a scikit-learn regressor"),
        (core.BaggingRegressor(bootstrap="no"), "bootstrap must be one of True, False"),
        (core.BaggingRegressor(oob_score=max), "oob_score must be one of True, False"),
        (core.AdaBoostRegressor(resample="no"), "resample must be one of True, False"),
        (core.GradientBoostingRegressor(newton="no"), "newton must be one of True, False"),
        (core.StackingRegressor([("line", Ridge())], shuffle="no"), "shuffle must be one of True, False"),
        (core.StackingRegressor([("line", Ridge())], passthrough="no"), "passthrough must be one of"),
        (core.VotingRegressor({"line": Ridge()}), "estimators must be a list"),
        (core.RandomForestClassifier(voting="loud"), "voting must be one of"),
        (core.RandomForestRegressor(criterion="gini"), "criterion must be one of"),
        (core.DecisionTreeRegressor(max_depth=0), "max_depth must be"),
        (core.AdaBoostClassifier(learning_rate=0), "learning_rate must be above 0"),
        (core.AdaBoostRegressor(loss="cubic"), "loss must be one of"),
        (core.GradientBoostingRegressor(subsample=0), "subsample must be above 0"),
        (core.GradientBoostingRegressor(reg_lambda=-1), "reg_lambda must be"),
        (core.RandomForestRegressor(max_leaf_nodes=1), "max_leaf_nodes must be an integer of at least 2"),
        (core.DecisionTreeRegressor(ccp_alpha=-1), "ccp_alpha must be a finite number of 0 or more"),
        (core.GradientBoostingRegressor(max_bins=1), "max_bins must be an integer of at least 2"),
        (core.GradientBoostingRegressor(max_features="all"), "max_features must be one of"),
        (core.GradientBoostingRegressor(min_split_loss=1), "min_split_loss needs newton=True"),
        (core.GradientBoostingRegressor(min_child_weight=np.nan), "min_child_weight must be a finite"),
        (core.GradientBoostingRegressor(n_iter_no_change=0), "n_iter_no_change must be an integer"),
        (core.GradientBoostingRegressor(validation_fraction=0), "validation_fraction must be above 0"),
        (core.GradientBoostingRegressor(tol="small"), "tol must be a finite number"),
        (
            core.GradientBoostingClassifier(n_iter_no_change=2, validation_fraction=0.01),
            "cannot set validation",
        ),
    ],
)
def test_invalid_parameter_raises_descriptive_error(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
