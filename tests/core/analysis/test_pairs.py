import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from ensemble_core import analysis

NAN = np.nan


def build_label_pair(counts, plus=1, minus=-1):
    return np.repeat([plus, plus, minus, minus], counts), np.repeat([plus, minus, plus, minus], counts)


@pytest.mark.parametrize("labels", [(1, -1), (1, 0), (7, 3), ("yes", "no")])
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((40, 10, 20, 30), (0.3, 0.408248, 0.714286, 0.4)),
        ((2, 0, 2, 0), (0.5, NAN, NAN, 0)),
        ((4, 0, 0, 0), (0, NAN, NAN, NAN)),
    ],
)
def test_worked_examples_match(counts, expected, labels):
    pair = analysis.pair_diversity(*build_label_pair(counts, *labels))
    assert (pair.a, pair.b, pair.c, pair.d) == counts
    assert (pair.disagreement, pair.correlation, pair.q, pair.kappa) == pytest.approx(
        expected, abs=1e-6, nan_ok=True
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.tuples(*[st.integers(1, 60)] * 4))
def test_correlation_matches_pearson_and_is_bounded_by_q(counts):
    first, second = build_label_pair(counts)
    pair = analysis.pair_diversity(first, second)
    assert pair.correlation == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1e-12)
    assert np.sign(pair.q) == np.sign(pair.correlation)
    assert abs(pair.q) >= abs(pair.correlation) - 1e-12


@pytest.mark.parametrize("K", [2, 5])
def test_all_pairs_matches_direct_counts_and_cohen_kappa(K):
    rng = np.random.default_rng(K)
    labels, y = rng.integers(K, size=(4, 50)), rng.integers(K, size=50)
    by_label, by_correctness = analysis.all_pairs(labels), analysis.all_pairs(labels, y)
    for i, j in np.ndindex(4, 4):
        assert by_label.kappa[i, j] == pytest.approx(cohen_kappa_score(labels[i], labels[j]))
        assert by_label.disagreement[i, j] == pytest.approx((labels[i] != labels[j]).mean())
        assert by_correctness.b[i, j] == ((labels[i] == y) & (labels[j] != y)).sum()
    assert np.isnan(by_label.q).all() == (K > 2)


def test_q_by_label_and_by_correctness_can_differ_in_sign():
    first, second, y = [0, 1, 1, 1, 0, 0, 0, 1], [1, 0, 1, 1, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0, 0, 1]
    assert analysis.pair_diversity(first, second).q > 0 > analysis.pair_diversity(first, second, y).q


def test_undefined_pairs_are_excluded_from_mean_and_counted():
    matrix = analysis.all_pairs([[0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1]]).correlation
    means, undefined = analysis.average_over_pairs(matrix)
    assert means == pytest.approx([NAN, NAN, 1, 1 / 3], nan_ok=True)
    assert undefined.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "arguments",
    [
        ([0, 1], [0]),
        ([], []),
        ([0, 1], [0, 1], [0]),
        ([0, NAN], [0, 1]),
        (["a", None], ["a", "b"]),
        ([0, 1], [0, 1], [0, NAN]),
    ],
)
def test_invalid_labels_raise_value_error(arguments):
    with pytest.raises(ValueError, match="label"):
        analysis.pair_diversity(*arguments)
