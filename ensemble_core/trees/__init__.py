"""Decision trees. `cart` is the textbook algorithm, and `grower` grows the same trees in batches."""

from ensemble_core.trees.batch import Node, Trees
from ensemble_core.trees.leaves import LeafSum
from ensemble_core.trees.nodes import tree_nodes

__all__ = ["LeafSum", "Node", "Trees", "tree_nodes"]
