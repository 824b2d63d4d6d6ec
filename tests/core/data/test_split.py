import numpy as np
import pytest

from ensemble_core.data import MAX_POINTS, Columns, compute_bounds, split_dataset


def build_columns(**counts):
    y = np.repeat(np.array(list(counts), dtype=object), list(counts.values()))
    return Columns(np.arange(len(y), dtype=float)[:, None], y, ("row",), "label", tuple(counts))


def test_split_is_stratified_partition_with_matching_labels():
    columns = build_columns(a=120, b=40, c=20)
    data = split_dataset(columns, 0.25, seed=3)
    assert np.bincount(data.y_test).tolist() == [30, 10, 5]
    rows = np.r_[data.X, data.X_test][:, 0].astype(int)
    assert sorted(rows) == list(range(180))
    assert [data.class_names[k] for k in np.r_[data.y, data.y_test]] == columns.y[rows].tolist()


def test_split_depends_on_seed_and_test_sets_are_nested():
    columns = build_columns(a=50, b=50)
    small, large, other = (
        set(split_dataset(columns, test_share, seed).X_test[:, 0])
        for test_share, seed in [(0.2, 0), (0.4, 0), (0.2, 1)]
    )
    assert small < large and small != other


@pytest.mark.parametrize("counts", [{"a": 1, "b": 1, "c": 2}, {"a": 30_000, "b": 1, "c": 2}])
def test_rare_classes_stay_in_training_set(counts):
    assert set(split_dataset(build_columns(**counts), 0.9).y) == {0, 1, 2}


def test_large_table_sample_is_stratified():
    data = split_dataset(build_columns(a=16_000, b=4_000))
    assert len(data.y) + len(data.y_test) == MAX_POINTS
    assert np.bincount(data.y).tolist() == [3_000, 750]


def test_integer_regression_targets_become_floats():
    data = split_dataset(Columns(np.zeros((8, 1)), np.arange(8), ("x",), "y", ()))
    assert (data.y.dtype, len(data.y), data.n_classes) == (np.float64, 6, 0)


@pytest.mark.parametrize("values", [[0, 0], [7, 7], [1e-12, 2e-12], [1.7e9, np.nextafter(1.7e9, 2e9)]])
def test_bounds_have_margin_at_any_scale(values):
    ((low, high),) = compute_bounds(np.array(values, dtype=float)[:, None])
    assert low < min(values) and max(values) < high <= 2 * max(values) + (not any(values))
