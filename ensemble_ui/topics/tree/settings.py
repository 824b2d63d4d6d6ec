"""The settings of the Decision tree page."""

from dataclasses import replace
from functools import partial
from typing import Any

from ensemble_core.analysis.subtrees import prune_at_alphas
from ensemble_core.trees import cart
from ensemble_core.trees.nodes import IMPURITIES
from ensemble_core.trees.pruning import prune_weakest_links
from ensemble_ui.settings import learners
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.topic import View
from ensemble_ui.topics.tree import grow, manual_split, move, prune
from ensemble_ui.topics.tree.metrics import TreeModel

VIEW = Choice(
    "view",
    "View",
    "Which part of the page to show.",
    "grow",
    {"grow": "Grow a tree", "try": "Try it yourself", "prune": "Prune it", "move": "Move one point"},
    style="tabs",
)
CRITERION = replace(
    learners.CRITERION.restrict_options("gini", "entropy"),
    help="How the mix of classes in a node is measured. In scikit-learn: criterion.",
    is_advanced=False,
)
MAX_LEAVES = Number(
    "leaves",
    "Maximum leaves",
    "If the tree would have more, only the splits that gain most are made. In scikit-learn: max_leaf_nodes.",
    256,
    2,
    256,
    stops=(2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256),
    is_advanced=True,
    affects_runtime=True,
)
MOVED_POINT = Number(
    "moved", "Point to move", "Its number. Point at any point on the plot to see its number.", 1, 1, 2
)
DISTANCE = Number(
    "distance",
    "Distance",
    "How far the point moves along the x-axis, as a share of the plot's width.",
    0.1,
    -0.5,
    0.5,
    0.01,
)

HEADLINES = {
    "grow": "A tree tries every cut, takes the one with the purest two sides, and repeats on each side.",
    "try": "Place the first cut yourself. How close can you get to the best one?",
    "prune": "A full tree fits the noise. Pruning removes the splits that are worth least.",
    "move": "A small change to the data can change one split, and so every split below it.",
}


def build_view(form: Form) -> View:
    tab = form.read_setting(VIEW)
    data, form = read_data(form, points=100), form.create_section("Model")
    criterion = form.read_setting(CRITERION) if data.n_classes else "squared_error"
    code: list[Any] = [IMPURITIES[criterion], cart.candidate_splits]
    if tab == "try":
        splits, show_best = form.read_setting(manual_split.SPLIT), form.read_setting(manual_split.SHOW_BEST)
        scene_builder = partial(
            manual_split.build_scene, data=data, criterion=criterion, splits=splits, show_best=show_best
        )
        return View(data, HEADLINES[tab], scene_builder, code)
    model = _read_tree(form, data, criterion, None if tab == "prune" else 3)
    if tab == "prune":
        return View(
            data,
            HEADLINES[tab],
            partial(prune.build_scene, model=model, data=data),
            [prune_weakest_links, prune_at_alphas],
        )
    scene_builder = partial(grow.build_scene, model=model, data=data)
    if tab == "move":
        point_number = form.read_setting(replace(MOVED_POINT, high=len(data.y)))
        distance = form.read_setting(DISTANCE)
        scene_builder = partial(
            move.build_scene, model=model, data=data, point_number=point_number, distance=distance
        )
    return View(data, HEADLINES[tab], scene_builder, [*code, cart.grow_cart])


def _read_tree(form: Form, data: Data, criterion: str, default_depth: int | None) -> TreeModel:
    return learners.build_tree(
        data,
        criterion=criterion,
        max_depth=form.read_setting(replace(learners.DEPTH, default=default_depth)),
        min_samples_leaf=form.read_setting(replace(learners.MIN_SAMPLES_LEAF, is_advanced=False)),
        max_leaf_nodes=form.read_setting(MAX_LEAVES),
    )
