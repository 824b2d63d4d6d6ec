"""Voting, blending and stacking."""

import numpy as np
import pytest
import sklearn.ensemble
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

import ensemble_core as core
from ensemble_core.data import make_dataset
from ensemble_core.methods.blending import fit_linear_weights

CLASSIFIERS = [
    ("tree", core.DecisionTreeClassifier(max_depth=3)),
    ("linear", LogisticRegression()),
    ("near", KNeighborsClassifier(5)),
    ("bayes", GaussianNB()),
]
REGRESSORS = [
    ("tree", core.DecisionTreeRegressor(max_depth=4)),
    ("linear", Ridge()),
    ("near", KNeighborsRegressor(5)),
]
X, Y = make_blobs(120, centers=3, cluster_std=1.6, random_state=0)
X_VALUES, VALUES = make_friedman1(120, 5, noise=1, random_state=0)
BLENDS = ["best", "linear", "conditional"]


def make_committees(members, suffix):
    return [
        getattr(core, f"Voting{suffix}")(members),
        getattr(core, f"Stacking{suffix}")(members, cv=3),
        *(getattr(core, f"Blending{suffix}")(members, blend, cv=3) for blend in BLENDS),
    ]


@parametrize_with_checks(
    [
        core.VotingClassifier(CLASSIFIERS[:2], voting="soft"),
        *make_committees(CLASSIFIERS[:2], "Classifier"),
        *make_committees(REGRESSORS[:2], "Regressor"),
    ]
)
def test_passes_sklearn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("K", [2, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Voting", {}),
        ("Voting", {"weights": [1, 2, 3, 0]}),
        ("Voting", {"voting": "soft"}),
        ("Voting", {"voting": "soft", "weights": [0.5, 2, 1, 4]}),
        ("Stacking", {}),
        ("Stacking", {"cv": KFold(4, shuffle=True, random_state=1), "passthrough": True}),
        ("Stacking", {"cv": 3, "final_estimator": core.DecisionTreeClassifier(max_depth=2)}),
    ],
)
def test_classifiers_match_sklearn(name, options, K):
    labels, X_new = np.array(["yes", "no", "maybe"])[Y % K], X + 0.7
    model, reference_model = (
        getattr(module, f"{name}Classifier")(CLASSIFIERS, **options).fit(X, labels)
        for module in (core, sklearn.ensemble)
    )
    assert_array_equal(model.predict(X_new), reference_model.predict(X_new))
    if hasattr(reference_model, "predict_proba"):
        assert_allclose(model.predict_proba(X_new), reference_model.predict_proba(X_new), atol=1e-9)


@pytest.mark.parametrize("K", [2, 3])
def test_member_without_predict_proba_is_stacked_by_decision_function(K):
    members = [("ridge", RidgeClassifier()), CLASSIFIERS[0]]
    model, reference_model = (
        module.StackingClassifier(members).fit(X, Y % K) for module in (core, sklearn.ensemble)
    )
    assert_allclose(model.transform(X), reference_model.transform(X))
    assert_allclose(model.final_estimator_.coef_, reference_model.final_estimator_.coef_, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Voting", {}),
        ("Voting", {"weights": [3, 0, 1]}),
        ("Stacking", {}),
        ("Stacking", {"cv": 3, "final_estimator": LinearRegression(), "passthrough": True}),
    ],
)
def test_regressors_match_sklearn(name, options):
    model, reference_model = (
        getattr(module, f"{name}Regressor")(REGRESSORS, **options).fit(X_VALUES, VALUES)
        for module in (core, sklearn.ensemble)
    )
    assert_allclose(model.predict(X_VALUES + 0.1), reference_model.predict(X_VALUES + 0.1))


def test_hard_and_soft_voting_can_disagree():
    outputs = np.array([[[p, 1 - p]] for p in (0.51, 0.51, 0.05)])
    rules = (
        core.VotingClassifier(CLASSIFIERS[:3], voting).fit(X, Y % 2).rule_ for voting in ("hard", "soft")
    )
    assert [rule.compute_scores(outputs, X[:1])[-1].argmax() for rule in rules] == [0, 1]


@pytest.mark.parametrize("model", make_committees(CLASSIFIERS, "Classifier"))
def test_stage_equals_committee_of_first_members(model):
    staged = list(clone(model).fit(X, Y).staged_predict_proba(X + 0.5))
    two_member_model = clone(model).set_params(near="drop", bayes="drop").fit(X, Y)
    assert len(staged) == 4
    assert_allclose(staged[1], two_member_model.predict_proba(X + 0.5), atol=1e-12)


def test_best_blend_selects_member_with_minimum_validation_error():
    folds = KFold(4)
    model = core.BlendingRegressor(REGRESSORS, "best", cv=folds).fit(X_VALUES, VALUES)
    scores = [
        cross_val_score(member, X_VALUES, VALUES, cv=folds, scoring="neg_mean_squared_error").mean()
        for _, member in REGRESSORS
    ]
    assert_allclose(model.predict(X_VALUES), model.estimators_[np.argmax(scores)].predict(X_VALUES))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10_000), st.integers(1, 6), st.sampled_from([1e-9, 1, 1e9]))
