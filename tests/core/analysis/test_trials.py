import numpy as np
import pytest

import ensemble_core as core
from ensemble_core.analysis import Trials
from ensemble_core.data import make_dataset


@pytest.mark.parametrize(
    ("toy", "loss"), [("sine", "squared"), ("outliers", "squared"), ("blobs", "brier"), ("moons", "zero-one")]
)
def test_measured_test_error_approximates_decomposition_sum(toy, loss):
    data = make_dataset(toy, 60, label_noise=0.1)
    trials = Trials.fresh(data.process, 60, data.X_test, sets=80, seed=0)
    tree = (core.DecisionTreeClassifier if data.n_classes else core.DecisionTreeRegressor)(max_depth=3)
    predictions = trials.refit(tree)[0]
    measured, total = (
        trials.test_errors(predictions, loss).mean(),
        trials.decompose(predictions, loss).mean().error,
    )
    assert measured == pytest.approx(total, rel=0.03)
    assert measured != pytest.approx(total, rel=1e-9)
    assert (trials.y_test[0] != trials.y_test[1]).any()


def test_resamples_keep_rare_class_and_report_zero_noise():
    X, y = np.arange(40.0)[:, None], np.array([0] * 30 + [2] + [1] * 9)
    trials = Trials.resampled(X, y, X + 0.5, y, n_classes=3, sets=20, seed=0)
    for X_resampled, y_resampled in trials.training_sets:
        assert np.bincount(y_resampled).tolist() == [30, 9, 1]
        np.testing.assert_array_equal(y[X_resampled[:, 0].astype(int)], y_resampled)
        assert len(np.unique(X_resampled)) < 40
    assert all(
        set(y_resampled) == {0, 1, 2} for _, y_resampled in trials.truncate_training_sets(5).training_sets
    )
    predictions = trials.refit(core.DecisionStump())[0]
    decomposition = trials.decompose(predictions, "zero-one").mean()
    assert decomposition.noise == 0
    assert decomposition.error == pytest.approx(trials.test_errors(predictions, "zero-one").mean())


def test_class_absent_from_training_sets_keeps_probability_column():
    X, y = np.arange(4.0)[:, None], np.array([0, 0, 2, 2])
    trials = Trials.resampled(X, y, X[[0, 3]], np.array([1, 2]), n_classes=3, sets=3, seed=0)
    np.testing.assert_array_equal(
        trials.refit(core.DecisionTreeClassifier())[0], [[[1, 0, 0], [0, 0, 1]]] * 3
    )


def test_increasing_sets_keeps_earlier_sets():
    data = make_dataset("sine")
    small, large = (Trials.fresh(data.process, 20, data.X_test, sets, seed=4) for sets in (2, 5))
    np.testing.assert_array_equal(small.training_sets[1][1], large.training_sets[1][1])
    np.testing.assert_array_equal(small.y_test, large.y_test[:2])
