"""An averaging ensemble whose members differ only by perturbations, each with a strength from 0 to 1."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.methods.base import Runs
from ensemble_core.methods.checks import (
    Seed,
    check_choice,
    check_count,
    check_points,
    check_training_data,
    draw_seed,
    get_classes,
)
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.learners import ModelLearner
from ensemble_core.methods.members import Block
from ensemble_core.methods.schema import DataSchema
from ensemble_core.methods.tree import DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_core.trees.batch import Trees, expand_probabilities
from ensemble_core.trees.keys import RngKeys, draw_uniform, spawn_keys

STRENGTHS = ("samples", "features", "parameters", "labels", "kinds")
TREE, NEIGHBOURS, LINEAR = range(3)
MIN_ROW_FRACTION = 0.03  # at samples=1
DEFAULT_NEIGHBOURS, MAX_NEIGHBOURS = 5, 40


def _draw_uniform_matrix(keys: RngKeys, count: int) -> Floats:
    """Return uniform numbers (members, count). No strength affects them, so a sweep changes gradually."""
    return draw_uniform(spawn_keys(keys, count))


def perturb_samples(keys: RngKeys, n: int, strength: float) -> Bools:
    """Return each member's row mask (members, n): all rows at `strength` 0, and 3% at 1."""
    uniform, size = _draw_uniform_matrix(keys, n), max(min(n, 2), round(n * MIN_ROW_FRACTION**strength))
    return uniform <= np.sort(uniform)[:, size - 1 : size]


def perturb_features(keys: RngKeys, d: int, strength: float, mode: str) -> Floats:
    """Return each member's linear transform of the features, (members, d, d)."""
    if mode == "subspace":
        uniform = _draw_uniform_matrix(keys, d + 1)
        feature_mask = uniform[:, :d] >= strength
        feature_mask[np.arange(len(keys)), (uniform[:, d] * d).astype(np.intp)] = True  # one is always kept
        return np.eye(d) * feature_mask[:, None]
    # The Cayley transform of a skew-symmetric matrix is a rotation: in the plane, by up to 45° either way.
    upper = np.triu(
        np.tan(strength * np.pi / 4 * (_draw_uniform_matrix(keys, d * d) - 0.5)).reshape(-1, d, d), 1
    )
    skew = upper - upper.transpose(0, 2, 1)
    return np.linalg.solve(np.eye(d) - skew, np.eye(d) + skew)


def perturb_parameters(keys: RngKeys, n: int, strength: float) -> Ints:
    """Return each member's `min_samples_leaf`: 1 at `strength` 0, and any power of two up to n / 2 at 1."""
    max_exponent = np.floor(np.log2(max(n / 2, 1)))
    return 2 ** np.rint(strength * _draw_uniform_matrix(keys, 1)[:, 0] * max_exponent).astype(np.intp)


def perturb_labels(keys: RngKeys, y: np.ndarray, n_classes: int, strength: float) -> np.ndarray:
    """Return targets (members, n). Labels are resampled with probability `strength`; values get noise."""
    uniform, label_uniform = (
        _draw_uniform_matrix(keys, 2 * len(y)).reshape(len(keys), -1, 2).transpose(2, 0, 1)
    )
    if n_classes:
        return np.where(uniform < strength, (label_uniform * n_classes).astype(np.intp), y)
    return y + 2 * strength * y.std() * ndtri(uniform.clip(min=1e-12))


def draw_learner_types(keys: RngKeys, strength: float) -> Ints:
    """Return each member's learner type: TREE at `strength` 0, and uniform over the three types at 1."""
    uniform, type_uniform = _draw_uniform_matrix(keys, 2).T
    return np.where(uniform < strength, (3 * type_uniform).astype(np.intp), TREE)


