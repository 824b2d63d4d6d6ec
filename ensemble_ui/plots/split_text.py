"""Formats a tree's split as text."""

import math

from ensemble_core.trees import Node
from ensemble_core.trees.nodes import NodeRecord
from ensemble_ui.player.text import truncate_name
from ensemble_ui.settings.data import Data


def format_split(node: Node | NodeRecord, data: Data, max_name_length: int = 16) -> str:
    """Return "feature ≤ threshold" as plain text, with enough digits to locate it on the plot."""
    assert node.feature is not None and node.threshold is not None, "node must not be a leaf"
    low, high = data.bounds[node.feature]
    digits = 3 + max(0, int(math.log10(max(abs(node.threshold), 1e-300) / (high - low))) + 1)
    threshold = f"{node.threshold:.{digits}g}".replace("-", "−")
    return f"{truncate_name(data.feature_names[node.feature], max_name_length)} ≤ {threshold}"
