"""The node cards of a tree diagram: each node's split or prediction, and its statistics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.trees import Node
from ensemble_core.trees.nodes import ImpurityNode, NodeRecord
from ensemble_ui.player import Diagram
from ensemble_ui.player.equations import ROUNDING_TOLERANCE, choose_number_format
from ensemble_ui.plots.split_text import format_split
from ensemble_ui.settings.data import Data

MAX_FEATURE_NAME_LENGTH = 60  # in characters
CRITERION_LABELS = {"gini": "Gini", "entropy": "entropy", "squared_error": "MSE", "error": "error"}
MAX_COUNTED_CLASSES = 5  # With more classes, a count for each would make the cards too wide.


class NodeCard(NamedTuple):
    """A leaf shows `prediction` and `notes`. An internal node shows its split, `notes` and `split_notes`."""

    prediction: str
    color: str | int
    notes: Sequence[str]
    split_notes: Sequence[str] = ()


def format_node_value(value: float, spec: str = ".3g") -> str:
    """Format `value` with a Unicode minus sign, and with no positive exponent below 1e9."""
    text = f"{value + 0.0:{spec}}"
    if "e+" in text and abs(value) < 1e9:
        text = f"{value:{'+' if spec[0] == '+' else ''}.0f}"
    return text.replace("-", "−")


def format_node_split(node: Node | NodeRecord, data: Data) -> str:
    """Format the split of `node`, allowing MAX_FEATURE_NAME_LENGTH characters for the feature's name."""
    return format_split(node, data, MAX_FEATURE_NAME_LENGTH)


def build_diagram(
    trees: Sequence[Sequence[NodeRecord]], cards: Sequence[NodeCard], data: Data, area: str, **options: Any
) -> Diagram:
    """Return a diagram of `trees`. `cards` has one entry per node, in the order of the trees.

    `options` overrides properties of the diagram.
    """
    nodes = [node for tree in trees for node in tree]
    root_indices = np.cumsum([0, *map(len, trees[:-1])]).repeat([len(tree) for tree in trees]).tolist()
    defaults: dict[str, Any] = {"sample_count": [len(node.rows) for node in nodes]}
    return Diagram(
        area,
        left=[
            root_index + node.children[0] if node.children else 0
            for root_index, node in zip(root_indices, nodes, strict=True)
        ],
        feature=[node.feature or 0 for node in nodes],
        threshold=[node.threshold or 0.0 for node in nodes],
        split_text=[
            "\n".join([format_node_split(node, data), *card.notes, *card.split_notes])
            if node.children
            else ""
            for node, card in zip(nodes, cards, strict=True)
        ],
        leaf_text=["\n".join([card.prediction, *card.notes]) for card in cards],
        color=[card.color for card in cards],
        **defaults | options,
    )


def get_impurities(nodes: Sequence[ImpurityNode], data: Data) -> Floats:
    """Return each node's impurity, or 0 if it is only rounding error, as in a leaf of equal targets."""
    values = np.array([node.impurity for node in nodes])
    return values * (values > (ROUNDING_TOLERANCE * np.abs(data.y).max()) ** 2)


def build_impurity_diagram(
    nodes: Sequence[ImpurityNode],
    data: Data,
    criterion: str,
    area: str = "main",
    node_values: Sequence[Floats] = (),
    sample_counts: np.ndarray | None = None,
    is_boosted: bool = False,
    **options: Any,
) -> Diagram:
    """Return a diagram of one tree whose cards show each node's impurity.

    `node_values` overrides the nodes' own values. `sample_counts` is the multiplicity of each row, by default
    1. If `is_boosted`, the values are steps and are printed with a sign.
    """
    sample_counts = np.ones(len(data.y), dtype=int) if sample_counts is None else sample_counts
    sizes = [int(sample_counts[node.rows].sum()) for node in nodes]
    is_classification = criterion != "squared_error"
    shows_class_counts = is_classification and data.n_classes <= MAX_COUNTED_CLASSES
    spec = "+.3g" if is_boosted else choose_number_format(data.y, 3)
    cards = []
    for index, (size, impurity) in enumerate(zip(sizes, get_impurities(nodes, data).tolist(), strict=True)):
        value = node_values[index] if len(node_values) else nodes[index].value
        notes = [] if shows_class_counts else [f"n = {size}"]
        impurity_text = (
            format_node_value(round(impurity, 3), "g") if is_classification else format_node_value(impurity)
        )
        notes.append(f"{CRITERION_LABELS[criterion]} {impurity_text}")
        k = int(value.argmax())
        cards.append(
            NodeCard(data.class_names[k], k, notes)
            if is_classification
            else NodeCard(format_node_value(value[0], spec), "accent", notes)
        )
    if shows_class_counts:
        options["class_counts"] = [
            np.bincount(data.y[node.rows].astype(np.intp), sample_counts[node.rows], data.n_classes)
            .astype(int)
            .tolist()
            for node in nodes
        ]
    return build_diagram([nodes], cards, data, area, sample_count=sizes, **options)
