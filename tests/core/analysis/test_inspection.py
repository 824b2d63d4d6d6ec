import numpy as np
import pytest
from sklearn.base import clone
from sklearn.inspection import partial_dependence, permutation_importance

import ensemble_core as core
from ensemble_core.analysis import inspection
from ensemble_core.data import formula_dataset, whole_dataset

FRIEDMAN, WINE = formula_dataset("friedman", 200), whole_dataset("wine")
CASES = [
    (core.RandomForestRegressor(12, max_features=3, random_state=0), FRIEDMAN),
    (core.RandomForestClassifier(12, random_state=0), WINE),
]


def fit_forest(model, data, tree_count):
    return clone(model).set_params(n_estimators=tree_count).fit(data.X, data.y)


@pytest.mark.parametrize(("model", "data"), CASES)
@pytest.mark.parametrize("tree_count", [1, 5, 12])
def test_each_stage_matches_sklearn_on_forest_of_that_size(model, data, tree_count):
    full_forest, partial_forest = fit_forest(model, data, 12), fit_forest(model, data, tree_count)
    X, y = data.X_test[:100], data.y_test[:100]
    impurity = inspection.staged_impurity_importance(full_forest)[tree_count - 1]
    np.testing.assert_allclose(impurity, partial_forest.feature_importances_, atol=1e-12)

    # With one repeat, scikit-learn shuffles every column in this order.
    order = np.arange(len(y))
    np.random.RandomState(np.random.RandomState(0).randint(2**31)).shuffle(order)
    scoring = "accuracy" if data.n_classes else "neg_mean_squared_error"
    expected = permutation_importance(partial_forest, X, y, scoring=scoring, n_repeats=1, random_state=0)
    actual = inspection.staged_permutation_importance(full_forest, X, y, order[None])
    np.testing.assert_allclose(actual.mean[tree_count - 1], expected.importances_mean, atol=1e-9)

    expected = partial_dependence(partial_forest, X, [0], kind="individual", grid_resolution=7)
    curves = list(inspection.staged_individual_curves(full_forest, X, 0, expected["grid_values"][0]))
    np.testing.assert_allclose(curves[tree_count - 1], expected["individual"][-1])


def test_standard_error_is_computed_over_rows():
    model, X, y = fit_forest(*CASES[0], 5), FRIEDMAN.X_test[:60], FRIEDMAN.y_test[:60]
    orders = np.array([np.roll(np.arange(60), step) for step in (1, 2)])
    shuffled = [np.column_stack([X[order, 0], X[:, 1:]]) for order in orders]
    increase = (
        np.mean([(model.predict(X_shuffled) - y) ** 2 for X_shuffled in shuffled], axis=0)
        - (model.predict(X) - y) ** 2
    )
    actual = inspection.staged_permutation_importance(model, X, y, orders, [0])
    assert actual.mean[-1, 0] == pytest.approx(increase.mean())
    assert actual.standard_error[-1, 0] == pytest.approx(increase.std(ddof=1) / np.sqrt(60))


@pytest.mark.parametrize("scale", [1e-120, 1, 1e120])
def test_correlation_is_weighted_mean_over_pairs(scale):
    rng = np.random.default_rng(0)
    errors = (rng.normal(size=(6, 50)) + rng.normal(size=50)) * rng.uniform(1, 3, (6, 1))
    actual = inspection.compute_staged_correlation(scale * errors)
    assert np.isnan(actual[0])
    for t in range(2, 7):
        pairs, std = np.triu_indices(t, 1), errors[:t].std(axis=1)
        expected = np.average(np.corrcoef(errors[:t])[pairs], weights=np.outer(std, std)[pairs])
        assert actual[t - 1] == pytest.approx(expected)
    assert np.isnan(inspection.compute_staged_correlation(np.zeros((3, 5)))).all()
