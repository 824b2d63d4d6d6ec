import numpy as np
import pytest
from sklearn import datasets

from ensemble_core.data import REAL, real_dataset


@pytest.mark.parametrize("id", REAL)
def test_all_bundled_rows_and_features_are_available(id):
    real_set, bundled = REAL[id], getattr(datasets, f"load_{id.replace('-', '_')}")()
    data = real_dataset(id, real_set.default_features)
    assert len(real_set.feature_names) == bundled.data.shape[1]
    assert np.array_equal(np.sort(np.r_[data.y, data.y_test]), np.sort(bundled.target))
    assert data.n_classes == len(bundled.get("target_names", ()))


def test_breast_cancer_names_match_bundled_order():
    real_set, bundled = REAL["breast-cancer"], datasets.load_breast_cancer()
    assert (real_set.feature_names, real_set.class_names) == (
        tuple(bundled.feature_names),
        tuple(bundled.target_names),
    )


def test_diabetes_is_unscaled():
    data = real_dataset("diabetes", [0], test_share=0)
    assert (data.feature_names, data.X.min(), data.X.max()) == (("age (years)",), 19, 79)


def test_split_is_independent_of_features():
    assert np.array_equal(real_dataset("wine", (0, 1)).X[:, 0], real_dataset("wine", (5, 0)).X[:, 1])


@pytest.mark.parametrize("features", [(), (0, 0), (0, 4), (-1,), (0, 1, 2)])
def test_invalid_features_raise_value_error(features):
    with pytest.raises(ValueError, match="one or two distinct indices from 0 to 3"):
        real_dataset("iris", features)
