"""The captions of a split: for each phase, a sentence and a formula with its values substituted."""

from collections.abc import Mapping, Sequence

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.trees.nodes import ImpurityNode
from ensemble_ui.player import ByPhase, IndexedValue, Value
from ensemble_ui.player.equations import (
    choose_number_format,
    format_cases,
    format_equation,
    remove_rounding_error,
)
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.phases import CaptionTemplate, build_phase_caption
from ensemble_ui.plots.split_search import SplitSearch
from ensemble_ui.plots.tree_diagram import format_node_split, get_impurities
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.tree.metrics import CRITERION_NAMES

MAX_CLASS_TERMS = 4  # the maximum number of classes for which the impurity formula is expanded


def get_impurity_format(data: Data) -> str:
    """Return the format specification for an impurity."""
    return ".3f" if data.n_classes else ".3g"


def compute_split_metrics(
    nodes: Sequence[ImpurityNode], split_indices: Sequence[int], data: Data
) -> dict[str, Floats]:
    """Return the metrics of the nodes at `split_indices`, each as an array with one entry per split."""
    sizes, impurity = np.array([len(node.rows) for node in nodes]), get_impurities(nodes, data)
    left, right = np.array([nodes[index].children for index in split_indices]).T
    split_impurity = (sizes[left] * impurity[left] + sizes[right] * impurity[right]) / sizes[split_indices]
    return {
        "feature": np.array([nodes[index].feature for index in split_indices]) + 1,
        "threshold": np.array([nodes[index].threshold for index in split_indices]),
        "node_points": sizes[split_indices],
        "left_points": sizes[left],
        "right_points": sizes[right],
        "impurity": impurity[split_indices],
        "left_impurity": impurity[left],
        "right_impurity": impurity[right],
        "split_impurity": split_impurity,
        "gain": remove_rounding_error(impurity[split_indices] - split_impurity, impurity[split_indices]),
    }


def format_split_equation(data: Data) -> str:
    """Format a split's weighted impurity and gain. The slots come from `compute_split_metrics`."""
    format_spec = get_impurity_format(data)
    mean = "left_points / node_points * left_impurity + right_points / node_points * right_impurity"
    mean_equation = format_equation(mean, f"split_impurity:{format_spec}")
    return (
        rf"$\frac{{n_L}}{{n}} I_L + \frac{{n_R}}{{n}} I_R = {mean_equation}$, "
        f"so the <b>gain</b> is ${format_equation('impurity - split_impurity', f'gain:{format_spec}')}$"
    )


def build_captions(
    split_nodes: Sequence[ImpurityNode], search: SplitSearch, metrics: Mapping[str, Floats], criterion: str
) -> ByPhase:
    data = search.plot.data
    # A list is serialized as float64, which the difference of two close impurities needs.
    slots: dict[str, Value] = {name: IndexedValue(values.tolist()) for name, values in metrics.items()}
    slots |= {
        "depth": IndexedValue([node.depth for node in split_nodes]),
        "question": IndexedValue([format_node_split(node, data) for node in split_nodes]),
        "cuts": IndexedValue(search.candidate_counts.sum(axis=1)),
        "outcome": IndexedValue(_classify_outcomes(search, metrics)),
    }
    phase_texts = [
        _describe_node(split_nodes, data, criterion, slots),
        _describe_search(search, slots),
        _describe_best_split(data),
    ]
    return ByPhase(tuple(build_phase_caption(*lines, slots) for lines in phase_texts))


