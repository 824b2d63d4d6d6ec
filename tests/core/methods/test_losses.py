import numpy as np
import pytest

from ensemble_core.methods import losses
from ensemble_core.trees.groups import Groups

rng = np.random.default_rng(0)
F, VALUES, LABELS = rng.normal(size=(1, 41)) * 2, rng.normal(size=(1, 41)), rng.integers(0, 2, (1, 41)) * 1.0
SMOOTH = [
    (losses.SquaredError(), VALUES, F),
    (losses.LogLoss(), LABELS, F),
    (losses.ExponentialLoss(), LABELS, F),
    (losses.MultinomialLoss(), np.eye(3)[:, rng.integers(0, 3, 41)], rng.normal(size=(3, 41))),
]
PIECEWISE_LINEAR = [(losses.AbsoluteError(), VALUES, F), (losses.QuantileLoss(0.8), VALUES, F)]


def enumerate_steps(F, size):
    """Enumerate a step of `size` along each class axis of F."""
    return enumerate(np.eye(len(F))[:, :, None] * size)


@pytest.mark.parametrize(
    ("loss", "y", "F"), [*SMOOTH, *PIECEWISE_LINEAR, (losses.HuberLoss(delta=1.3), VALUES, F)]
)
def test_gradient_is_the_numerical_derivative(loss, y, F):
    for k, step in enumerate_steps(F, 1e-6):
        slope = (loss.value(y, F + step) - loss.value(y, F - step)) / 2e-6
        np.testing.assert_allclose(loss.negative_gradient(y, F)[k], -slope.ravel(), atol=1e-7)


@pytest.mark.parametrize(("loss", "y", "F"), SMOOTH)
def test_curvature_is_the_numerical_second_derivative(loss, y, F):
    for k, step in enumerate_steps(F, 1e-6):
        slope = (loss.negative_gradient(y, F - step) - loss.negative_gradient(y, F + step)) / 2e-6
        np.testing.assert_allclose(
            loss.compute_curvature(y, loss.negative_gradient(y, F))[k], slope[k], atol=1e-7
        )


@pytest.mark.parametrize(("loss", "y", "F"), SMOOTH + PIECEWISE_LINEAR)
@pytest.mark.parametrize("weighted", [False, True])
def test_initial_score_is_local_minimum(loss, y, F, weighted):
    w = np.linspace(1, 3, 41) if weighted else np.ones(41)
    best = loss.fit_constant(
        y, Groups.from_shape(y.shape, np.broadcast_to(w, y.shape) if weighted else None)
    )[:, None]
    for size in (-0.01, 0.01):
        for _, step in enumerate_steps(F, size):
            assert loss.value(y, best + step).ravel() @ w > loss.value(y, best).ravel() @ w


def test_huber_loss_is_quadratic_inside_delta_and_linear_outside():
    assert losses.HuberLoss(delta=2).value(np.array([1.0, -5.0]), np.zeros(2)).tolist() == [0.5, 8]
