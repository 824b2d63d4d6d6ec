"""The charts and the table beside an AdaBoost round."""

import math

import numpy as np

from ensemble_core.analysis.rounds import compute_exponential_loss, compute_optimal_alpha
from ensemble_core.arrays import Ints
from ensemble_ui.player import (
    Axis,
    Cursor,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Seek,
    Segments,
    Text,
)
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_error_curves,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.phases import build_round_table, index_by_round_and_point
from ensemble_ui.topics.adaboost.metrics import AdaBoostMetrics

MIN_PLOTTED_WEIGHT = 1e-4  # relative to the initial weight
MARGIN_STEPS = 100
MAX_TABLE_POINTS = 10  # the maximum number of point columns in one table


def build_error_panel(run: AdaBoostMetrics) -> Panel:
    metrics, measure = run.metrics, ErrorMetric.from_data(run.data)
    curves = build_error_curves(metrics)
    tile_values = {
        f"{curve.label.capitalize()} error": (IndexedValue(curve.values), measure.format) for curve in curves
    }
    # The bound starts far above both errors, so including it in the axis range would flatten their curves.
    y = build_value_axis(
        measure.name, *(1.25 * np.asarray(curve.values) for curve in curves), format=measure.tick_format
    )
    if "bound" in metrics:
        curves.append(Curve("bound on training error, Z₁Z₂…", metrics["bound"], "gold", dash=True))
        tile_values["Bound"] = (IndexedValue(metrics["bound"]), measure.format)
    return build_curves_panel("side", "Errors", curves, y, text=build_metric_tiles(tile_values))


def build_alpha_panel(run: AdaBoostMetrics) -> Panel:
    e, alpha = run.metrics["error"], run.formula_alphas
    curves = [
        Curve("weighted error e", e, "bad"),
        Curve("learner weight α", alpha),
        Curve("the error at which α is 0", run.chance_error, "muted", True),
    ]
    summary = build_metric_tiles(
        {
            "Weighted error e": (IndexedValue(e), ".4g"),
            "Learner weight α": (IndexedValue(run.metrics["alpha"]), ".4f"),
        }
    )
    return build_curves_panel(
        "side", "e and α", curves, build_value_axis("e and α", e, alpha, run.chance_error), text=summary
    )


def build_exponential_loss_panel(run: AdaBoostMetrics) -> Panel:
    """Plot the round's exponential loss as a function of alpha, and mark its minimum."""
    K, e, applied_alpha = run.data.n_classes, run.metrics["error"], run.formula_alphas
    optimal_alpha = compute_optimal_alpha(e, K)
    alpha_grid = np.linspace(0, min(1.8 * np.nanmax([*optimal_alpha, *applied_alpha, 0.5]), 700), 80)
    correct_loss, mistake_loss = compute_exponential_loss(e[:, None], alpha_grid, K)
    min_loss = np.add(*compute_exponential_loss(e, optimal_alpha, K))
    layers: list[Layer] = [
        Lines(alpha_grid, IndexedValue(correct_loss), "good", 2, dash=True),
        # The y-axis ends at 1.5, so clipping the loss at 9 is invisible.
        Lines(alpha_grid, IndexedValue(np.minimum(mistake_loss, 9)), "bad", 2, dash=True),
        Lines(alpha_grid, IndexedValue(np.minimum(correct_loss + mistake_loss, 9)), "ink", 3),
        Segments(
            IndexedValue(optimal_alpha), 0, IndexedValue(optimal_alpha), IndexedValue(min_loss), "accent", 2
        ),
        Points(IndexedValue(optimal_alpha), IndexedValue(min_loss), "accent", size=7),
        Labels(
            IndexedValue(optimal_alpha),
            IndexedValue(min_loss),
            IndexedValue(optimal_alpha),
            ".4f",
            "accent",
            15,
            "left",
            (6, -17),
        ),
    ]
    legend = [
        LegendEntry("correct points", "good", "dash"),
        LegendEntry("mistakes", "bad", "dash"),
        LegendEntry("their sum"),
        LegendEntry("minimum", "accent", "point"),
    ]
    if run.model.learning_rate != 1:
        layers.append(
            Points(
                IndexedValue(applied_alpha),
                IndexedValue(np.add(*compute_exponential_loss(e, applied_alpha, K))),
                "gold",
                size=6,
            )
        )
        legend.append(LegendEntry("α after the learning rate", "gold", "point"))
    correct_exponent, mistake_exponent = (
        (r"-\alpha", r"\alpha") if K == 2 else (rf"-{2 * (K - 1)}\alpha/{K}", rf"2\alpha/{K}")
    )
    text = Text(
        "<p>A larger α lowers the loss of correct points, and raises the loss of mistakes.</p>"
        rf"<p>$\text{{loss}} = (1 - [[e:.4g]]) \, \exp({{{correct_exponent}}}) + "
        rf"[[e:.4g]] \, \exp({mistake_exponent})$</p>",
        e=IndexedValue(e),
    )
    x, y = Axis("learner weight α", 0, alpha_grid[-1]), Axis("exponential loss (1 before the round)", 0, 1.5)
    return Panel("side", "Why α", x, y, layers, legend=legend, text=text)


