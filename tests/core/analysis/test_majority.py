import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core.analysis import (
    majority_error,
    majority_error_limit,
    mistake_distribution,
    simulate_mistakes,
)


@pytest.mark.parametrize(
    ("voters", "error", "expected"), [(11, 0.25, 0.034328), (25, 0.35, 0.060445), (11, 0.6, 0.753498)]
)
def test_independent_voters_match_published_values(voters, error, expected):
    assert majority_error(voters, error) == pytest.approx(expected, abs=5e-7)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 101), st.floats(0, 1).map(lambda e: round(e, 3)), st.floats(0, 1))
def test_mistake_count_has_expected_mean_and_variance(T, e, rho):
    probabilities, k = mistake_distribution(T, e, rho), np.arange(T + 1)
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    assert probabilities @ k == pytest.approx(T * e, abs=1e-3)
    assert probabilities @ (k - T * e) ** 2 == pytest.approx(T * e * (1 - e) * (1 + (T - 1) * rho), abs=1e-2)


def test_identical_voters_have_single_voter_error():
    assert majority_error(51, 0.3, 1) == majority_error_limit(0.3, 1) == pytest.approx(0.3)


@pytest.mark.parametrize("correlation", [0, 0.3])
def test_even_voter_count_matches_preceding_odd_count(correlation):
    assert majority_error(12, 0.3, correlation) == pytest.approx(majority_error(11, 0.3, correlation))


@pytest.mark.parametrize(("error", "correlation"), [(0.3, 0), (0.6, 0), (0.5, 0), (0.3, 0.2), (0.7, 0.5)])
def test_majority_error_converges_to_limit(error, correlation):
    limit = majority_error_limit(error, correlation)
    assert majority_error(5001, error, correlation) == pytest.approx(limit, abs=1e-3)


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_simulation_matches_exact_distribution(correlation):
    is_wrong = simulate_mistakes(9, 20_000, 0.3, correlation, seed=0)
    assert is_wrong.mean() == pytest.approx(0.3, abs=0.01)
    assert np.corrcoef(is_wrong)[np.triu_indices(9, 1)].mean() == pytest.approx(correlation, abs=0.015)
    assert (is_wrong.sum(axis=0) > 4).mean() == pytest.approx(majority_error(9, 0.3, correlation), abs=0.01)
    np.testing.assert_array_equal(simulate_mistakes(3, 20_000, 0.3, correlation, seed=0), is_wrong[:3])


@pytest.mark.parametrize(
    ("arguments", "name"), [((0, 0.3), "voters"), ((3, 1.2), "error"), ((3, 0.3, -0.1), "correlation")]
)
def test_invalid_argument_raises_value_error(arguments, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        majority_error(*arguments)
