"""Fits members to weighted rows: this package's trees as one batch, other estimators sequentially."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.methods.base import Runs
from ensemble_core.methods.committee import fit_clone
from ensemble_core.methods.members import Block, ModelBatch
from ensemble_core.trees import pruning
from ensemble_core.trees.batch import Branches, Trees
from ensemble_core.trees.gains import compute_impurity_gains
from ensemble_core.trees.grower.criteria import create_criterion
from ensemble_core.trees.grower.grow import compute_batch_size, grow_trees
from ensemble_core.trees.grower.inputs import SortedFeatures, TreeInputs
from ensemble_core.trees.grower.leaf_values import build_classification_trees, build_regression_trees
from ensemble_core.trees.grower.level import TreeSettings
from ensemble_core.trees.keys import RngKeys, draw_counts_by_weight, spawn_keys


@dataclass(frozen=True)
class TreeLearner:
    runs: Runs
    criterion: str
    settings: TreeSettings
    supports_weights = True

    @cached_property
    def _inputs(self) -> TreeInputs:
        """The grower's inputs for one tree per run."""
        data = SortedFeatures(self.runs.X, self.runs.y if self.runs.n_classes else None)
        return data.build_inputs(np.arange(len(self.runs.X)))

    def split_batches(self, T: int, n_features: int) -> list[slice]:
        """Split the T base learners into slices that are efficient to fit together."""
        n_runs, n, _ = self.runs.X.shape
        step = max(1, compute_batch_size(n, n_features, self.runs.n_classes, self.settings) // n_runs)
        return [slice(start, start + step) for start in range(0, T, step)]

    def fit_samples(self, counts: Ints, features: Ints, keys: RngKeys) -> Block:
        """Fit a member for each row sample in `counts` (T, runs, n), on its `features` (T, runs, columns)."""
        (T, n_runs, n), d = counts.shape, features.shape[2]
        w = counts if self.runs.w is None else counts * self.runs.w
        run_indices, columns = np.tile(np.arange(n_runs), T), features.reshape(-1, d)
        inputs = self._inputs.data.build_inputs(run_indices, columns)
        trees, _ = self._grow_trees(inputs, self.runs.y[run_indices], w.reshape(-1, n), keys.ravel())
        if d < self.runs.X.shape[2]:
            trees = _remap_features(trees, columns)
        return trees.narrow_dtypes()

    def fit_weighted(self, w: np.ndarray, keys: RngKeys, resample: bool) -> tuple[Block, np.ndarray]:
        """Fit one member per run to `w` (runs, n). Also return its training predictions (runs, n)."""
        if resample:
            trees, _ = self._grow_trees(self._inputs, self.runs.y, draw_counts_by_weight(~keys, w), keys)
            leaf = trees.branches.find_leaves(self.runs.X)
        else:
            trees, leaf = self._grow_trees(self._inputs, self.runs.y, w, keys)
        return trees, trees.classify_leaves(leaf) if trees.n_classes else trees.value.take(leaf)

    def _grow_trees(
        self, inputs: TreeInputs, y: np.ndarray, w: np.ndarray, keys: RngKeys
    ) -> tuple[Trees, Ints]:
        K, row_mask = self.runs.n_classes, None if np.count_nonzero(w) == w.size else w > 0
        branches, leaf = grow_trees(
            inputs, create_criterion(self.criterion, y, w, K), self.settings, keys, row_mask
        )
        trees = self._attach_node_values(branches, leaf, y, w)
        if self.settings.max_leaf_nodes or self.settings.ccp_alpha:
            branches, new_index = pruning.prune_branches(branches, self._select_splits(trees))
            leaf = new_index[leaf]
            trees = self._attach_node_values(branches, leaf, y, w)
        return trees, leaf

    def _attach_node_values(self, branches: Branches, leaf: Ints, y: np.ndarray, w: np.ndarray) -> Trees:
        K = self.runs.n_classes
        return (
            build_classification_trees(branches, leaf, y, w, K, self.criterion)
            if K
            else build_regression_trees(branches, leaf, y, w)
        )

    def _select_splits(self, trees: Trees) -> Bools:
        gains, alpha = compute_impurity_gains(trees), self.settings.ccp_alpha
        keeps_split = pruning.select_best_first(trees.branches, gains, self.settings.max_leaf_nodes)
        return (
            pruning.select_by_cost_complexity(trees.branches, gains, alpha, keeps_split)
            if alpha
            else keeps_split
        )


def _remap_features(trees: Trees, columns: Ints) -> Trees:
    """Convert each tree's feature indices from positions in its `columns` to original feature indices."""
    branches = trees.branches
    return replace(trees, branches=replace(branches, feature=columns[branches.tree_index, branches.feature]))


@dataclass(frozen=True)
class ModelLearner:
    """The interface of `TreeLearner`, for any scikit-learn estimator."""

    runs: Runs
    estimator: BaseEstimator

    @cached_property
    def _weight_parameters(self) -> list[str]:
        return find_weight_parameters(self.estimator)

    @cached_property
    def _seed_parameters(self) -> list[str]:
        return find_seed_parameters(self.estimator)

    @property
    def supports_weights(self) -> bool:
        return bool(self._weight_parameters)

    def split_batches(self, T: int, n_features: int) -> list[slice]:
        return [slice(0, T)]

    def fit_samples(self, counts: Ints, features: Ints, keys: RngKeys) -> Block:
        if self.runs.w is not None and not self.supports_weights:
            raise ValueError(
                f"sample_weight was passed, but {type(self.estimator).__name__}.fit does not accept it."
            )
        models = [
            self._fit_member(run, counts[t, run], features[t, run], self.runs.w, keys[t, run : run + 1])
            for t, run in np.ndindex(keys.shape)
        ]
        return ModelBatch(models, features.reshape(len(models), -1), self.runs.n_classes, self.runs.schema)

    def fit_weighted(self, w: Floats, keys: RngKeys, resample: bool) -> tuple[Block, np.ndarray]:
        n_runs, n, d = self.runs.X.shape
        counts = draw_counts_by_weight(~keys, w) if resample else np.ones(w.shape, dtype=np.intp)
        # Weights with mean 1 keep a model's regularisation as strong as it is on unweighted rows.
        weights, features = None if resample else w * n, np.tile(np.arange(d), (n_runs, 1))
        models = [
            self._fit_member(run, counts[run], features[run], weights, keys[run : run + 1])
            for run in range(n_runs)
        ]
        fitted = ModelBatch(models, features, self.runs.n_classes, self.runs.schema)
        predict = fitted.predict_labels if self.runs.n_classes else fitted.predict_outputs
        return fitted, np.array(
            [predict(X, slice(run, run + 1)).ravel() for run, X in enumerate(self.runs.X)]
        )

    def _fit_member(
        self, run: int, counts: Ints, features: Ints, w: Floats | None, key: RngKeys
    ) -> BaseEstimator:
        rows = np.arange(len(counts)).repeat(counts)
        X = self.runs.schema.restore_columns(self.runs.X[run][np.ix_(rows, features)], features)
        seeds = spawn_keys(key, len(self._seed_parameters))[0] >> 33
        settings = dict(zip(self._seed_parameters, seeds.tolist(), strict=True))
        weights = {} if w is None else dict.fromkeys(self._weight_parameters, w[run, rows])
        # A Pipeline accepts `step__sample_weight` arguments only with metadata routing disabled.
        with config_context(enable_metadata_routing=False if weights else None):
            return fit_clone(self.estimator, X, self.runs.y[run, rows], self.runs.schema, settings, **weights)


def find_weight_parameters(estimator: BaseEstimator, is_last: bool = True) -> list[str]:
    """Return the names of the `fit` arguments that take sample weights; [] if the final step takes none.

    In a Pipeline, the last step receives the weights, and so does any other step that has requested them.
    """
    if isinstance(estimator, Pipeline):
        *earlier_steps, (last_name, last_step) = estimator.steps
        parameters = [f"{last_name}__{parameter}" for parameter in find_weight_parameters(last_step, is_last)]
        if is_last and not parameters:
            return []
        return parameters + [
            f"{name}__{parameter}"
            for name, step in earlier_steps
            for parameter in find_weight_parameters(step, False)
        ]
    if not hasattr(estimator, "fit") or not has_fit_parameter(estimator, "sample_weight"):
        return []
    # Transformers such as StandardScaler request `sample_weight` automatically. Only an explicit
    # `set_fit_request` counts, so that boosting weights do not change the preprocessing by default.
    with config_context(enable_metadata_auto_requests=False):
        receives_weights = is_last or get_routing_for_object(estimator).consumes("fit", ["sample_weight"])
    return ["sample_weight"] if receives_weights else []


def find_seed_parameters(estimator: BaseEstimator) -> list[str]:
    """Return the names of the `random_state` parameters of `estimator`, including nested ones."""
    return [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]


type Learner = TreeLearner | ModelLearner
