"""A fitted tree's nodes, and its errors as it grows or is pruned."""

import numpy as np

from ensemble_core import DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_core.analysis.splits import SplitScores, score_splits_by_impurity
from ensemble_core.analysis.subtrees import compute_subtree_errors
from ensemble_core.arrays import Bools, Floats
from ensemble_core.trees import tree_nodes
from ensemble_core.trees.nodes import ImpurityNode
from ensemble_ui.player.equations import ROUNDING_TOLERANCE
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError

type TreeModel = DecisionTreeClassifier | DecisionTreeRegressor

CRITERION_NAMES = {"gini": "Gini impurity", "entropy": "entropy", "squared_error": "mean squared error"}


def fit_tree_nodes(model: TreeModel, data: Data) -> list[ImpurityNode]:
    """Fit `model` and return its nodes. Raise `UserFacingError` if the tree has no split."""
    nodes = tree_nodes(fit_estimator(model, data).root(), data.X, data.y, model.criterion)
    if len(nodes) > 1:
        return nodes
    if not np.ptp(data.y):
        raise UserFacingError("Every training point has the same target, so the tree has nothing to split.")
    if not np.ptp(data.X, axis=0).any():
        raise UserFacingError("All the training points lie at one place, so no cut can separate them.")
    raise UserFacingError(
        f"No useful cut leaves {model.min_samples_leaf} or more of the {len(data.y)} training points on each "
        "side. Lower Minimum samples per leaf, or use more points."
    )


def get_node_values(nodes: list[ImpurityNode]) -> Floats:
    return np.array([node.value for node in nodes])


def score_candidate_splits(
    node: ImpurityNode, data: Data, criterion: str, min_samples_leaf: int = 1
) -> list[SplitScores]:
    """Return the candidate splits of `node` and their impurities, for each feature."""
    y = data.y[node.rows]
    return [score_splits_by_impurity(x, y, criterion, min_samples_leaf) for x in data.X[node.rows].T]


def compute_stage_errors(
    nodes: list[ImpurityNode], is_split: Bools, data: Data, include_validation: bool
) -> dict[str, Floats]:
    """Return the errors at each stage of `is_split`. Only synthetic data has a validation set."""
    samples = {"train_error": (data.X, data.y), "test_error": (data.X_test, data.y_test)}
    if include_validation and data.validation:
        samples["validation_error"] = data.validation
    errors = {
        name: compute_subtree_errors(nodes, is_split, *sample, bool(data.n_classes))
        for name, sample in samples.items()
    }
    # Set rounding residue to 0, or an exact fit would be printed with an error such as 1e-31.
    tolerance = (ROUNDING_TOLERANCE * np.abs(data.y).max()) ** 2
    return {name: error * (error > tolerance) for name, error in errors.items()}