@dataclass(repr=False, eq=False)
class _Mixer(BaseEstimator):
    """Base class of the mixer estimators.

    Parameters
    ----------
    samples : float
        The strength s, from 0 to 1, of row sampling. Each base learner gets a fraction 0.03ˢ of the rows,
        without replacement.
    features : float
        The strength s, from 0 to 1, of the feature perturbation that `feature_mode` selects.
    parameters : float
        The strength, from 0 to 1, of parameter perturbation. Each base learner's minimum leaf size is a
        random power of two: 1 at strength 0, and up to half of its rows at strength 1. For other learner
        types, the leaf size multiplies the 5 neighbours (up to 40) or the linear model's penalty.
    labels : float
        The strength s, from 0 to 1, of target noise. Each label is resampled with probability s. A value gets
        Gaussian noise of 2s standard deviations of y.
    kinds : float
        The probability that a base learner's type is sampled uniformly from tree, nearest neighbours and
        linear model. Otherwise it is a tree.
    feature_mode : {"rotation", "subspace"}
        "rotation" rotates the standardised features: two features by up to 45s° in either direction.
        "subspace" keeps one random feature, and drops each other feature with probability s.

    Attributes
    ----------
    row_masks_ : ndarray of shape (T, n)
        The boolean mask of each base learner's rows.
    feature_transforms_ : ndarray of shape (T, d, d)
        The matrix that multiplies the standardised features for each base learner.
    leaf_sizes_ : ndarray of shape (T,)
        Each base learner's minimum leaf size.
    targets_ : ndarray of shape (T, n)
        Each base learner's perturbed values or class indices.
    learner_types_ : ndarray of shape (T,)
        0 for a tree, 1 for nearest neighbours and 2 for a linear model.
    n_features_in_ : int
        The number of features d.
    feature_names_in_ : ndarray of shape (d,)
        The column names. Set only if X was a data frame with string column names.

    Notes
    -----
    With every strength at 0, all base learners are the same fully grown tree. There are no staged
    predictions.
    """

    n_estimators: int = 25
    samples: float = 0.0
    features: float = 0.0
    parameters: float = 0.0
    labels: float = 0.0
    kinds: float = 0.0
    feature_mode: str = "rotation"
    random_state: Seed = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Sample the perturbations and fit the base learners.

        Parameters
        ----------
        X : array-like of shape (n, d)
            Dense, finite, numeric features.
        y : array-like of shape (n,)
            Class labels of any type, or target values.

        Returns
        -------
        self
        """
        self._check_settings()
        points, targets, _, _ = check_training_data(self, X, y)
        classes, (n, d) = get_classes(self), points.shape
        self._n_classes = 0 if classes is None else len(classes)
        # Rotations and distances require standardised features.
        self._mean = points.mean(axis=0)
        self._scale = np.where(np.ptp(points, axis=0), points.std(axis=0), 1)

        keys = spawn_keys(np.array(draw_seed(self.random_state), dtype=np.uint64), self.n_estimators)
        row_keys, feature_keys, leaf_keys, label_keys, type_keys = spawn_keys(keys, 5).T
        self.row_masks_ = perturb_samples(row_keys, n, self.samples)
        self.feature_transforms_ = perturb_features(feature_keys, d, self.features, self.feature_mode)
        self.leaf_sizes_ = perturb_parameters(leaf_keys, int(self.row_masks_[0].sum()), self.parameters)
        self.targets_ = perturb_labels(label_keys, targets, self._n_classes, self.labels)
        self.learner_types_ = draw_learner_types(type_keys, self.kinds)

        inputs, self._groups = self._transform_inputs(points), []
        configurations = set(zip(self.learner_types_.tolist(), self.leaf_sizes_.tolist(), strict=True))
        for learner_type, leaf_size in sorted(configurations):
            indices = np.flatnonzero((self.learner_types_ == learner_type) & (self.leaf_sizes_ == leaf_size))
            runs = Runs(inputs[indices], self.targets_[indices], None, keys[indices], DataSchema(classes))
            counts = self.row_masks_[indices].astype(np.intp)
            self._groups.append((indices, _fit_group(runs, counts, learner_type, leaf_size)))
        return self

    def member_outputs(self, X: ArrayLike) -> Floats:
        """Return each base learner's values or class probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (T, n) for regression, or (T, n, K) for classification
        """
        inputs, K = self._transform_inputs(check_points(self, X)), self._n_classes
        outputs = np.empty((*inputs.shape[:2], K if K > 2 else 1))
        for indices, fitted in self._groups:
            outputs[indices] = _predict_group(fitted, inputs[indices])
        return expand_probabilities(outputs, K) if K else outputs[..., 0]

    def _transform_inputs(self, X: Floats) -> Floats:
        return ((X - self._mean) / self._scale) @ self.feature_transforms_

    def _check_settings(self) -> None:
        check_count("n_estimators", self.n_estimators)
        check_choice("feature_mode", self.feature_mode, ("rotation", "subspace"))
        for name in STRENGTHS:
            if not isinstance(strength := getattr(self, name), Real) or not 0 <= float(strength) <= 1:
                raise ValueError(f"{name} must be a number from 0 to 1, not {strength!r}.")


@inherit_docstring
class MixerClassifier(ClassifierMixin, _Mixer):
    """The soft vote of base learners that differ only by the selected perturbations.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted class labels.
    """

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Predict class probabilities.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, K)
            The columns follow `classes_`.
        """
        return self.member_outputs(X).mean(axis=0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict class labels.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]


@inherit_docstring
class MixerRegressor(RegressorMixin, _Mixer):
    """The mean of base learners that differ only by the selected perturbations."""

    def predict(self, X: ArrayLike) -> Floats:
        """Predict target values.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.member_outputs(X).mean(axis=0)


def _fit_group(runs: Runs, counts: Ints, learner_type: int, leaf_size: int) -> Block:
    """Fit the members with the same `learner_type` and `leaf_size`. Each member is one run of `runs`.

    `leaf_size` is a tree's `min_samples_leaf`. It also multiplies the neighbour count or the linear penalty.
    """
    K, d = runs.n_classes, runs.X.shape[2]
    if learner_type == TREE:
        tree = (DecisionTreeClassifier if K else DecisionTreeRegressor)(min_samples_leaf=leaf_size)
        return tree.make_learner(runs, d).fit_weighted(counts, runs.seeds, resample=False)[0]
    if learner_type == NEIGHBOURS:
        k = min(DEFAULT_NEIGHBOURS * leaf_size, int(counts[0].sum()), MAX_NEIGHBOURS)
        model = (KNeighborsClassifier if K else KNeighborsRegressor)(k)
    else:
        model = (LogisticRegression if K else Ridge)(alpha=leaf_size)
    columns = np.broadcast_to(np.arange(d), (1, len(counts), d))
    return ModelLearner(runs, model).fit_samples(counts[None], columns, runs.seeds[None])


def _predict_group(members: Block, inputs: Floats) -> Floats:
    """Map each member's own `inputs` (members, n, d) to its outputs (members, n, C)."""
    if isinstance(members, Trees):
        return members.get_leaf_values(members.branches.find_leaves(inputs))
    return np.concatenate([members.predict_outputs(X, slice(t, t + 1)) for t, X in enumerate(inputs)])
