import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core import analysis


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6).map(np.random.default_rng), st.integers(2, 8), st.sampled_from([0, 2, 4]))
def test_error_equals_member_bias_plus_variance_minus_diversity(rng, T, K):
    draw_predictions = (
        (lambda size: rng.dirichlet(np.ones(K), size)) if K else (lambda size: rng.normal(size=size))
    )
    members, truth = draw_predictions((6, T, 5)), draw_predictions(5)
    effect = analysis.averaging_effect(members, truth)
    decompose = analysis.brier_decomposition if K else analysis.squared_decomposition
    ensembles = np.stack([members[:, :t].mean(axis=1) for t in range(1, T + 1)], axis=1)
    decomposition = decompose(ensembles, truth).mean()
    total = effect.member_bias2 + effect.member_variance - effect.diversity
    np.testing.assert_allclose(total, decomposition.bias2 + decomposition.variance)
    np.testing.assert_allclose(effect.variance, decomposition.variance)

    centred = (members - members.mean(axis=0)).swapaxes(0, 1).reshape(T, -1)
    covariance = centred @ centred.T
    rho = covariance[~np.eye(T, dtype=bool)].mean() / covariance.diagonal().mean()
    assert effect.correlation == pytest.approx(rho)
    assert effect.predicted_variance[-1] == pytest.approx(decomposition.variance[-1])


def test_known_correlation_is_recovered_and_predicts_variance():
    rng = np.random.default_rng(0)
    members = 2 * (0.3**0.5 * rng.normal(size=(200, 1, 100)) + 0.7**0.5 * rng.normal(size=(200, 12, 100)))
    effect = analysis.averaging_effect(members, np.zeros(100))
    assert effect.correlation == pytest.approx(0.3, abs=0.01)
    np.testing.assert_allclose(effect.variance, effect.predicted_variance, rtol=0.03)


@pytest.mark.parametrize("members", [np.full((3, 4, 2), 0.1), np.arange(6.0).reshape(3, 1, 2)])
def test_correlation_is_nan_for_zero_variance_or_one_member(members):
    effect = analysis.averaging_effect(members, np.zeros(2))
    assert np.isnan(effect.correlation)
    np.testing.assert_allclose(effect.predicted_variance, effect.variance)
