import numpy as np
import pytest

from ensemble_core.trees.groups import Groups


@pytest.mark.parametrize("q", [0.1, 0.5, 0.9, 1])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_group_quantiles_match_numpy_inverted_cdf(q, is_weighted):
    rng = np.random.default_rng(0)
    index = rng.integers(1, 5, (3, 60)) + np.c_[[0, 5, 10]]
    values, w = rng.normal(size=index.shape), rng.integers(0, 3, index.shape) * 0.5 if is_weighted else None
    expected = np.zeros(16)
    for group in np.unique(index):
        rows = index == group
        expected[group] = np.quantile(
            values[rows], q, method="inverted_cdf", weights=w[rows] if is_weighted else None
        )
    np.testing.assert_array_equal(Groups(index, 16, w).compute_quantile(values, q), expected)