def build_margin_distribution_panel(run: AdaBoostMetrics) -> Panel:
    """Plot the cumulative distribution of the margins, as in Schapire and others."""
    n = run.plot.total_point_count
    ranks = np.unique(np.linspace(0, n - 1, MARGIN_STEPS).round().astype(int))
    edge = np.full((run.round_count, 1), 1.0)
    x = np.hstack([-edge, run.margins[:, ranks].repeat(2, axis=1), edge])
    y = np.concatenate([[0], (ranks + 1) / n]).repeat(2)
    min_margin = IndexedValue(run.metrics["smallest_margin"])
    layers: list[Layer] = [Segments(0, 0, 0, 1.02, "muted")]
    legend = [LegendEntry("this round", "accent"), LegendEntry("smallest", "bad", "point")]
    if len(zero_error_rounds := np.flatnonzero(run.metrics["train_mistakes"] == 0)):
        layers.append(Lines(x[zero_error_rounds[0]], y, "gold", 2, dash=True))
        legend.append(
            LegendEntry(f"round {zero_error_rounds[0] + 1}, the first with no mistakes", "gold", "dash")
        )
    layers += [Lines(IndexedValue(x), y, "accent", 3), Points(min_margin, 0, "bad", size=6)]
    tile_values = {
        "Smallest margin": (min_margin, ".3f"),
        "Median margin": (IndexedValue(run.metrics["median_margin"]), ".3f"),
        "Training error": (IndexedValue(run.metrics["train_error"]), ".1%"),
    }
    x_axis = Axis("margin (the true class's lead in the vote)", -1.03, 1.03)
    y_axis = Axis("points at or below this margin", -0.03, 1.02, format=".0%")
    return Panel(
        "side", "Margins", x_axis, y_axis, layers, legend=legend, text=build_metric_tiles(tile_values)
    )


def build_margins_by_round_panel(run: AdaBoostMetrics, area: str) -> Panel:
    curves = [
        Curve("smallest", run.metrics["smallest_margin"], "bad"),
        Curve("median", run.metrics["median_margin"]),
        Curve("points below 0 are misclassified", 0.0, "muted", dash=True),
    ]
    return build_curves_panel(
        area, "Margins by round", curves, build_value_axis("margin", *(curve.values for curve in curves))
    )


def build_noise_panel(run: AdaBoostMetrics, flipped_fraction: float) -> Panel:
    """Plot the flipped labels' total weight against `flipped_fraction`, their fraction of the points."""
    flipped_weight = run.metrics["flipped_weight"]
    curves = [
        Curve("wrong labels' share of the weight", flipped_weight, "bad"),
        Curve("their share of the points", flipped_fraction, "muted", True),
    ]
    summary = build_metric_tiles(
        {
            "Wrong labels (×)": (flipped_fraction, ".1%"),
            "Their total weight": (IndexedValue(flipped_weight), ".1%"),
        }
    )
    return build_curves_panel(
        "side",
        "Noise",
        curves,
        build_value_axis("share", flipped_weight, flipped_fraction, format=".0%"),
        text=summary,
    )


