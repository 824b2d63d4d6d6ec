"""The Pairs tab: two members' decision boundaries, contingency table and four diversity measures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_core.analysis import PairDiversity, all_pairs, average_over_pairs, pair_diversity
from ensemble_core.analysis.pairs import MEASURES
from ensemble_core.methods.base import StagedVotingClassifier
from ensemble_ui.player import (
    Axis,
    Bars,
    Disagreement,
    LegendEntry,
    Panel,
    Ramp,
    Raster,
    Scene,
    SetOnClick,
    Surface,
    Text,
)
from ensemble_ui.player.equations import format_equation
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.fitting import describe_early_stop, fit_estimator
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.plots.scoring import EvaluationSample
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError

FIRST_COLOR, SECOND_COLOR = "accent", "good"
MEASURE_NAMES = dict(zip(MEASURES, ("disagreement", "correlation ρ", "Q", "kappa κ"), strict=True))
COUNTING_NAMES = {"labels": "predicted labels", "right": "right and wrong"}

CONTINGENCY_TABLE_HTML = """
<table width="100%"><tr><th></th><th colspan="2" data-tone="two">Learner [[second:d]]</th></tr>
<tr><th data-tone="one">Learner [[first:d]]</th><th>[[plus]]</th><th>[[minus]]</th></tr>
<tr><th>[[plus]]</th><td><i>a</i> = <b>[[a:d]]</b></td><td><i>b</i> = <b>[[b:d]]</b></td></tr>
<tr><th>[[minus]]</th><td><i>c</i> = <b>[[c:d]]</b></td><td><i>d</i> = <b>[[d:d]]</b></td></tr></table>
<p><small>There are <i>n</i> = [[n:d]] [[sample]] points.</small></p>
"""
ROW_STYLE = (  # A flex row wraps on a narrow screen, unlike a table row.
    "display: flex; flex-wrap: wrap; gap: 0.3em; align-items: baseline; padding: 0.35em 0;"
    "justify-content: end; border-top: 1px solid var(--grid)"
)
# For each measure: its LaTeX formula, and the same formula as an expression over the slots.
MEASURE_FORMULAS = {
    "disagreement": (r"\frac{b + c}{n}", "(b + c) / n"),
    "correlation": (
        r"\frac{ad - bc}{\sqrt{(a+b)(a+c)(c+d)(b+d)}}",
        "(a * d - b * c) / sqrt(ab * ac * cd * bd)",
    ),
    "q": (r"\frac{ad - bc}{ad + bc}", "(a * d - b * c) / (a * d + b * c)"),
    "kappa": (r"\frac{p_1 - p_2}{1 - p_2}", "(p1 - p2) / (1 - p2)"),
}
AGREEMENT_HTML = (
    rf"<p>Agreement <i>p</i>₁ = (a + d) / n<br>"
    rf"$\displaystyle = {format_equation('(a + d) / n', 'p1:.3f')}$</p>"
    "<p>Agreement by chance <i>p</i>₂ =<br>((a + b)(a + c) + (c + d)(b + d)) / n²<br>"
    rf"$\displaystyle = {format_equation('(ab * ac + cd * bd) / n ** 2', 'p2:.3f')}$</p>"
)


@dataclass(frozen=True, eq=False)
class PairSetup:
    data: Data
    estimator: StagedVotingClassifier
    first_number: int  # 1-based, like second_number
    second_number: int
    counting: str
    measure: str


def build_scene(setup: PairSetup) -> Scene:
    data, model, evaluation_set = (
        setup.data,
        fit_estimator(setup.estimator, setup.data),
        EvaluationSample.from_data(setup.data),
    )
    labels = model.member_predictions(evaluation_set.X)
    if max(setup.first_number, setup.second_number) > len(labels):
        raise UserFacingError(
            f"{describe_early_stop(model, data)} Choose learners up to {len(labels)}, or lower Tree depth."
        )
    i, j = setup.first_number - 1, setup.second_number - 1
    pairs = all_pairs(labels, evaluation_set.y if setup.counting == "right" else None)
    pair, measure_matrix = pairs.get_pair(i, j), getattr(pairs, setup.measure)
    means, undefined_counts = average_over_pairs(measure_matrix)

    # The largest predicted label is the positive class of the contingency table.
    if setup.counting == "labels":
        outcome_names = data.class_names if labels.any() else data.class_names[::-1]
    else:
        outcome_names = ("wrong", "right")
    slots = _build_slots(setup, pair, evaluation_set, *outcome_names)
    rows = "".join(
        rf'<div style="{ROW_STYLE}"><b style="margin-right: auto">{MEASURE_NAMES[name]}</b>'
        rf"$\displaystyle {formula}$"
        rf"<span>$\displaystyle = {format_equation(expression, f'{name}:.3f')}$</span></div>"
        for name, (formula, expression) in MEASURE_FORMULAS.items()
    )
    alternative_pair = pair_diversity(
        labels[i], labels[j], None if setup.counting == "right" else evaluation_set.y
    )
    caption = Text(
        "<p>Over all pairs, the mean [[name]] is <b>[[mean:.3f]]</b>[[left_out]].</p>"
        "<p><small>Counting [[other]] instead, this pair has "
        "disagreement [[disagreement:.3f]], ρ [[correlation:.3f]], Q [[q:.3f]], κ [[kappa:.3f]].</small></p>",
        name=MEASURE_NAMES[setup.measure],
        mean=means[-1],
        left_out=f" ({undefined_counts[-1]} undefined, left out)" if undefined_counts[-1] else "",
        other=next(name for id, name in COUNTING_NAMES.items() if id != setup.counting),
        **{name: getattr(alternative_pair, name) for name in MEASURES},
    )
    plot = DataPlot(data)
    metrics = {name: slots[name] for name in ("first", "second", *"abcd", *MEASURES)}
    metrics |= {f"mean_{name}": average_over_pairs(getattr(pairs, name))[0][-1] for name in MEASURES}
    return Scene(
        rounds=1,
        panels=[
            _build_boundary_panel(setup, model, plot),
            _build_heat_map(setup, measure_matrix),
            Panel(
                "counts",
                f"Counting {COUNTING_NAMES[setup.counting]}",
                text=Text(CONTINGENCY_TABLE_HTML + AGREEMENT_HTML, **slots),
            ),
            Panel("workings", "", text=Text(rows, **slots)),
        ],
        grid=["main heat counts", "main workings workings"],
        columns="1.86fr 1.1fr 1fr",
        rows="1fr auto",
        narrow_layout=(["main heat counts", "main workings workings"], "1.45fr 0.9fr 1.15fr", "1fr auto"),
        caption=caption,
        metrics={name: [value] for name, value in metrics.items()},
    )


def _build_slots(
    setup: PairSetup,
    pair: PairDiversity,
    evaluation_set: EvaluationSample,
    negative_name: str,
    positive_name: str,
) -> dict[str, Any]:
    a, b, c, d = pair.a, pair.b, pair.c, pair.d
    return {
        **{name: getattr(pair, name) for name in (*"abcd", *MEASURES)},
        "ab": a + b,
        "ac": a + c,
        "cd": c + d,
        "bd": b + d,
        "n": len(evaluation_set.y),
        "p1": pair.agreement,
        "p2": pair.chance_agreement,
        "plus": positive_name[:10],
        "minus": negative_name[:10],
        "first": setup.first_number,
        "second": setup.second_number,
        "one": FIRST_COLOR,
        "two": SECOND_COLOR,
        "sample": evaluation_set.name,
    }


def _build_boundary_panel(setup: PairSetup, model: StagedVotingClassifier, plot: DataPlot) -> Panel:
    member_surfaces = compute_prediction_surfaces(model, setup.data)[1]
    assert not (member_surfaces is None or isinstance(member_surfaces, np.ndarray))
    first = Surface(member_surfaces, stage=setup.first_number - 1, fill=False, boundary=FIRST_COLOR)
    second = Surface(member_surfaces, stage=setup.second_number - 1, fill=False, boundary=SECOND_COLOR)
    points = plot.build_test_points(alpha=0.8) if setup.data.has_test else plot.build_training_points()
    layers = [Disagreement(first, second, color="gold", alpha=0.35), points, first, second]
    legend = [
        LegendEntry(f"learner {setup.first_number}", FIRST_COLOR),
        LegendEntry(f"learner {setup.second_number}", SECOND_COLOR),
    ]
    legend += [LegendEntry("they disagree", "gold", "area"), *plot.build_legend()]
    return plot.build_panel("main", "Two base learners’ boundaries", layers, legend=legend, pointer=None)


def _build_heat_map(setup: PairSetup, measure_matrix: np.ndarray) -> Panel:
    T = len(measure_matrix)
    off_diagonal = measure_matrix[~np.eye(T, dtype=bool) & np.isfinite(measure_matrix)]
    low, high = (float(off_diagonal.min()), float(off_diagonal.max())) if len(off_diagonal) else (0.0, 1.0)
    ramp = Ramp("amount", low, high) if low < high else Ramp("amount", min(low, 0), max(high, 1))
    ticks = {float(t): str(t) for t in sorted({1, (T + 1) // 2, T})}
    x_axis, y_axis = (
        Axis(label, 0.5, T + 0.5, ticks=ticks, grid=False, margin=38) for label in ("first learner", "second")
    )
    half_width = max(0.5, T / 60)
    selection_box = Bars(
        setup.first_number - half_width,
        setup.first_number + half_width,
        setup.second_number - half_width,
        setup.second_number + half_width,
        "orange",
        True,
    )
    legend = [LegendEntry(MEASURE_NAMES[setup.measure], ramp)]
    if np.isnan(measure_matrix).any():
        legend.append(LegendEntry("undefined", "muted", "area"))
    layers = [Surface(Raster.from_scores(measure_matrix[None], smooth=False), ramp, stage=0), selection_box]
    pointer = SetOnClick("first", "second", integer=True)
    return Panel(
        "heat", "All pairs: click one", x_axis, y_axis, layers, legend=legend, pointer=pointer, square=True
    )
