import numpy as np
import pytest
from sklearn import ensemble, tree
from sklearn.datasets import make_blobs, make_friedman1, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ensemble_core import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
)

MOONS = make_moons(200, noise=0.3, random_state=0)
FRIEDMAN = make_friedman1(150, 5, noise=1, random_state=0)


def make_column(values):
    return np.array(values, dtype=float)[:, None]


def test_matches_li_hang_example_8_1():
    X, y = make_column(range(10)), np.array([1, 1, 1, -1, -1, -1, 1, 1, 1, -1])
    model = AdaBoostClassifier(n_estimators=3).fit(X, y)
    assert [member.root().threshold for member in model.estimators_] == [2.5, 8.5, 5.5]
    assert model.estimator_errors_ == pytest.approx([3 / 10, 3 / 14, 2 / 11])
    assert model.alphas_ == pytest.approx([0.423649, 0.649641, 0.752039], abs=1e-6)
    assert [(labels != y).sum() for labels in model.staged_predict(X)] == [3, 3, 0]
    assert model.sample_weights_[3] == pytest.approx([1 / 8] * 3 + [11 / 108] * 3 + [7 / 108] * 3 + [1 / 8])
    assert model.stop_reason_ is None


def test_matches_freund_schapire_ten_point_example():
    X = [(1, 5), (2, 2), (6, 8), (7, 9), (8, 7), (3, 1), (4, 6), (6, 5), (9, 8), (10, 2)]
    model = AdaBoostClassifier(n_estimators=3).fit(X, [1] * 5 + [-1] * 5)
    assert model.estimator_errors_ == pytest.approx([3 / 10, 3 / 14, 3 / 22])
    assert model.alphas_ == pytest.approx([0.423649, 0.649641, 0.922913], abs=1e-6)


def test_stump_can_predict_same_class_on_both_sides():
    assert (
        DecisionStump().fit(make_column(range(5)), [0, 0, 1, 0, 0]).predict(make_column(range(5))).tolist()
        == [0] * 5
    )


def test_misclassified_rows_have_half_the_weight_after_update():
    X, y = MOONS
    model = AdaBoostClassifier(n_estimators=30).fit(X, y)
    e, wrong = model.estimator_errors_, model.member_predictions(X) != y
    np.testing.assert_allclose((model.sample_weights_[1:] * wrong).sum(axis=1), 0.5)
    np.testing.assert_allclose(model.normalizers_, 2 * np.sqrt(e * (1 - e)))


@pytest.mark.parametrize("rate", [0.3, 1, 1.7])
def test_normalizer_product_equals_exponential_loss(rate):
    X, y = MOONS
    model = AdaBoostClassifier(n_estimators=30, learning_rate=rate).fit(X, y)
    y_F = model.staged_margins(X, y) * model.alphas_.cumsum()[:, None]
    np.testing.assert_allclose(np.exp(-y_F).mean(axis=1), model.normalizers_.cumprod())


@pytest.mark.parametrize(("K", "rate"), [(2, 1), (2, 0.5), (4, 1)])
def test_matches_sklearn_with_estimator_weights_twice_alpha(K, rate):
    X, y = make_blobs(200, centers=K, cluster_std=3, random_state=0)
    settings = {"n_estimators": 15, "learning_rate": rate}
    model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), **settings).fit(X, y)
    reference_model = ensemble.AdaBoostClassifier(
        tree.DecisionTreeClassifier(max_depth=2), **settings, random_state=0
    )
    np.testing.assert_allclose(2 * model.alphas_, reference_model.fit(X, y).estimator_weights_)
    np.testing.assert_array_equal(list(model.staged_predict(X)), list(reference_model.staged_predict(X)))


def test_perfect_member_alpha_exceeds_sum_of_earlier_alphas():
    X, y = make_column(range(6)), [0, 1, 0, 0, 0, 1]
    model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2)).fit(X, y)
    assert model.score(X, y) == 1
    assert model.estimator_errors_[-1] == 0
    assert 0 < model.alphas_[:-1].sum() < model.alphas_[-1] < np.inf
    assert "no mistakes" in model.stop_reason_


def test_first_member_at_chance_level_raises():
    with pytest.raises(ValueError, match="no better than chance"):
        AdaBoostClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])


def test_later_member_at_chance_level_stops_run_and_is_discarded():
    model = AdaBoostClassifier().fit(make_column([0, 0, 0]), [0, 0, 1])
    assert len(model.estimators_) == len(model.alphas_) == len(model.sample_weights_) - 1 == 1
    assert "Weak learner 2 was no better than chance" in model.stop_reason_


