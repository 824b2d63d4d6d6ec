"""Forests: bagged trees that sample features at each split. Extra trees also sample the thresholds."""

from dataclasses import KW_ONLY, dataclass

from sklearn.base import BaseEstimator

from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.base import StagedRegressor, StagedVotingClassifier
from ensemble_core.methods.checks import MaxFeatures, Seed
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.tree import DecisionTreeClassifier, DecisionTreeRegressor


@dataclass(repr=False, eq=False)
class _Forest(AveragingEnsemble):
    n_estimators: int = 100
    criterion: str = "gini"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    max_features: MaxFeatures = "sqrt"
    max_samples: int | float | None = None
    bootstrap: bool = True
    oob_score: bool = False
    random_state: Seed = None
    _: KW_ONLY
    max_leaf_nodes: int | None = None
    _splitter = "best"

    def _configure_member(self, n_features: int) -> tuple[BaseEstimator, int]:
        tree_class = DecisionTreeRegressor if isinstance(self, StagedRegressor) else DecisionTreeClassifier
        settings = self.criterion, self.max_depth, self.min_samples_leaf, self.max_features, self._splitter
        return tree_class(*settings, max_leaf_nodes=self.max_leaf_nodes), n_features


@inherit_docstring
@dataclass(repr=False, eq=False)
class RandomForestClassifier(_Forest, StagedVotingClassifier):
    """The vote of classification trees fitted to bootstrap samples.

    Each split is the best among `max_features` features sampled for that split.
    """

    voting: str = "soft"


@inherit_docstring
@dataclass(repr=False, eq=False)
class RandomForestRegressor(_Forest, StagedRegressor):
    """The mean of regression trees fitted to bootstrap samples.

    Each split is the best among `max_features` features sampled for that split.
    """

    criterion: str = "squared_error"
    max_features: MaxFeatures = 1.0


@inherit_docstring
@dataclass(repr=False, eq=False)
class ExtraTreesClassifier(_Forest, StagedVotingClassifier):
    """The vote of extremely randomised classification trees.

    Each split is the best of `max_features` candidates: one random threshold for each sampled feature. By
    default, every tree is fitted to all rows.
    """

    bootstrap: bool = False
    voting: str = "soft"
    _splitter = "random"


@inherit_docstring
@dataclass(repr=False, eq=False)
class ExtraTreesRegressor(_Forest, StagedRegressor):
    """The mean of extremely randomised regression trees.

    Each split is the best of `max_features` candidates: one random threshold for each sampled feature. By
    default, every tree is fitted to all rows.
    """

    criterion: str = "squared_error"
    max_features: MaxFeatures = 1.0
    bootstrap: bool = False
    _splitter = "random"
