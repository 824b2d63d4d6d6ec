"""The inputs and the result of the split search on one level."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.trees.grower.segments import Segments
from ensemble_core.trees.keys import RngKeys


@dataclass(frozen=True)
class TreeSettings:
    max_depth: int | None = None
    min_samples_leaf: int = 1
    max_features: int | None = None  # the number of candidates drawn at each node; None uses all features
    random_thresholds: bool = False
    # `grow_trees` ignores the next two settings. Its callers use them to prune the grown trees.
    max_leaf_nodes: int | None = None
    ccp_alpha: float = 0.0

    @property
    def is_random(self) -> bool:
        return self.random_thresholds or self.max_features is not None


class Level(NamedTuple):
    """The nodes to split, from all the trees of a batch. Each node has a segment of `order`."""

    order: Ints  # (features, rows): ids, sorted within each node; (1, rows) and unsorted for random trees
    nodes: Segments
    keys: RngKeys  # one per node, or empty if the trees are not random
    features: Ints  # (candidates, nodes): each node's candidates, or (features, 1) if all nodes use all


class Splits(NamedTuple):
    is_valid: Bools  # (nodes,), like `feature` and `threshold`
    feature: Ints
    threshold: Floats
    rows: Ints  # the row ids of all the left children, then those of all the right children
    children: Segments  # of `rows`


def interpolate_threshold(low: Floats, high: Floats, fraction: Floats | float) -> Floats:
    """Interpolate a threshold with low <= threshold < high, even if `low` and `high` are adjacent floats."""
    threshold = np.maximum(low * (1 - fraction) + high * fraction, low)
    np.copyto(threshold, low, where=threshold >= high)
    return threshold