def build_point_weight_panel(run: AdaBoostMetrics) -> Panel:
    """Plot the followed point's weight at the start of each round."""
    weights, n, rounds = run.weights, run.plot.total_point_count, np.arange(1.0, run.round_count + 2)
    low, high = max(weights.min() * n, MIN_PLOTTED_WEIGHT) / 1.5, weights.max() * n * 1.5
    steps = (1, 2, 5) if high / low < 300 else (1,)
    ticks = {step * 10.0**power: f"{step * 10.0**power:g}" for power in range(-4, 4) for step in steps}
    layers = [
        Segments(0, 1, run.round_count + 2, 1, dash=True),
        Lines(rounds, IndexedValue(weights, ("all", "pick"), scale=n), "accent"),
        Cursor(IndexedValue(rounds, round_offset=1)),
        Points(
            IndexedValue(rounds), index_by_round_and_point(weights, factor=n), "accent", size=5, hollow=True
        ),
        Points(
            IndexedValue(rounds, round_offset=1), index_by_round_and_point(weights, 1, n), "accent", size=5
        ),
    ]
    tile_values = {
        "Point": (run.plot.point_number, "d"),
        "Weight before": (index_by_round_and_point(weights), ".4g"),
        "Weight after": (index_by_round_and_point(weights, 1), ".4g"),
    }
    legend = [
        LegendEntry("before this round", "accent", "hollow"),
        LegendEntry("after it", "accent", "point"),
    ]
    y = Axis("weight ÷ initial weight", low, high, log=True, ticks=ticks, margin=66)
    x = build_round_axis(len(rounds))
    return Panel(
        "side",
        "Point",
        x,
        y,
        layers,
        legend=legend,
        pointer=Seek(rounds[:-1]),
        text=build_metric_tiles(tile_values),
    )


def build_weight_tables(run: AdaBoostMetrics) -> list[Panel]:
    """Tabulate the weights at the start of each round, with one panel for every `MAX_TABLE_POINTS` points."""
    n, highlight_label = (
        run.plot.total_point_count,
        "the learner's mistakes" if run.data.n_classes else "losses above ½",
    )
    if n <= MAX_TABLE_POINTS:
        title = f"Point weights at the start of each round. Red marks {highlight_label}."
        return [Panel("table", title, text=_build_weight_table(run, np.arange(n)))]
    chunks = np.array_split(np.arange(n), math.ceil(n / MAX_TABLE_POINTS))
    return [
        Panel("table", f"Weights {chunk[0] + 1} to {chunk[-1] + 1}", text=_build_weight_table(run, chunk))
        for chunk in chunks
    ]


def _build_weight_table(run: AdaBoostMetrics, point_indices: Ints) -> Text:
    """Build one row for each round, and a last row with the weights after the final update."""
    weights = run.weights[:, point_indices]
    is_mistake = np.vstack([run.losses[:, point_indices] > 0.5, np.zeros(len(point_indices), bool)])
    columns = [("e", "[[error@:.4f]]"), ("α", "[[alpha@:.4f]]"), ("Z", "[[normalizer@:.4g]]")]
    names = ["error", "alpha", "normalizer"]
    if run.data.n_classes:
        columns.append(("Ensemble's mistakes", "[[train_mistakes@:d]]"))
        names.append("train_mistakes")
    values = {name: np.append(run.metrics[name], np.nan) for name in names}
    values |= {"right": np.where(is_mistake, np.nan, weights), "wrong": np.where(is_mistake, weights, np.nan)}
    columns += [
        (f"w<sub>{number}</sub>", f'[[right@.{i}:.5f]]<b data-tone="bad">[[wrong@.{i}:.5f]]</b>')
        for i, number in enumerate(point_indices + 1)
    ]
    return build_round_table(columns, values, 4, bad="bad")
