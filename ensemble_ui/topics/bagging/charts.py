"""The charts beside a round of bagging, and the members' predictions at the query point."""

import math

import numpy as np

from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Panel,
    Points,
    Segments,
    Text,
    Value,
)
from ensemble_ui.player.equations import choose_number_format
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.charts import (
    Curve,
    ErrorMetric,
    build_curves_panel,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)
from ensemble_ui.plots.phases import build_gauge
from ensemble_ui.topics.bagging.metrics import BaggingMetrics

MAX_NUMBERED_VOTES = 120
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def build_error_panel(run: BaggingMetrics) -> Panel:
    measure = ErrorMetric.from_data(run.data)
    curve_specs = [
        ("test", "test_error", "accent"),
        ("validation", "validation_error", "blue"),
        ("out of bag", "oob_error", "good"),
        ("average learner", "mean_member_error", "gold"),
        ("single model", "single_error", "ink"),
        ("training", "train_error", "muted"),
    ]
    curves = [
        Curve(label, run.metrics[name], color, dash=name == "single_error")
        for label, name, color in curve_specs
        if np.isfinite(run.metrics.get(name, np.nan)).any()
    ]
    y = build_value_axis(measure.name, *(curve.values for curve in curves), format=measure.tick_format)
    # Training error, the last curve, is optimistic, so it gets a tile only if there is no other curve.
    tile_curves = curves[:-1] or curves
    summary = build_metric_tiles(
        {curve.label.capitalize(): (IndexedValue(curve.values), measure.format) for curve in tile_curves}
    )
    return build_curves_panel(
        "side",
        "Errors",
        curves,
        y,
        build_round_axis(run.round_count, "number of base learners"),
        text=summary,
    )


def build_out_of_bag_panel(run: BaggingMetrics) -> Panel:
    oob_fractions, mean = run.metrics["oob_share"], run.metrics["mean_oob_share"]
    n, sample_size = run.plot.total_point_count, run.sample_size
    formula = (
        f"(1 − 1/{n}){str(sample_size).translate(SUPERSCRIPTS)}"
        if run.model.bootstrap
        else f"1 − {sample_size}/{n}"
    )
    curves = [
        Curve("mean so far", mean),
        Curve(f"expected, {formula}", run.oob_probability, "gold", dash=True),
    ]
    tile_values = {
        "This sample": (IndexedValue(oob_fractions), ".1%"),
        "Mean so far": (IndexedValue(mean), ".1%"),
        "Expected": (run.oob_probability, ".1%"),
    }
    return build_curves_panel(
        "side",
        "Out of bag",
        curves,
        build_value_axis("share of the points out of bag", oob_fractions, run.oob_probability, format=".0%"),
        build_round_axis(run.round_count, "number of base learners"),
        layers=[Points(np.arange(1.0, run.round_count + 1), oob_fractions, "muted", size=3, hollow=True)],
        legend=[
            LegendEntry("one sample", "muted", "hollow"),
            LegendEntry("mean so far", "accent"),
            LegendEntry(curves[1].label, "gold", "dash"),
        ],
        text=build_metric_tiles(tile_values),
    )


def _build_added_mask(run: BaggingMetrics) -> Value:
    """Return, for each member, 1 if it has been added to the ensemble and 0 otherwise."""
    return run.plot.select_latest_stage(np.tri(run.round_count, dtype=np.uint8), 0)


def _build_prediction_axis(run: BaggingMetrics) -> Axis:
    """Use the main plots' y range, so that heights are comparable, extended to cover every prediction."""
    low, high = run.data.y_range
    return Axis(
        run.data.target_name, min(low, run.member_predictions.min()), max(high, run.member_predictions.max())
    )


