import numpy as np
import pytest

from ensemble_core.trees.keys import draw_counts, draw_counts_by_weight, draw_subset, spawn_keys

KEYS = spawn_keys(np.array(0, dtype=np.uint64), 4000)


def test_keys_match_published_splitmix64_values():
    assert KEYS[:3].tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_bootstrap_out_of_bag_rate_matches_theory():
    counts = draw_counts(KEYS, 20, 20, replace=True)
    assert (counts.sum(axis=1) == 20).all()
    assert (counts == 0).mean(axis=0) == pytest.approx([(1 - 1 / 20) ** 20] * 20, abs=0.03)


def test_draws_without_replacement_are_distinct_and_uniform():
    counts, subsets = draw_counts(KEYS, 10, 3, replace=False), draw_subset(KEYS, 10, 3)
    assert counts.max() == 1
    assert counts.mean(axis=0) == pytest.approx([0.3] * 10, abs=0.03)
    np.testing.assert_array_equal(counts.nonzero()[1].reshape(-1, 3), subsets)


def test_weighted_draws_are_proportional_to_weights():
    counts = draw_counts_by_weight(KEYS, np.tile([0.5, 0, 0.1, 0.4, 0], (len(KEYS), 1)))
    assert counts.mean(axis=0) / 5 == pytest.approx([0.5, 0, 0.1, 0.4, 0], abs=0.015)
    assert not counts[:, [1, 4]].any()
