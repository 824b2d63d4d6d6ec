import numpy as np
import pytest
from sklearn.datasets import make_friedman1, make_hastie_10_2

import ensemble_core as core
from ensemble_core.data import FORMULAS, REAL, formula_dataset, real_dataset, whole_dataset


def test_formulas_match_sklearn():
    X, y = make_friedman1(200, noise=0, random_state=0)
    np.testing.assert_allclose(FORMULAS["friedman"].truth(X), y)
    X, y = make_hastie_10_2(200, random_state=0)
    np.testing.assert_array_equal(FORMULAS["hastie"].truth(X)[:, 1], y == 1)


@pytest.mark.parametrize("id", FORMULAS)
def test_increasing_rows_keeps_earlier_rows_and_test_set(id):
    small, large = formula_dataset(id, 50), formula_dataset(id, 80)
    np.testing.assert_array_equal(small.y, large.y[:50])
    np.testing.assert_array_equal(small.X, large.X[:50])
    np.testing.assert_array_equal(small.X_test, large.X_test)
    assert not np.isin(small.X, small.X_test).any()


def test_hastie_tree_error_matches_published_values():
    data = formula_dataset("hastie", 2000)
    for depth, published in ((1, 0.458), (None, 0.247)):
        tree = core.DecisionTreeClassifier(max_depth=depth).fit(data.X, data.y)
        assert 1 - tree.score(data.X_test, data.y_test) == pytest.approx(published, abs=0.03)


@pytest.mark.parametrize("id", REAL)
def test_whole_dataset_has_same_split_as_real_dataset(id):
    full, plotted = whole_dataset(id, 0.3, 4), real_dataset(id, (0, 2), 0.3, 4)
    np.testing.assert_array_equal(full.X_test[:, [0, 2]], plotted.X_test)
    np.testing.assert_array_equal(full.y, plotted.y)
    assert full.n_features == len(full.feature_names)
