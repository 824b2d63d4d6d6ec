import pickle

import numpy as np
import pytest
from scipy.stats import ks_2samp, norm
from sklearn.datasets import make_moons
from sklearn.ensemble import AdaBoostClassifier

from ensemble_core.data import TOYS, Process, make_dataset
from ensemble_core.data.dataset import draw_validation_sample

CLASSIFICATION_IDS = [toy.id for toy in TOYS.values() if toy.n_classes]
REGRESSION_IDS = [toy.id for toy in TOYS.values() if not toy.n_classes]


@pytest.mark.parametrize("name", TOYS)
def test_dataset_has_declared_shape_after_pickling(name):
    toy, data = TOYS[name], pickle.loads(pickle.dumps(make_dataset(name)))
    assert (data.X.shape, data.X_test.shape) == ((300, toy.n_features), (500, toy.n_features))
    assert (data.n_classes, data.y.dtype.kind) == (toy.n_classes, "i" if toy.n_classes else "f")
    assert {data.process} == {Process(name, toy.default_noise, 0, 0)}
    assert not np.isin(data.X_test, data.X).any()


@pytest.mark.parametrize("name", TOYS)
def test_increasing_points_keeps_earlier_points_test_set_and_bounds(name):
    small, large = (make_dataset(name, points, label_noise=0.3, rotation=20, seed=4) for points in (12, 400))
    assert np.array_equal(small.X, large.X[:12]) and np.array_equal(small.y, large.y[:12])
    assert np.array_equal(small.X_test, large.X_test) and np.array_equal(small.y_test, large.y_test)
    assert np.array_equal(small.bounds, make_dataset(name, rotation=20, seed=5).bounds)


@pytest.mark.parametrize("name", TOYS)
def test_small_noise_change_gives_small_displacement(name):
    before, after = (make_dataset(name, noise=noise) for noise in (0.3, 0.31))
    assert 0 < np.abs(after.X - before.X).max() + np.abs(after.y - before.y).max() < 0.05


def test_rotation_is_anticlockwise():
    unrotated, rotated = make_dataset("moons"), make_dataset("moons", rotation=90)
    assert np.allclose(rotated.X, unrotated.X[:, ::-1] * [-1, 1])
    assert np.array_equal(rotated.y, unrotated.y)


def test_increasing_label_noise_keeps_earlier_flips():
    y_clean, y_low_noise, y_high_noise = (
        make_dataset("blobs", 5000, label_noise=label_noise).y for label_noise in (0, 0.1, 0.3)
    )
    assert np.mean(y_high_noise != y_clean) == pytest.approx(0.3, abs=0.02)
    assert np.array_equal(y_high_noise[y_low_noise != y_clean], y_low_noise[y_low_noise != y_clean])


@pytest.mark.parametrize("name", CLASSIFICATION_IDS)
def test_twenty_points_contain_every_class_despite_label_noise(name):
    for seed in range(60):
        assert len(set(Process(name, 0.2, 0.5).sample(20, seed)[1])) == TOYS[name].n_classes


@pytest.mark.parametrize("name", TOYS)
@pytest.mark.parametrize(("noise", "rotation"), [(0, 0), (1, 45)])
def test_bounds_contain_nearly_all_points_and_truth_is_finite(name, noise, rotation):
    data = make_dataset(name, 5000, noise, rotation=rotation, seed=9)
    low, high = data.bounds.T
    assert np.mean(((low < data.X) & (high > data.X)).all(axis=1)) > 0.998
    grid = np.stack(np.meshgrid(*np.linspace(low, high, 21).T), axis=-1).reshape(-1, data.n_features)
    assert np.isfinite(data.process.truth(grid)).all()


@pytest.mark.parametrize("name", CLASSIFICATION_IDS)
@pytest.mark.parametrize(("noise", "label_noise"), [(0.3, 0), (0.9, 0.2)])
def test_true_probabilities_match_class_frequencies(name, noise, label_noise):
    process = Process(name, noise, label_noise, rotation=30)
    X, y = process.sample(12_000, seed=1)
    p = process.truth(X)
    assert np.allclose(p.sum(axis=1), 1)
    bins = (p * 5).astype(int).ravel()
    for labels in (y, process.labels(X, seed=1)):
        excess_counts = np.bincount(bins, (np.eye(p.shape[1])[labels] - p).ravel())
        assert (np.abs(excess_counts) <= 4 * np.sqrt(np.bincount(bins, (p * (1 - p)).ravel())) + 1).all()


@pytest.mark.parametrize("name", sorted(set(CLASSIFICATION_IDS) - {"blobs", "imbalanced", "ten-blobs"}))
def test_truth_is_one_hot_at_zero_noise(name):
    data = make_dataset(name, noise=0, rotation=15)
    assert np.allclose(data.process.truth(data.X), np.eye(data.n_classes)[data.y])


def test_xor_probabilities_match_closed_form_near_centre():
    X = np.array([[0.1, -0.05], [0.2, 0.1], [0.0, 0.3]])
    right, above = norm.cdf(X / 0.15).T
    assert np.allclose(Process("xor", 0.15).truth(X)[:, 1], right * (1 - above) + above * (1 - right))


@pytest.mark.parametrize("name", REGRESSION_IDS)
def test_regression_errors_have_zero_mean_and_noise_variance(name):
    process = Process(name, 0.4, rotation=30)
    X, y = process.sample(60_000, seed=2)
    errors = np.array([y, process.labels(X, seed=2)]) - process.truth(X)
    assert errors.mean(axis=1) == pytest.approx(0, abs=0.015)
    assert errors.var(axis=1) == pytest.approx(process.noise_variance, rel=0.05)
    assert abs(np.corrcoef(errors)[0, 1]) < 0.02


def test_moons_match_translated_sklearn_moons():
    data, (X, y) = make_dataset("moons", 5000), make_moons(5000, noise=0.25, random_state=0)
    for k, axis in np.ndindex(2, 2):
        assert ks_2samp((data.X + np.array([0.5, 0.25]))[data.y == k, axis], X[y == k, axis]).pvalue > 0.01


@pytest.mark.parametrize("seed", range(3))
def test_stumps_do_not_learn_xor(seed):
    data = make_dataset("xor", seed=seed)
    assert AdaBoostClassifier(random_state=0).fit(data.X, data.y).score(data.X_test, data.y_test) < 0.6


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("name", "mons"), ("points", 5001), ("noise", -1), ("label_noise", 2), ("rotation", np.nan)],
)
def test_invalid_parameter_raises_value_error(parameter, value):
    with pytest.raises(ValueError, match=str(value)):
        make_dataset(**{"name": "moons", parameter: value})


def test_validation_sample_is_disjoint_from_training_and_test_sets():
    data = make_dataset("moons", 5000)
    X, y = draw_validation_sample(data.process, 0)
    assert (X.shape, set(y)) == ((500, 2), {0, 1})
    assert not np.isin(X, np.vstack([data.X, data.X_test])).any()