def test_linear_weights_minimise_squared_error(seed, T, scale):
    rng = np.random.default_rng(seed)
    residuals = scale * (rng.normal(size=(T, 20)) + rng.normal(size=20) * rng.normal(size=(T, 1)))
    w = fit_linear_weights(residuals[..., None])
    other_weights = np.vstack([np.eye(T), rng.dirichlet(np.ones(T), 300)])
    assert w.min() >= 0
    assert w.sum() == pytest.approx(1)
    assert ((w @ residuals) ** 2).sum() <= ((other_weights @ residuals) ** 2).sum(axis=1).min() * (1 + 1e-9)


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_conditional_blending_weights_locally_accurate_member(origin):
    x = np.linspace(-1, 1, 200)[:, None]
    members = [
        (name, DummyRegressor(strategy="constant", constant=c)) for name, c in (("low", 0), ("high", 1))
    ]
    model = core.BlendingRegressor(members, "conditional").fit(x + origin, x[:, 0] > 0)
    points = np.array([[-0.5], [0.5]]) + origin
    assert_allclose(model.rule_.weights(points)[-1], np.eye(2), atol=0.01)
    assert_allclose(model.predict(points), [0, 1], atol=0.01)


def test_held_out_prediction_is_independent_of_own_target():
    model, changed = core.StackingRegressor(REGRESSORS), VALUES + 100 * (np.arange(120) == 7)
    before, after = (clone(model).fit(X_VALUES, y).held_out_ for y in (VALUES, changed))
    assert_array_equal(before[:, 7], after[:, 7])
    assert not np.allclose(before, after)


def test_in_sample_stacking_favours_overfitted_member_and_lowers_test_score():
    members = [("tree", core.DecisionTreeClassifier()), CLASSIFIERS[1], ("near", KNeighborsClassifier(15))]
    for seed in range(8):
        data = make_dataset("moons", noise=0.35, seed=seed)
        out_of_fold_model, in_sample_model = (
            core.StackingClassifier(members, cv=cv).fit(data.X, data.y) for cv in (5, "in-sample")
        )
        assert in_sample_model.rule_.trust(in_sample_model.held_out_, data.X).argmax() == 0
        assert out_of_fold_model.rule_.trust(out_of_fold_model.held_out_, data.X).argmax() == 2
        assert in_sample_model.score(data.X, data.y) == 1
        assert in_sample_model.score(data.X_test, data.y_test) < out_of_fold_model.score(
            data.X_test, data.y_test
        )


def test_linear_meta_learner_trust_is_coefficient_times_mean_deviation():
    model = core.StackingRegressor(REGRESSORS, LinearRegression()).fit(X_VALUES, VALUES)
    outputs = model.held_out_[..., 0]
    influence = np.abs(model.final_estimator_.coef_) * np.abs(
        outputs - outputs.mean(axis=1, keepdims=True)
    ).mean(axis=1)
    assert_allclose(model.rule_.trust(model.held_out_, X_VALUES), influence / influence.sum())


def test_constant_meta_learner_has_zero_trust():
    model = core.StackingClassifier(CLASSIFIERS, DummyClassifier()).fit(X, Y)
    assert not model.rule_.trust(model.held_out_, X).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rare_row_count", "folds"), [(1, 5), (2, 2), (3, 3), (9, 5)])
@pytest.mark.parametrize("other_class_count", [1, 2])
def test_rare_class_keeps_its_output_column(rare_row_count, folds, other_class_count):
    y = np.where(np.arange(120) < rare_row_count, 0, 1 + Y % other_class_count)
    model = core.StackingClassifier(CLASSIFIERS).fit(X, y)
    assert len(model.folds_) == folds
    assert model.held_out_.shape == (4, 120, other_class_count + 1)
    assert_allclose(model.held_out_.sum(axis=2), 1)


def test_shuffled_folds_depend_on_random_state():
    first, repeated, other = (
        core.StackingRegressor(REGRESSORS, shuffle=True, random_state=seed).fit(X_VALUES, VALUES).held_out_
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, repeated)
    assert not np.allclose(first, other)


def test_grid_search_sets_member_parameters_by_name():
    search = GridSearchCV(core.VotingClassifier(CLASSIFIERS[:1]), {"tree__min_samples_leaf": [70, 2]}, cv=3)
    assert search.fit(X, Y).best_params_ == {"tree__min_samples_leaf": 2}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (core.VotingClassifier([]), "at least one"),
        (core.VotingClassifier([("tree", "drop")]), "at least one"),
        (core.VotingClassifier([GaussianNB()]), "pair"),
        (core.VotingClassifier(CLASSIFIERS[:1] * 2), "names in estimators must be unique"),
        (core.VotingClassifier(REGRESSORS), "'tree' must be a scikit-learn classifier"),
        (core.VotingClassifier(CLASSIFIERS, "loud"), "voting must be one of"),
        (core.VotingRegressor(REGRESSORS, [1, 2]), "each of the 3 base learners"),
        (core.VotingRegressor(REGRESSORS, [0, 0, 0]), "at least one must be above 0"),
        (core.BlendingRegressor(REGRESSORS, "mixed"), "blend must be one of"),
        (core.StackingClassifier(CLASSIFIERS, Ridge()), "final_estimator must be a scikit-learn classifier"),
        (core.StackingClassifier(CLASSIFIERS, cv=1), "at least 2 folds"),
        (core.StackingClassifier(CLASSIFIERS, cv=ShuffleSplit(2)), "every row exactly once"),
        (core.StackingClassifier([("near", KNeighborsClassifier(110))]), "'near' cannot fit this data"),
    ],
)
def test_invalid_parameter_raises_descriptive_error(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
