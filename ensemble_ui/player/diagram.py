"""The diagram of a tree, which `web/diagram.js` lays out, folds and links to a plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from ensemble_ui.player.values import Value


@dataclass(frozen=True, eq=False)
class Diagram:
    """Each sequence has one entry per node. Several trees may share them; `root` selects the visible tree.

    Hovering over a node highlights its region on the plot in `area`, and hovering over a point of that plot
    highlights its path. A frame is `round * phase_count + phase`, counted from 0.
    """

    area: str
    left: Sequence[int]  # the child for x[feature] <= threshold, or 0 for a leaf; the right is left + 1
    feature: Sequence[int]
    threshold: Sequence[float]
    sample_count: Sequence[float]  # sets the width of the branch from the parent
    split_text: Sequence[str]  # the text of a node's card while it has children
    leaf_text: Sequence[str]
    color: Sequence[str | int]  # of a leaf
    class_counts: Sequence[Sequence[int]] = ()  # shown as a card's second line and as a bar
    split_frame: Sequence[int] = ()  # the first frame in which the node has children; by default 0
    prune_frame: Sequence[int] = ()  # the frame that prunes them, or -1; they fade one frame earlier
    root: Value = 0
    focus: Value = -1  # a node to outline and keep in view
    follows_pick: bool = False  # highlights the path of `Scene.pick` until the user selects a point
