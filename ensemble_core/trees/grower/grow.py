"""The grower's entry point, which chooses a growth strategy. All strategies give the same trees."""

import numpy as np

from ensemble_core.arrays import Bools, Ints
from ensemble_core.trees.batch import Branches
from ensemble_core.trees.grower import complete_tree
from ensemble_core.trees.grower.by_level import grow_by_level
from ensemble_core.trees.grower.by_node import grow_by_node
from ensemble_core.trees.grower.criteria import ClassCriterion, Criterion, RegressionCriterion
from ensemble_core.trees.grower.inputs import TreeInputs
from ensemble_core.trees.grower.level import TreeSettings
from ensemble_core.trees.grower.segments import Segments
from ensemble_core.trees.keys import NO_KEYS, RngKeys

# The grower is fastest with about this many array elements per batch. More do not fit in the CPU cache.
BATCH_CELLS = 700_000
# With more class sums than this, merging runs of one class saves more time than growing by node.
MAX_BY_NODE_SUMS = 10_000

# Freeing a block of this size raises glibc's dynamic mmap and trim thresholds. Otherwise glibc returns each
# level's memory to the operating system, and has to request it again.
np.empty(30_000_000, dtype=np.uint8)


def compute_batch_size(n_rows: int, n_features: int, n_classes: int, settings: TreeSettings) -> int:
    """Return the number of trees per batch that is fastest to grow."""
    # Beyond 4 classes, the extra NumPy calls of smaller batches cost more than the cache misses they avoid.
    sums_per_row = 1 + min(max(n_classes, 2), 4)
    return max(1, BATCH_CELLS // (n_rows * (settings.max_features or n_features) * sums_per_row))


# A split with an empty child is scored, which divides by zero, before it is marked invalid.
@np.errstate(divide="ignore", invalid="ignore")
def grow_trees(
    inputs: TreeInputs,
    criterion: Criterion,
    settings: TreeSettings,
    keys: RngKeys = NO_KEYS,
    row_mask: Bools | None = None,
) -> tuple[Branches, Ints]:
    """Grow a batch of trees, without pruning them.

    Parameters
    ----------
    inputs : TreeInputs
        The sorted features of each tree.
    criterion : Criterion
        The targets and weights of each tree, and the score function.
    settings : TreeSettings
        The stopping rules and the randomisation.
    keys : ndarray of shape (n_trees,), optional
        One random key per tree. Required if `settings.is_random`.
    row_mask : ndarray of shape (n_trees, n_rows), optional
        The rows that each tree is grown on. If None, every tree uses all the rows.

    Returns
    -------
    branches : Branches
        The nodes and split rules of the trees.
    leaf : ndarray of shape (n_trees, n_rows)
        The node index of each row's leaf. It is 0 for the rows that `row_mask` excludes.
    """
    n_trees, n = len(inputs.first_ids), inputs.n
    order = np.arange(n_trees * n)[None] if settings.is_random else inputs.order
    if row_mask is not None:
        order = order.compress(row_mask.take(order).ravel()).reshape(len(order), -1)
    merges_runs = isinstance(criterion, ClassCriterion) and criterion.merges_runs
    is_merging_faster = merges_runs and order.size * criterion.K > MAX_BY_NODE_SUMS
    if n_trees == 1 and not settings.is_random and not is_merging_faster:
        return _grow_one_tree(inputs, order, criterion, settings)

    roots = np.arange(n_trees)
    branches = Branches(roots, np.zeros_like(roots), np.full(n_trees, np.inf), roots, depth=0)
    sizes = np.full(n_trees, n) if row_mask is None else np.count_nonzero(row_mask, axis=1)
    keys = keys if settings.is_random else NO_KEYS
    return grow_by_level(inputs, branches, roots, order, Segments(sizes), keys, criterion, settings)


def _grow_one_tree(
    inputs: TreeInputs, order: Ints, criterion: Criterion, settings: TreeSettings
) -> tuple[Branches, Ints]:
    """Grow the top levels as a complete tree or by node, to save NumPy calls, and the rest by level."""
    result, min_samples_leaf = None, settings.min_samples_leaf
    depth = min(settings.max_depth or complete_tree.MAX_DEPTH, complete_tree.MAX_DEPTH)
    is_unweighted_regression = isinstance(criterion, RegressionCriterion) and not criterion.is_weighted
    has_ties = inputs.data.has_ties
    if is_unweighted_regression and complete_tree.is_fastest(order, depth, min_samples_leaf, has_ties):
        result = complete_tree.grow_complete_tree(inputs, order, criterion, depth, min_samples_leaf)
    if result:
        branches, leaf = result
        is_finished = branches.depth < depth or depth == settings.max_depth
    else:
        branches, leaf, is_finished = grow_by_node(
            inputs, order, criterion, settings.max_depth, min_samples_leaf
        )
    if is_finished:
        return branches, leaf

    # A stable sort by leaf keeps each leaf's rows in order, and NumPy sorts small integer types fastest.
    row_leaves = leaf.astype(np.min_scalar_type(len(branches.left))).take(order)
    order = np.take_along_axis(order, row_leaves.argsort(kind="stable"), axis=1)
    sizes = np.bincount(row_leaves[0])
    leaves = sizes.nonzero()[0]
    segments = Segments(sizes[leaves])
    return grow_by_level(inputs, branches, leaves, order, segments, NO_KEYS, criterion, settings)
