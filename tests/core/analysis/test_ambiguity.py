import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble_core import analysis

PROBABILITIES = [[[0.1, 0.9]], [[0.4, 0.6]], [[0.8, 0.2]]]


def get_terms(decomposition):
    return decomposition.ensemble_error, decomposition.member_error, decomposition.ambiguity


def compute_error(predicted, y, loss):
    if loss == "squared":
        return ((predicted - y) ** 2).mean()
    if loss == "vote":
        return (predicted.argmax(axis=1) != y).mean()
    target = np.eye(predicted.shape[1])[y]
    return ((predicted - target) ** 2 / 2 if loss == "brier" else -target * np.log(predicted)).sum() / len(y)


def test_worked_examples_match():
    squared = analysis.ambiguity_decomposition([[1], [2], [6]], [3], [0.5, 0.3, 0.2])
    assert get_terms(squared) == pytest.approx((0.49, 4.10, 3.61))
    brier, entropy = (
        analysis.ambiguity_decomposition(PROBABILITIES, [1], loss=loss) for loss in ("brier", "cross-entropy")
    )
    assert get_terms(brier) == pytest.approx((0.187778, 0.27, 0.082222), abs=1e-6)
    assert get_terms(entropy) == pytest.approx((0.510826, 0.741875, 0.231049), abs=1e-6)


@pytest.mark.parametrize("loss", ["squared", "brier", "cross-entropy", "vote"])
@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6).map(np.random.default_rng), st.integers(1, 7), st.integers(2, 5))
def test_ensemble_error_equals_member_error_minus_ambiguity(loss, rng, T, K):
    members = rng.normal(size=(T, 9)) if loss == "squared" else rng.dirichlet(np.ones(K), (T, 9))
    y, w = rng.integers(K, size=9), rng.random(T) + 0.01
    staged = analysis.staged_ambiguity(members, y, w, loss)
    np.testing.assert_allclose(staged.ensemble_error, staged.member_error - staged.ambiguity, atol=1e-12)
    assert min(staged.good_diversity.min(), staged.bad_diversity.min()) >= -1e-15
    for t, ensemble in enumerate(analysis.compute_staged_ensemble(members, w, loss), start=1):
        decomposition = analysis.ambiguity_decomposition(members[:t], y, w[:t], loss)
        assert get_terms(decomposition) == pytest.approx(
            [term[t - 1] for term in get_terms(staged.mean())], abs=1e-12
        )
        assert decomposition.ensemble_error == pytest.approx(compute_error(ensemble, y, loss))
        member_errors = [compute_error(member, y, loss) for member in members[:t]]
        assert decomposition.member_error == pytest.approx(np.average(member_errors, weights=w[:t]))


def test_vote_diversity_is_good_if_correct_and_bad_if_wrong():
    correct, incorrect = (analysis.ambiguity_decomposition(PROBABILITIES, [y], loss="vote") for y in (1, 0))
    assert (correct.good_diversity, correct.bad_diversity) == pytest.approx((1 / 3, 0))
    assert (incorrect.good_diversity, incorrect.bad_diversity) == pytest.approx((0, 1 / 3))


def test_large_offset_and_zero_weight_preserve_precision():
    decomposition = analysis.ambiguity_decomposition(
        1.7e9 + np.array([[-1.7e9], [1], [2], [6]]), [1.7e9 + 3], [0, 5, 3, 2]
    )
    assert get_terms(decomposition) == pytest.approx((0.49, 4.10, 3.61))


def test_member_weights_are_normalised_and_follow_scheme():
    members, y = np.array([[0.0, 0], [1, 1], [2, 2]]), np.zeros(2)
    assert analysis.compute_member_weights("falling", members, y) == pytest.approx(np.array([6, 3, 2]) / 11)
    merit = analysis.compute_member_weights("merit", members, y)
    assert merit.sum() == pytest.approx(1)
    assert merit[0] > merit[1] > merit[2] > 0
    assert analysis.compute_member_weights("merit", 0 * members, y) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2]], [1]), "base learners, points"),
        (([[np.nan]], [1]), "missing"),
        (([[1], [2]], [1], [1, -1]), "none negative"),
        (([[1], [2]], [1], [0, 0]), "not all zero"),
        (([[1]], [1], None, "absolute"), "loss must be"),
        ((PROBABILITIES, [2], None, "brier"), "class indices"),
        (([[[0, 1]]], [1], None, "cross-entropy"), "smooth_probabilities"),
    ],
)
def test_invalid_input_raises_value_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        analysis.ambiguity_decomposition(*arguments)
