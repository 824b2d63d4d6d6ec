"""The diagram of a base learner's tree, for the detail card that opens from its thumbnail."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from html import escape

import numpy as np

from ensemble_core import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from ensemble_core.arrays import Floats
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_core.methods.members import Member
from ensemble_core.methods.tree import SingleTree
from ensemble_core.protocols import HasMembers, Predictor, implements
from ensemble_core.trees import Node, tree_nodes
from ensemble_ui.plots.tree_diagram import build_impurity_diagram
from ensemble_ui.settings.combining import get_member_titles
from ensemble_ui.settings.data import Data


def render_member_rules(model: Predictor, index: int, data: Data) -> str:
    """Return the HTML of the detail card for base learner `index`. Names from `data` are escaped."""
    assert implements(model, HasMembers)
    index = min(max(index, 0), len(model.estimators_) - 1)
    member, titles = model.estimators_[index], get_member_titles(model, data)
    heading = f"<h4>Base learner {index + 1}{f': {escape(titles[index])}' if titles else ''}</h4>"
    trees = _get_trees(member)
    if not trees:
        return f"{heading}<p>This base learner is not a tree, so it has no rules to show.</p>"
    sample_counts, w, note = _get_training_sample(model, index, len(data.y))
    if isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        is_boosted, targets = True, list(model.residuals_[index].T)
    else:
        is_boosted, targets = False, [data.y]
    parts = []
    for k, (tree, y) in enumerate(zip(trees, targets, strict=True)):
        if len(trees) > 1:
            parts.append(f"<p><b>Class {escape(data.class_names[k])}</b></p>")
        parts.append(_render_diagram(tree.root(), data, y, sample_counts, w, is_boosted))
    if is_boosted:
        note += " A leaf shows its step, and MSE is that of the pseudo-residuals."
    guide = f"Point at a node to see its region, or at a point to see its path. {note}"
    return f"{heading}{''.join(parts)}<p><small>{guide}</small></p>"


def _get_trees(member: Predictor) -> Sequence[Member | SingleTree]:
    if isinstance(member, Member):
        return member.trees
    return [member] if isinstance(member, SingleTree) else []


def _get_training_sample(model: Predictor, index: int, row_count: int) -> tuple[np.ndarray, Floats, str]:
    """Return each row's sample count and weight for base learner `index`, and a note for the user."""
    ones = np.ones(row_count, dtype=int)
    if isinstance(model, AdaBoostClassifier | AdaBoostRegressor):
        return ones, model.sample_weights_[index], "The impurities use this round's point weights."
    if isinstance(model, AveragingEnsemble):
        sample_counts = model.sample_counts_[index].astype(int)
    elif isinstance(model, GradientBoostingClassifier | GradientBoostingRegressor):
        sample_counts = model.rows_used_[index].astype(int)
    else:
        return ones, ones.astype(float), ""
    return sample_counts, sample_counts.astype(float), "The counts are of this tree's own sample."


def _render_diagram(
    root: Node, data: Data, y: np.ndarray, sample_counts: np.ndarray, w: Floats, is_boosted: bool
) -> str:
    criterion = root._trees.criterion
    nodes = tree_nodes(root, data.X, y, "gini" if criterion == "error" else criterion, w)
    if criterion == "error":
        for node in nodes:
            node.impurity = 1 - node.value.max()
    # Leaves show the fitted tree's values, which differ from the recomputed means for a boosting step or a
    # tree that was fitted to a resample. The loop lists the fitted nodes in breadth-first order.
    fitted_nodes = [root]
    for fitted_node in fitted_nodes:
        fitted_nodes += filter(None, (fitted_node.left, fitted_node.right))
    node_values = [
        node.value if node.children else fitted_node.value
        for node, fitted_node in zip(nodes, fitted_nodes, strict=True)
    ]
    diagram = build_impurity_diagram(nodes, data, criterion, "main", node_values, sample_counts, is_boosted)
    return f'<div data-diagram="{escape(json.dumps(asdict(diagram)))}"></div>'
