"""Single trees and the stump: the default base learners, and the baseline for an ensemble."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

from ensemble_core.methods.base import Runs, StagedClassifier, StagedModel, StagedRegressor
from ensemble_core.methods.checks import (
    MaxFeatures,
    Seed,
    check_choice,
    check_estimator_type,
    check_not_negative,
    check_tree_settings,
)
from ensemble_core.methods.combiners import WeightedSum
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.learners import Learner, ModelLearner, TreeLearner
from ensemble_core.methods.members import Members
from ensemble_core.trees.batch import Node
from ensemble_core.trees.grower.level import TreeSettings
from ensemble_core.trees.nodes import tree_nodes
from ensemble_core.trees.pruning import prune_weakest_links


class SingleTree(StagedModel):
    """A model with one stage. As a base learner, it only configures the grower: its `fit` is not called."""

    def make_learner(self, runs: Runs, n_features: int) -> TreeLearner:
        raise NotImplementedError

    def fit_runs(self, runs: Runs) -> tuple[WeightedSum, None]:
        n_runs, _, d = runs.X.shape
        w = np.ones(runs.y.shape, dtype=np.intp) if runs.w is None else runs.w
        trees, _ = self.make_learner(runs, d).fit_weighted(w, runs.spawn_member_keys(1)[0], resample=False)
        return WeightedSum(Members([trees], n_runs, d, runs.classes), np.ones((1, n_runs))), None

    def root(self) -> Node:
        """Return the root node of the fitted tree.

        Returns
        -------
        Node
            It has `feature`, `threshold`, `left`, `right` and `value`. Rows with `x[feature] <= threshold` go
            left. The children of a leaf are None.
        """
        check_is_fitted(self)
        return self.estimators_[0].root()


@dataclass(repr=False, eq=False)
class _DecisionTree(SingleTree):
    """Base class of the CART estimators.

    Parameters
    ----------
    splitter : {"best", "random"}
        "best" evaluates every threshold of a feature, and "random" evaluates one random threshold.
    ccp_alpha : float
        Cost-complexity pruning keeps the smallest subtree that minimises impurity + ccp_alpha × leaves.

    Notes
    -----
    Ties between splits go to the lowest feature index, then the lowest threshold. Among features sampled for
    a split, they go to the first one sampled.
    """

    criterion: str = "gini"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    max_features: MaxFeatures = None
    splitter: str = "best"
    random_state: Seed = None
    _: KW_ONLY
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0
    _criteria: ClassVar[tuple[str, ...]]

    def make_learner(self, runs: Runs, n_features: int) -> TreeLearner:
        check_choice("criterion", self.criterion, self._criteria)
        check_choice("splitter", self.splitter, ("best", "random"))
        settings = replace(
            check_tree_settings(self, n_features),
            random_thresholds=self.splitter == "random",
            ccp_alpha=check_not_negative("ccp_alpha", self.ccp_alpha),
        )
        return TreeLearner(runs, self.criterion, settings)

    def cost_complexity_pruning_path(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """Compute the values of `ccp_alpha` at which pruning removes a branch.

        Parameters
        ----------
        X : array-like of shape (n, d)
        y : array-like of shape (n,)
        sample_weight : array-like of shape (n,), default=None

        Returns
        -------
        Bunch
            `ccp_alphas` holds those values, starting at 0, and `impurities` the total leaf impurity at each.
        """
        root = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).root()
        nodes = tree_nodes(root, X, y, self.criterion, sample_weight)
        fraction = np.array([node.weight for node in nodes]) / nodes[0].weight
        is_split = np.array([bool(node.children) for node in nodes])
        gains, impurities = (
            fraction * [node.gain for node in nodes],
            fraction * [node.impurity for node in nodes],
        )
        alphas, impurity_increases = prune_weakest_links(
            np.array([node.parent for node in nodes]), gains, is_split
        )
        totals = np.append(impurities[~is_split].sum(), impurity_increases).cumsum()
        return Bunch(ccp_alphas=np.append(0.0, alphas), impurities=totals)


@inherit_docstring
@dataclass(repr=False, eq=False)
class DecisionTreeClassifier(_DecisionTree, StagedClassifier):
    """A CART classification tree, which splits by Gini impurity or entropy."""

    _criteria = ("gini", "entropy")


@inherit_docstring
@dataclass(repr=False, eq=False)
class DecisionTreeRegressor(_DecisionTree, StagedRegressor):
    """A CART regression tree, which splits by squared error."""

    criterion: str = "squared_error"
    _criteria = ("squared_error",)


@inherit_docstring
class DecisionStump(SingleTree, StagedClassifier):
    """The classifier with one split that minimises the weighted error. It has no parameters.

    Each side predicts its weighted majority class, so both sides may predict the same class.
    """

    random_state = 0  # `StagedModel.fit` reads it, but a stump is deterministic.

    def make_learner(self, runs: Runs, n_features: int) -> TreeLearner:
        return TreeLearner(runs, "error", TreeSettings(max_depth=1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags


def select_learner(estimator: BaseEstimator, runs: Runs, n_features: int) -> Learner:
    """Return the learner that fits copies of `estimator` to `n_features` columns of `runs`."""
    check_estimator_type("estimator", estimator, bool(runs.n_classes))
    # Not isinstance: a subclass may override `fit` or `predict`, which the batched grower does not call.
    if type(estimator) in (DecisionTreeClassifier, DecisionTreeRegressor, DecisionStump):
        return estimator.make_learner(runs, n_features)
    return ModelLearner(runs, estimator)