def test_error_of_0_6_is_accepted_with_five_classes():
    model = AdaBoostClassifier(n_estimators=5).fit(make_column(range(10)), np.arange(10) // 2)
    assert model.estimator_errors_[0] == pytest.approx(0.6)
    assert model.alphas_[0] == pytest.approx(np.log(0.4 / 0.6 * 4) / 2)
    assert len(model.estimators_) == 5


@pytest.mark.parametrize(
    ("rate", "n_rounds", "depth"), [(3, 200, 1), (50, 50, 2), (1e4, 20, 1), (1, 2000, 3)]
)
def test_weights_stay_finite_and_error_does_not_underflow(rate, n_rounds, depth):
    X, y = MOONS
    with np.errstate(over="raise", invalid="raise"):
        model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_rounds, rate).fit(X, y)
    assert np.isfinite([model.alphas_, model.normalizers_]).all()
    np.testing.assert_allclose(model.sample_weights_.sum(axis=1), 1)
    np.testing.assert_array_equal(
        model.estimator_errors_ == 0, (model.member_predictions(X) == y).all(axis=1)
    )


def test_multiclass_margin_is_true_fraction_minus_largest_other_fraction():
    X, y = make_blobs(60, centers=3, cluster_std=3, random_state=0)
    model = AdaBoostClassifier(n_estimators=8).fit(X, y)
    fractions = model.predict_proba(X)
    expected = [row[label] - np.delete(row, label).max() for row, label in zip(fractions, y, strict=True)]
    np.testing.assert_allclose(model.staged_margins(X, y)[-1], expected)
    with pytest.raises(ValueError, match="labels that are not in classes_"):
        model.staged_margins(X, y + 1)


def test_weights_are_passed_to_last_pipeline_step():
    X, y = MOONS
    member = make_pipeline(StandardScaler(), LogisticRegression())
    model = AdaBoostClassifier(member, 2).fit(X, y)
    for t, fitted in enumerate(model.estimators_):
        member.fit(X, y, logisticregression__sample_weight=model.sample_weights_[t] * len(y))
        np.testing.assert_allclose(fitted.predict_proba(X), member.predict_proba(X))


@pytest.mark.parametrize("settings", [{"estimator": KNeighborsClassifier(25)}, {"resample": True}])
def test_boosting_by_resampling_lowers_the_training_error(settings):
    X, y = MOONS
    model = AdaBoostClassifier(n_estimators=25, random_state=0, **settings).fit(X, y)
    errors = [(labels != y).mean() for labels in model.staged_predict(X)]
    assert errors[-1] < errors[0]
    wrong = model.member_predictions(X) != y
    np.testing.assert_allclose(model.estimator_errors_, (model.sample_weights_[:-1] * wrong).sum(axis=1))


@pytest.mark.parametrize(
    ("loss", "loss_function"),
    [("linear", np.abs), ("square", np.square), ("exponential", lambda L: 1 - np.exp(-L))],
)
def test_r2_matches_drucker_formulas(loss, loss_function):
    X, y = FRIEDMAN
    model = AdaBoostRegressor(n_estimators=6, learning_rate=0.7, loss=loss).fit(X, y)
    w = np.full(len(y), 1 / len(y))
    for t in range(6):
        errors = np.abs(y - DecisionTreeRegressor(max_depth=3).fit(X, y, w).predict(X))
        L = loss_function(errors / errors.max())
        beta = (w @ L) / (1 - w @ L)
        np.testing.assert_allclose(model.point_losses_[t], L, atol=1e-12)
        assert (model.estimator_errors_[t], model.alphas_[t]) == pytest.approx(
            (w @ L, 0.7 * np.log(1 / beta))
        )
        w = w * beta ** (0.7 * (1 - L))
        assert model.normalizers_[t] == pytest.approx(w.sum())
        w /= w.sum()
        np.testing.assert_allclose(model.sample_weights_[t + 1], w)


@pytest.mark.parametrize(
    ("member", "n_rounds"), [(None, 1), (None, 16), (None, 37), (KNeighborsRegressor(), 5)]
)
def test_r2_predicts_the_weighted_median_at_every_stage(member, n_rounds):
    X, y = FRIEDMAN
    model = AdaBoostRegressor(member, n_rounds, 0.3, random_state=0).fit(X, y)
    members = model.member_predictions(X)
    assert len(members) == n_rounds
    for t, actual in enumerate(model.staged_predict(X), 1):
        expected = np.quantile(members[:t], 0.5, axis=0, weights=model.alphas_[:t], method="inverted_cdf")
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    ("depth", "y", "reason"),
    [
        (None, [0.1, 0.7, 0.3, 0.9, 1.1, 0.2, 5.3], "exactly"),
        (1, [0, 1, 0, 1, 0, 1, 0], "first weak learner"),
        (1, [0, 0.1, 0.5, 0.2, 2, 0.3, 0.1], "stopped without it"),
    ],
)
def test_r2_sets_stop_reason(depth, y, reason):
    X = make_column(range(len(y)))
    model = AdaBoostRegressor(DecisionTreeRegressor(max_depth=depth)).fit(X, y)
    assert reason in model.stop_reason_
    assert (model.alphas_ > 0).all()
    assert np.isfinite(model.predict(X)).all()
