"""The charts and the table beside a round of gradient boosting."""

from dataclasses import replace

import numpy as np

from ensemble_core.methods.losses import HuberLoss, LogLoss, MultinomialLoss
from ensemble_ui.player import Axis, Labels, Layer, LegendEntry, Lines, Panel, Points, Segments
from ensemble_ui.player.equations import remove_rounding_error
from ensemble_ui.plots.charts import Curve, build_curves_panel, build_error_curves, build_value_axis
from ensemble_ui.plots.phases import build_round_table
from ensemble_ui.plots.split_text import format_split
from ensemble_ui.topics.gradient_boosting.metrics import LOSS_TITLES, BoostingMetrics


def build_loss_history_panel(run: BoostingMetrics, area: str) -> Panel:
    metrics, comparison = run.metrics, run.comparison
    curves = build_error_curves(metrics, "loss")
    validation_curves = [curve for curve in curves if curve.label == "validation"]
    if comparison:
        sample, label = ("validation", "validation") if validation_curves else ("train", "training")
        curves.append(Curve(f"{comparison.label}, {label}", metrics[f"rival_{sample}_loss"], "gold"))
        validation_curves += curves[-1:] if validation_curves else []
    y = build_value_axis(LOSS_TITLES[run.model.loss], *(curve.values for curve in curves))
    # Cap the axis at 3 times the first round's loss, or a diverging run would flatten the early rounds.
    y = replace(y, high=min(y.high, 3 * np.nanmax([np.ravel(curve.values)[0] for curve in curves]) or y.high))
    panel = build_curves_panel(area, "Loss by round", curves, y)
    marks: list[Layer] = []
    labels: list[Layer] = []
    for curve in validation_curves if run.round_count > 1 else []:
        best_round, min_loss = int(np.argmin(curve.values)) + 1, float(np.min(curve.values))
        height = min_loss + (0.7 if curve.color == "gold" else 0.45) * (y.high - min_loss)
        align, x_offset = ("right", -4) if best_round > run.round_count / 2 else ("left", 4)
        marks += [
            Segments(best_round, min_loss, best_round, height, curve.color, dash=True),
            Points(best_round, min_loss, curve.color, hollow=True),
        ]
        labels.append(
            Labels(
                best_round,
                height,
                f"best: round {best_round}",
                color=curve.color,
                align=align,
                offset=(x_offset, 0),
            )
        )
    return replace(panel, layers=[*panel.layers, *marks, *labels])


def build_loss_function_panel(run: BoostingMetrics, area: str) -> Panel:
    """Plot the loss function and its negative gradient, in units in which Huber's delta is 1."""
    loss, u = run.model.loss_, np.linspace(-3, 3, 240)
    ticks = {-2.0: "−2", 0.0: "0", 2.0: "2"}
    if isinstance(loss, HuberLoss):
        loss, ticks = replace(loss, delta=1.0), {-1.0: "−δ", 0.0: "0", 1.0: "δ"}
    elif isinstance(loss, MultinomialLoss):
        loss = LogLoss()  # of the true class against all the others
    y, F = (np.ones_like(u), u) if run.data.n_classes else (u, np.zeros_like(u))
    layers = [
        Segments(-3, 0, 3, 0),
        Lines(u, loss.value(y, F), "ink"),
        Lines(u, loss.negative_gradient(y, F), "bad"),
    ]
    x_axis = Axis("true class's score" if run.data.n_classes else "y − F", -3, 3, ticks=ticks)
    y_axis = Axis(
        "", -0.3 if run.data.n_classes else -2.2, 3, ticks={-2.0: "−2", 0.0: "0", 2.0: "2"}, margin=26
    )
    return Panel(
        area,
        LOSS_TITLES[run.model.loss].capitalize(),
        x_axis,
        y_axis,
        layers,
        legend=[LegendEntry("loss"), LegendEntry("r = −gradient", "bad")],
    )


def build_stump_table(run: BoostingMetrics, area: str) -> Panel:
    """Tabulate each regression stump's split and leaf values, as in the textbook's worked example."""
    roots = [member.root() for member in run.model.estimators_]
    target_scale = np.abs(run.data.y).max()
    values = {
        "split": [format_split(root, run.data, 8) if root.left else "none" for root in roots],
        "yes": remove_rounding_error([(root.left or root).value[0] for root in roots], target_scale),
        "no": remove_rounding_error([(root.right or root).value[0] for root in roots], target_scale),
        "sum": run.metrics["summed_squared_error"],
    }
    columns = [
        ("Split", "[[split@]]"),
        ("Value if true", "[[yes@:.3g]]"),
        ("Value if false", "[[no@:.3g]]"),
        ("Sum of squared errors", "[[sum@:.4g]]"),
    ]
    return Panel(area, "The stumps", text=build_round_table(columns, values, 4))
