"""Trees as leaf rectangles, so that an ensemble's prediction surface is a sum of constant rectangles."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.trees.batch import Branches


@dataclass(frozen=True)
class LeafSum:
    """A tree model as R rectangles, low < x <= high, sorted by stage.

    The score at x after stage t is ``offset + scale[t] * total``, where ``total`` sums `value` over the
    rectangles that contain x and have ``stage <= t``. The output of member t alone is ``member_scale[t]``
    times the same sum over ``stage == t``. C is 1 for regression and for two classes, and otherwise the
    number of classes.

    Parameters
    ----------
    stage : ndarray of shape (R,)
        The index of the stage that each rectangle belongs to.
    low, high : ndarray of shape (R, n_features)
        The lower and upper bounds of each rectangle, which may be infinite.
    value : ndarray of shape (R, C)
        The term that each rectangle adds to the sum.
    offset : ndarray of shape (C,)
        The constant term of the score.
    scale : ndarray of shape (n_stages,)
        The factor that converts the sum up to a stage to the ensemble's score.
    member_scale : ndarray of shape (n_stages,)
        The factor that converts the sum within a stage to that member's output.
    logits : bool
        Whether a score is gradient boosting's raw F instead of a probability.
    """

    stage: Ints
    low: Floats
    high: Floats
    value: Floats
    offset: Floats
    scale: Floats
    member_scale: Floats
    logits: bool


def compute_leaf_mask(branches: Branches) -> Bools:
    return branches.left == np.arange(len(branches.left))


def compute_leaf_rectangles(branches: Branches, n_features: int) -> tuple[Ints, Ints, Floats]:
    """Return each leaf's tree index (R,), node index (R,) and bounds (R, 2, d), sorted by tree.

    The second axis of the bounds holds the low corner, then the high corner.
    """
    nodes = branches.roots
    tree_index = np.empty(len(branches.left), dtype=np.intp)
    tree_index[nodes] = np.arange(len(nodes))
    bounds = np.empty((len(branches.left), 2, n_features))
    bounds[nodes] = [[-np.inf], [np.inf]]
    is_leaf = compute_leaf_mask(branches)
    while len(nodes := nodes.compress(~is_leaf.take(nodes))):
        left, feature, threshold = branches.left[nodes], branches.feature[nodes], branches.threshold[nodes]
        right = left + 1
        tree_index[left] = tree_index[right] = tree_index[nodes]
        bounds[left] = bounds[right] = bounds.take(nodes, axis=0)
        bounds[left, 1, feature] = bounds[right, 0, feature] = threshold
        nodes = np.concatenate([left, right])
    leaves = np.flatnonzero(is_leaf)
    leaves = leaves[tree_index[leaves].argsort(kind="stable")]
    return tree_index[leaves], leaves, bounds.take(leaves, axis=0)