def build_prediction_gauge(run: BaggingMetrics) -> Panel:
    """Draw the prediction at the query point: a stacked bar of classes, or the members' values and mean."""
    if not run.data.n_classes:
        mean, axis = run.plot.select_latest_stage(run.ensemble_predictions), _build_prediction_axis(run)
        # Jitter by multiples of the golden ratio, which spreads any number of members evenly.
        jitter = 1.2 * (np.arange(run.round_count) * 0.618 % 1) - 0.6
        layers: list[Layer] = [
            Bars(-0.8, 0.8, axis.low, axis.high, "card"),
            Points(
                jitter, run.member_predictions, "orange", size=3.5, weight=_build_added_mask(run), alpha=0.7
            ),
            Segments(-1, mean, 1, mean, "accent", 3),
            Labels(0, axis.high, mean, ".3g", "accent", 15, offset=(0, 10)),
        ]
        return build_gauge("Mean at +", layers, axis.low, axis.high)
    probabilities, classes = run.ensemble_predictions, np.arange(run.data.n_classes)
    plot, tops = run.plot, probabilities.cumsum(axis=1)
    label_values = np.where(probabilities < 0.05, np.nan, probabilities)
    layers = [
        Bars(-0.8, 0.8, 0, 1, "grid"),
        Bars(
            -0.8,
            0.8,
            plot.select_latest_stage(tops - probabilities, 0),
            plot.select_latest_stage(tops, 0),
            classes,
        ),
        Labels(
            0,
            plot.select_latest_stage(tops - probabilities / 2),
            plot.select_latest_stage(label_values),
            ".0%",
            "paper",
            15,
            halo=False,
        ),
    ]
    return build_gauge("Soft vote" if run.has_soft_votes else "Vote at +", layers)


def build_votes_panel(run: BaggingMetrics) -> Panel:
    """Plot each member's prediction at the query point."""
    data, member_indices = run.data, np.arange(run.round_count)
    coordinates_text = ", ".join(
        f"{truncate_name(name, 16)} = {value:{choose_number_format(bounds)}}"
        for name, value, bounds in zip(data.feature_names, run.query_point, data.bounds, strict=True)
    )
    slots: dict[str, Value] = {"where": coordinates_text.replace("= -", "= −")}
    if not data.n_classes:
        text = Text("<p>Each base learner's prediction at the cross, where [[where]].</p>", **slots)
        layers: list[Layer] = [Points(member_indices + 1, run.member_predictions, "orange", size=4)]
        legend = [LegendEntry("one base learner", "orange", "point"), LegendEntry("mean so far", "accent")]
        curves = [Curve("mean so far", run.ensemble_predictions)]
        x = build_round_axis(run.round_count, "number of base learners")
        return build_curves_panel(
            "side", "Votes", curves, _build_prediction_axis(run), x, layers=layers, legend=legend, text=text
        )
    column_count = max(5, math.ceil(math.sqrt(run.round_count)))
    cell_x, cell_y = member_indices % column_count, -(member_indices // column_count)
    is_added = _build_added_mask(run)
    layers = [
        Points(cell_x, cell_y, "grid", size=50 / column_count),
        Points(
            cell_x,
            cell_y,
            run.member_predictions,
            run.member_predictions,
            size=min(125 / column_count, 20),
            weight=is_added,
        ),
    ]
    if run.round_count <= MAX_NUMBERED_VOTES:
        numbers = run.plot.select_latest_stage(np.where(np.tri(run.round_count), member_indices + 1, np.nan))
        layers.append(Labels(cell_x, cell_y, numbers, color="paper", halo=False))
    counts = run.plot.select_latest_stage(run.vote_counts, 0)
    counts_text = " · ".join(
        f'[[name{k}]] <b data-tone="class{k}">[[votes.{k}:d]]</b>' for k in range(data.n_classes)
    )
    for k, name in enumerate(data.class_names):
        slots |= {f"name{k}": truncate_name(name, 12), f"class{k}": k}
    soft_voting_note = (
        " Soft voting averages probabilities instead, so its winner can differ." if run.has_soft_votes else ""
    )
    text = Text(
        f"<p>Each base learner's class at [[where]].</p><p>Hard votes: {counts_text}.{soft_voting_note}</p>",
        votes=counts,
        **slots,
    )
    x, y = Axis(None, -0.7, column_count - 0.3), Axis(None, 0.3 - column_count, 0.7)
    return Panel("side", "Votes", x, y, layers, legend=run.plot.build_legend(), text=text)
