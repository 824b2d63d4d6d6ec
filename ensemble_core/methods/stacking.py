"""Stacking: a meta-learner is fitted to the members' out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression, RidgeCV

from ensemble_core.arrays import Floats
from ensemble_core.methods.checks import Seed, check_choice, check_estimator_type, check_flag, check_points
from ensemble_core.methods.committee import ALL_STAGES, Folds, compute_outputs, fit_clone
from ensemble_core.methods.committee_model import ClassifierCommittee, CrossValidatedCommittee
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.schema import DataSchema

IN_SAMPLE = "in-sample"


def build_meta_features(outputs: Floats) -> Floats:
    """The base learners' outputs (T, n, C) as columns. With two classes, only the second is needed."""
    return np.hstack(list(outputs[..., 1:] if outputs.shape[2] == 2 else outputs))


@dataclass(frozen=True, eq=False)
class MetaLearnerRule:
    """A rule that is a fitted meta-learner: `models[t]` takes the outputs of the first t + 1 members."""

    n_classes: int
    passthrough: bool
    schema: DataSchema
    models: Sequence[BaseEstimator] = ()

    def fit(self, estimator: BaseEstimator, outputs: Floats, X: Floats, y: np.ndarray) -> Self:
        inputs = (self.build_inputs(outputs[: t + 1], X) for t in range(len(outputs)))
        return replace(self, models=[fit_clone(estimator, Z, y, self.schema) for Z in inputs])

    def build_inputs(self, outputs: Floats, X: Floats) -> Floats:
        Z = build_meta_features(outputs)
        return np.hstack([Z, X]) if self.passthrough else Z

    def compute_scores(self, outputs: Floats, X: Floats, stages: slice = ALL_STAGES) -> Floats:
        return np.array(
            [
                compute_outputs(
                    self.models[t], self.build_inputs(outputs[: t + 1], X), self.n_classes, schema=self.schema
                )
                for t in range(len(self.models))[stages]
            ]
        )

    def trust(self, outputs: Floats, X: Floats, stage: int = -1) -> Floats:
        """Return each base learner's fraction of the influence on the meta-learner.

        The influence is the mean absolute change in the prediction when that base learner's output is
        replaced by its mean. For a linear model, it is the coefficient's magnitude times the input's mean
        absolute deviation, but it is defined for any model. At most 500 evenly spaced rows are used.

        Parameters
        ----------
        outputs : ndarray of shape (T, n, C)
            The base learners' outputs at X, such as `held_out_`.
        X : ndarray of shape (n, d)
        stage : int, default=-1
            The index of the stage whose meta-learner is evaluated.

        Returns
        -------
        ndarray of shape (T,)
            All zeros if the prediction depends on no base learner.
        """
        step = 1 + len(X) // 500
        outputs, X = outputs[:, ::step], X[::step]
        stage, (T, n, _) = range(len(self.models))[stage], outputs.shape
        perturbed_outputs = np.tile(outputs, (1, stage + 2, 1))
        for t in range(stage + 1):
            perturbed_outputs[t, (t + 1) * n : (t + 2) * n] = outputs[t].mean(axis=0)
        scores = self.compute_scores(perturbed_outputs, np.tile(X, (stage + 2, 1)), slice(stage, stage + 1))
        baseline, *perturbed_scores = scores.reshape(stage + 2, -1)
        change = np.pad(np.abs(perturbed_scores - baseline).mean(axis=1), (0, T - stage - 1))
        return change / change.sum() if change.sum() > 1e-12 * np.abs(baseline).mean() else np.zeros(T)


@dataclass(repr=False, eq=False)
class Stacking(TransformerMixin, CrossValidatedCommittee):
    """Base class of the stacking estimators.

    Parameters
    ----------
    final_estimator : scikit-learn estimator or None
        The meta-learner. None means `LogisticRegression()` for classification and `RidgeCV()` for regression.
    passthrough : bool
        Whether the meta-learner also receives the original features.

    Attributes
    ----------
    final_estimator_ : estimator
        The fitted meta-learner.
    rule_ : MetaLearnerRule
        The combination rule. `rule_.trust(held_out_, X)` returns each base learner's fraction of the
        influence.

    Notes
    -----
    `cv="in-sample"` fits the meta-learner to the base learners' predictions of their own training rows. This
    leaks the targets, and is offered only to demonstrate that error.
    """

    final_estimator: BaseEstimator | None = None
    cv: Any = None
    passthrough: bool = False
    shuffle: bool = False
    random_state: Seed = None

    def fit_rule(self, outputs: Floats, X: Floats, y: np.ndarray, n_classes: int) -> MetaLearnerRule:
        meta_learner = self.final_estimator
        if meta_learner is None:
            meta_learner = LogisticRegression() if n_classes else RidgeCV()
        check_estimator_type("final_estimator", meta_learner, bool(n_classes))
        passthrough = check_flag("passthrough", self.passthrough)
        return MetaLearnerRule(n_classes, passthrough, self._schema).fit(meta_learner, outputs, X, y)

    def make_folds(self, y: np.ndarray, n_classes: int) -> Folds:
        """With `cv="in-sample"`, the members predict their own training rows, which leaks the targets."""
        if isinstance(self.cv, str) and self.cv == IN_SAMPLE:
            return [(np.arange(len(y)), np.arange(len(y)))]
        return super().make_folds(y, n_classes)

    @property
    def final_estimator_(self) -> BaseEstimator:
        """The meta-learner fitted to the outputs of all base learners."""
        return self.rule_.models[-1]

    def transform(self, X: ArrayLike) -> Floats:
        """Return the meta-learner's input features.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, number of meta-features)
            One column for each base learner, or K columns if K > 2, followed by X if `passthrough=True`.
        """
        points = check_points(self, X)
        return self.rule_.build_inputs(self._compute_outputs(points, self._get_output_methods()), points)


@inherit_docstring
@dataclass(repr=False, eq=False)
class StackingClassifier(ClassifierCommittee, Stacking):
    """Classifiers combined by a meta-learner that is fitted to their out-of-fold outputs.

    Parameters
    ----------
    stack_method : {"auto", "predict_proba", "decision_function", "predict"}
        The base learner method that produces the meta-learner's inputs. "auto" uses the first of these three
        that a base learner has. Labels from "predict" are one-hot encoded.
    """

    stack_method: str = "auto"

    def _get_output_methods(self) -> Sequence[str]:
        methods = ("predict_proba", "decision_function", "predict")
        check_choice("stack_method", self.stack_method, ("auto", *methods))
        return methods if self.stack_method == "auto" else (self.stack_method,)


@inherit_docstring
class StackingRegressor(RegressorMixin, Stacking):
    """Regressors combined by a meta-learner that is fitted to their out-of-fold predictions."""
