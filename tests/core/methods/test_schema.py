"""Base learners from scikit-learn receive the original labels and column names."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ensemble_core as core
from ensemble_core.methods.refit import staged_refits

pytestmark = pytest.mark.filterwarnings("error")

X, Y = make_moons(120, noise=0.3, random_state=0)
FRAME = pd.DataFrame({"length": X[:, 0], "legs": np.arange(120) % 5, "mass": X[:, 1]})
ENSEMBLES = {
    "bagging": lambda model: core.BaggingClassifier(model, 3, random_state=0),
    "hard bagging": lambda model: core.BaggingClassifier(model, 3, voting="hard", random_state=0),
    "adaboost": lambda model: core.AdaBoostClassifier(model, 3, random_state=0),
    "resampling": lambda model: core.AdaBoostClassifier(model, 3, resample=True, random_state=0),
    "hard voting": lambda model: core.VotingClassifier([("a", model)]),
    "soft voting": lambda model: core.VotingClassifier([("a", model)], "soft"),
    "blending": lambda model: core.BlendingClassifier([("a", model), ("b", KNeighborsClassifier())]),
    "stacking": lambda model: core.StackingClassifier([("a", model)]),
}
META_LEARNER = {"meta-learner": lambda model: core.StackingClassifier([("a", RidgeClassifier())], model)}


@pytest.mark.parametrize("name", ENSEMBLES | META_LEARNER)
@pytest.mark.parametrize("labels", [[1, 2], ["no", "yes"], [-1.0, 1.0], [False, True]], ids=str)
def test_class_weight_applies_to_original_label(name, labels):
    ensemble, y = (ENSEMBLES | META_LEARNER)[name], np.array(labels)[Y]
    model_with_names = ensemble(LogisticRegression(class_weight={labels[0]: 5})).fit(X, y)
    reference_model = ensemble(LogisticRegression(class_weight={0: 5})).fit(X, Y)
    assert_allclose(model_with_names.predict_proba(X), reference_model.predict_proba(X))
    assert_array_equal(
        model_with_names.member_predictions(X), np.array(labels)[reference_model.member_predictions(X)]
    )


@pytest.mark.parametrize("name", ["bagging", "stacking"])
def test_weighted_class_may_be_missing_from_a_sample(name):
    y = np.array(["rare", *np.array(["a", "b"])[Y[1:]]])
    model = ENSEMBLES[name](LogisticRegression(class_weight={"rare": 3}))
    model.set_params(**{"n_estimators": 12} if name == "bagging" else {}).fit(X, y)
    assert name != "bagging" or not model.sample_counts_[:, 0].all()
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def make_column_pipeline(columns):
    return make_pipeline(make_column_transformer((StandardScaler(), columns)), LogisticRegression())


@pytest.mark.parametrize("name", ENSEMBLES)
@pytest.mark.parametrize("columns", [["length", "mass"], make_column_selector(dtype_include=float)])
def test_base_learner_selects_columns_by_name_or_dtype(name, columns):
    model_with_names = ENSEMBLES[name](make_column_pipeline(columns)).fit(FRAME, Y)
    reference_model = ENSEMBLES[name](make_column_pipeline([0, 2])).fit(FRAME.to_numpy(), Y)
    assert_allclose(
        model_with_names.predict_proba(FRAME + 0.5), reference_model.predict_proba(FRAME.to_numpy() + 0.5)
    )


def test_base_learner_receives_names_of_sampled_columns():
    model = core.BaggingClassifier(LogisticRegression(), 6, max_features=2, oob_score=True, random_state=0)
    for member, features in zip(model.fit(FRAME, Y).estimators_, model.estimators_features_, strict=True):
        assert_array_equal(member.estimator.feature_names_in_, FRAME.columns[features])
        assert_array_equal(member.predict(FRAME), member.estimator.predict(FRAME.iloc[:, features]))


@pytest.mark.parametrize("name", ["bagging", "adaboost", "soft voting"])
def test_refits_keep_labels_and_columns(name):
    def predict_refits(columns, table, labels):
        model = make_column_pipeline(columns).set_params(logisticregression__class_weight={labels[0]: 5})
        sets = [(table[rows], np.array(labels)[Y[rows]]) for rows in (slice(60), slice(60, None))]
        return staged_refits(ENSEMBLES[name](model), sets, table)

    assert_allclose(predict_refits(["mass"], FRAME, [1, 2]), predict_refits([2], FRAME.to_numpy(), [0, 1]))


def test_refits_reject_reordered_columns():
    with pytest.raises(ValueError, match="same columns"):
        staged_refits(core.BaggingClassifier(), [(FRAME, Y)], FRAME.iloc[:, ::-1])


def test_mixer_results_are_independent_of_label_type():
    x, y = make_blobs(60, random_state=0)
    model = core.MixerClassifier(9, samples=0.7, kinds=1, random_state=0)
    assert_allclose(model.fit(x, np.array(list("abc"))[y]).predict_proba(x), model.fit(x, y).predict_proba(x))


@pytest.mark.parametrize("requests_weights", [False, True])
def test_metadata_routing_does_not_change_boosted_pipeline(requests_weights):
    last_step = LogisticRegression()
    model = core.AdaBoostClassifier(make_pipeline(StandardScaler(), "passthrough", last_step), 4)
    expected = model.fit(X, Y).alphas_
    with config_context(enable_metadata_routing=True):
        if requests_weights:
            last_step.set_fit_request(sample_weight=True)
        assert_array_equal(model.fit(X, Y).alphas_, expected)


def test_earlier_pipeline_step_receives_requested_weights():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=True)
        model = core.AdaBoostClassifier(make_pipeline(scaler, LogisticRegression()), 2).fit(X, Y)
    assert_allclose(model.estimators_[1].estimator[0].mean_, model.sample_weights_[1] @ X)
