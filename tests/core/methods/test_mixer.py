import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import ensemble_core as core
from ensemble_core.data import make_dataset
from ensemble_core.methods.mixer import STRENGTHS

ALL_STRENGTHS = dict.fromkeys(STRENGTHS, 0.3)
TASKS = [("moons", core.MixerClassifier), ("blobs", core.MixerClassifier), ("hills", core.MixerRegressor)]


def compute_outputs(dataset_id, mixer_class, n_members=12, **strengths):
    data = make_dataset(dataset_id, 80)
    return mixer_class(n_members, random_state=0, **strengths).fit(data.X, data.y).member_outputs(data.X_test)


@parametrize_with_checks(
    [
        mixer_class(5, samples=0.1, features=0.3, random_state=0)
        for mixer_class in (core.MixerClassifier, core.MixerRegressor)
    ]
)
def test_passes_sklearn_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("dataset_id", "mixer_class"), TASKS)
def test_zero_strengths_give_identical_full_trees(dataset_id, mixer_class):
    data = make_dataset(dataset_id, 80)
    tree = (core.DecisionTreeClassifier if data.n_classes else core.DecisionTreeRegressor)().fit(
        data.X, data.y
    )
    expected = (tree.predict_proba if data.n_classes else tree.predict)(data.X_test)
    np.testing.assert_allclose(compute_outputs(dataset_id, mixer_class), [expected] * 12)


@pytest.mark.parametrize(("dataset_id", "mixer_class"), TASKS)
@pytest.mark.parametrize("strength", STRENGTHS)
def test_each_strength_alone_makes_the_members_differ(dataset_id, mixer_class, strength):
    assert compute_outputs(dataset_id, mixer_class, **{strength: 0.8}).var(axis=0).mean() > 0.0005


@pytest.mark.parametrize(("dataset_id", "mixer_class"), TASKS)
def test_first_members_are_independent_of_n_estimators(dataset_id, mixer_class):
    np.testing.assert_allclose(
        compute_outputs(dataset_id, mixer_class, 5, **ALL_STRENGTHS),
        compute_outputs(dataset_id, mixer_class, 12, **ALL_STRENGTHS)[:5],
    )


def test_features_are_rotated_up_to_45_degrees_or_reduced_to_one():
    data = make_dataset("moons", 40)
    rotations, projections = (
        core.MixerClassifier(200, features=1, feature_mode=mode, random_state=0)
        .fit(data.X, data.y)
        .feature_transforms_
        for mode in ("rotation", "subspace")
    )
    np.testing.assert_allclose(rotations @ rotations.transpose(0, 2, 1), [np.eye(2)] * 200, atol=1e-12)
    assert 43 < np.degrees(np.arccos(rotations[:, 0, 0])).max() <= 45
    assert {tuple(projection.ravel()) for projection in projections} == {(1, 0, 0, 0), (0, 0, 0, 1)}


def test_samples_and_labels_are_perturbed_by_the_stated_amounts():
    data = make_dataset("moons", 1000)
    model = core.MixerClassifier(10, samples=1, labels=0.4, random_state=0).fit(data.X, data.y)
    assert model.row_masks_.sum(axis=1).tolist() == [30] * 10
    assert (model.targets_ != data.y).mean() == pytest.approx(0.2, abs=0.01)


def test_out_of_range_strength_raises():
    with pytest.raises(ValueError, match="labels must be a number from 0 to 1"):
        core.MixerRegressor(labels=2).fit([[0], [1]], [0, 1])