def _describe_node(
    nodes: Sequence[ImpurityNode], data: Data, criterion: str, slots: dict[str, Value]
) -> CaptionTemplate:
    """Describe the node's impurity, and add the values that the text needs to `slots`."""
    sentence = (
        "The outlined node, at depth [[depth:d]], holds "
        f"<b>n = [[node_points:d]]</b> points. Its impurity $I$ is their <b>{CRITERION_NAMES[criterion]}</b>"
    )
    if not data.n_classes:
        slots["mean"] = IndexedValue([node.value[0] for node in nodes])
        slots["squares"] = IndexedValue([node.impurity * len(node.rows) for node in nodes])
        equation = format_equation("squares / node_points", "impurity:.3g")
        return (
            f"{sentence} around their mean, [[mean:{choose_number_format(data.y, 3)}]].",
            rf"$I = \frac{{1}}{{n}} \Sigma_i (y_i - \text{{mean}})^2 = {equation}$",
        )
    # An absent class contributes 0 to the impurity, so the formula omits it.
    nonzero_fractions = [node.value[node.value > 0] for node in nodes]
    class_fractions = np.array([np.resize(fractions, MAX_CLASS_TERMS) for fractions in nonzero_fractions])
    slots["shares"] = IndexedValue(class_fractions.tolist())
    slots["counts"] = IndexedValue(np.rint(class_fractions.T * [len(node.rows) for node in nodes]).T.tolist())
    slots["present"] = IndexedValue(
        [min(len(fractions), MAX_CLASS_TERMS + 1) - 2 for fractions in nonzero_fractions]
    )
    latex = r"1 - \Sigma_k \, p_k^2" if criterion == "gini" else r"-\Sigma_k \, p_k \log_2 p_k"
    equations = [
        format_equation(_build_impurity_expression(criterion, K), "impurity:.3f")
        for K in range(2, MAX_CLASS_TERMS + 1)
    ]
    formulas = [f"$I = {latex} = {equation}$" for equation in [*equations, "[[impurity:.3f]]"]]
    return f"{sentence}, where $p_k$ is the share of class $k$.", format_cases("present", *formulas)


def _build_impurity_expression(criterion: str, K: int) -> str:
    if criterion == "gini":
        return "1" + "".join(f" - counts[{k}] ** 2 / node_points ** 2" for k in range(K))
    return f"-({' + '.join(f'shares[{k}] * ln(shares[{k}])' for k in range(K))}) / ln(2)"


def _describe_search(search: SplitSearch, slots: dict[str, Value]) -> CaptionTemplate:
    """Describe the best threshold of each feature, and add the values that the text needs to `slots`."""
    data, results = search.plot.data, []
    for j, curves in enumerate(search.curves):
        slots |= {
            f"name{j}": truncate_name(data.feature_names[j], 24),
            f"at{j}": IndexedValue(curves.best_x.tolist()),
            f"least{j}": IndexedValue(curves.best_y.tolist()),
            f"none{j}": IndexedValue(search.candidate_counts[:, j] == 0),
        }
        minimum_text = (
            f"the lowest is <b>[[least{j}:{get_impurity_format(data)}]]</b>, "
            f"at [[at{j}:{choose_number_format(data.bounds[j])}]]"
        )
        results.append(f"Along [[name{j}]], {format_cases(f'none{j}', minimum_text, 'no cut is allowed')}.")
    return (
        "A threshold is tried halfway between neighbouring values. Each cut is scored by the <b>weighted "
        "impurity</b> of its two sides. Cuts tried: [[cuts:d]].",
        " ".join(results),
    )


def _classify_outcomes(search: SplitSearch, metrics: Mapping[str, Floats]) -> list[int]:
    """Return, for each split, 2 if its gain is 0, 1 if the two features tie, and 0 otherwise."""
    first, last = search.curves[0].best_y, search.curves[-1].best_y
    ties = (np.abs(first - last) <= 1e-10 * metrics["impurity"]) & (len(search.curves) > 1)
    return np.where(metrics["gain"] == 0, 2, ties).tolist()


def _describe_best_split(data: Data) -> CaptionTemplate:
    remark = format_cases(
        "outcome",
        "",
        "The two features tie, so the first is used.",
        "No cut gains anything here, but a later split may.",
    )
    return (
        "The best cut is <b>[[question]]</b>. Of the points, it sends [[left_points:d]] left ($L$) and "
        f"[[right_points:d]] right ($R$). {remark}",
        format_split_equation(data),
    )
