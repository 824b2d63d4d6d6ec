"""Pruning of grown trees. Each `select_*` rule maps the gains (nodes,) to a mask of the splits to keep."""

import heapq
from itertools import count

import numpy as np

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.trees.batch import Branches


def select_best_first(branches: Branches, gains: Floats, max_leaves: int | None) -> Bools:
    """Starting from the root, split the leaf with the highest gain until there are `max_leaves` leaves."""
    if max_leaves is None:
        return np.ones(len(gains), dtype=bool)
    is_kept, left, counter = np.zeros(len(gains), dtype=bool), branches.left, count()
    for root in branches.roots.tolist():
        # Among equal gains, the leaf that entered the heap first is split first.
        heap = [(0.0, next(counter), root)] if left.item(root) != root else []
        for _ in range(max_leaves - 1):
            if not heap:
                break
            _, _, node = heapq.heappop(heap)
            is_kept[node] = True
            for child in (left.item(node), left.item(node) + 1):
                if left.item(child) != child:
                    heapq.heappush(heap, (-gains.item(child), next(counter), child))
    return is_kept


def select_by_cost_complexity(branches: Branches, gains: Floats, alpha: float, is_candidate: Bools) -> Bools:
    """Select the smallest subtree, within `is_candidate`, that minimises impurity + alpha * leaves."""
    # The tolerance ensures that an alpha from the pruning path prunes its split despite rounding.
    cost, net_gain = alpha * (1 + 1e-9), np.zeros(len(gains))
    for nodes in reversed(branches.split_levels):
        left = branches.left[nodes]
        subtree_gain = gains[nodes] - cost + net_gain[left] + net_gain[left + 1]
        net_gain[nodes] = is_candidate[nodes] * np.maximum(subtree_gain, 0)
    return net_gain > 0


def select_by_min_gain(branches: Branches, gains: Floats, gamma: float, is_candidate: Bools) -> Bools:
    """XGBoost's rule: from the bottom up, remove each split into two leaves whose gain is below gamma."""
    is_kept = np.zeros(len(gains), dtype=bool)
    for nodes in reversed(branches.split_levels):
        left = branches.left[nodes]
        is_kept[nodes] = is_candidate[nodes] & ((gains[nodes] >= gamma) | is_kept[left] | is_kept[left + 1])
    return is_kept


def prune_branches(branches: Branches, is_kept: Bools) -> tuple[Branches, Ints]:
    """Return the trees with only the splits in `is_kept`, and each old node's new node index.

    A removed node maps to the new leaf that contains its rows.
    """
    old_indices = np.arange(len(is_kept))
    target_node, is_split, depth = old_indices.copy(), np.zeros(len(is_kept), dtype=bool), 0
    for nodes in branches.split_levels:
        is_split[nodes] = is_kept[nodes] & (target_node[nodes] == nodes)
        if is_split[nodes].any():
            depth += 1
        removed = nodes[~is_split[nodes]]
        target_node[branches.left[removed]] = target_node[branches.left[removed] + 1] = target_node[removed]
    is_retained = target_node == old_indices
    new_indices = is_retained.cumsum() - 1
    feature = np.where(is_split, branches.feature, 0)[is_retained]
    threshold = np.where(is_split, branches.threshold, np.inf)[is_retained]
    left = new_indices[np.where(is_split, branches.left, old_indices)[is_retained]]
    return Branches(new_indices[branches.roots], feature, threshold, left, depth), new_indices[target_node]


def prune_weakest_links(parent: Ints, gains: Floats, is_split: Bools) -> tuple[Floats, Floats]:
    """Prune one tree to its root, always at the node with the lowest impurity increase per removed leaf.

    Parents must precede their children, and the root's parent is -1. Returns the alpha of each step, and
    the impurity that the step adds.
    """
    subtree_gain, subtree_splits = gains.copy(), is_split.astype(float)
    children: list[list[int]] = [[] for _ in parent]
    for node in range(len(parent) - 1, 0, -1):
        subtree_gain[parent[node]] += subtree_gain[node]
        subtree_splits[parent[node]] += subtree_splits[node]
        children[parent[node]].append(node)
    alpha = np.where(is_split, subtree_gain / np.maximum(subtree_splits, 1), np.inf)
    alphas, impurity_increases = [], []
    while alpha[0] < np.inf:
        node = int(alpha.argmin())
        gain, n_splits = subtree_gain[node], subtree_splits[node]
        alphas.append(alpha[node])
        impurity_increases.append(gain)
        stack = [node]
        while stack:
            removed = stack.pop()
            alpha[removed] = np.inf
            stack += [child for child in children[removed] if alpha[child] < np.inf]
        while (node := parent[node]) >= 0:
            subtree_gain[node] -= gain
            subtree_splits[node] -= n_splits
            alpha[node] = subtree_gain[node] / subtree_splits[node]
    # Rounding must not make an alpha negative, or smaller than the one before it.
    return np.maximum.accumulate(np.maximum(alphas, 0.0)), np.array(impurity_increases)
