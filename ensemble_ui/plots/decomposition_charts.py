"""Charts of an additive decomposition: stacked areas, a waterfall and a colour-coded equation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Segments,
    Text,
)
from ensemble_ui.player.equations import Equation
from ensemble_ui.plots.charts import build_value_axis

FILL_ALPHA = 0.72


@dataclass(frozen=True, eq=False)
class Term:
    """One value, or one row of values, per round. If `sign` is -1, the term is subtracted."""

    label: str
    values: Floats
    color: str
    sign: int = 1

    @property
    def legend_entry(self) -> LegendEntry:
        label = f"{self.label} (subtracted)" if self.sign < 0 else self.label
        return LegendEntry(label, self.color, "area")


def accumulate_terms(terms: Sequence[Term]) -> list[Floats]:
    """Return the cumulative sums of the signed terms, starting with 0."""
    return list(np.cumsum([0 * terms[0].values, *(term.sign * term.values for term in terms)], axis=0))


def build_stacked_areas(x: Floats, terms: Sequence[Term]) -> list[Layer]:
    """Stack `terms` over `x`. The areas are static for 1-D values, and vary by round for 2-D values."""
    edges = [
        edge if edge.ndim == 1 else IndexedValue(edge, quantized=True) for edge in accumulate_terms(terms)
    ]
    return [
        Lines(x, top, term.color, base=base, alpha=FILL_ALPHA if term.sign > 0 else 0.9)
        for term, base, top in zip(terms, edges, edges[1:], strict=False)
    ]


def build_waterfall(area: str, title: str, terms: Sequence[Term], total: Term, y: Axis, spec: str) -> Panel:
    """Return a panel with one bar per term, each starting where the last ended, and a bar for `total`."""
    edges, bars = accumulate_terms(terms), [*terms, total]
    starts = np.column_stack([*edges[:-1], edges[0]])
    ends = np.column_stack([*edges[1:], total.values])
    x = np.arange(len(bars), dtype=float)
    names = {float(position): bar.label for position, bar in zip(x, bars, strict=True)}
    connector_y, sizes = IndexedValue(ends[:, :-1].copy()), np.column_stack([bar.values for bar in bars])
    layers = [
        Segments(x[:-1] - 0.32, connector_y, x[1:] + 0.32, connector_y, dash=True),
        Bars(
            x - 0.32,
            x + 0.32,
            IndexedValue(starts),
            IndexedValue(ends),
            [bar.color for bar in bars],
            alpha=0.85,
        ),
        Labels(x, IndexedValue(np.maximum(starts, ends)), IndexedValue(sizes), spec, size=15, offset=(0, 11)),
    ]
    y = build_value_axis(y.label or "", 1.14 * np.maximum(starts, ends), format=y.format)
    return Panel(area, title, Axis("", -0.55, len(x) - 0.45, ticks=names, grid=False), y, layers)


def build_sum_equation(
    total: Term, terms: Sequence[Term], spec: str, suffix_html: str = "", **slots: Any
) -> Text:
    """Return the sum with each term's label and value in its colour.

    `suffix_html` is appended, and `slots` holds the values of its slots.
    """
    signs = ["", " = ", *(" + " if term.sign > 0 else " − " for term in terms[1:])]
    arithmetic = "term1" + "".join(f"{sign}term{i}" for i, sign in enumerate(signs[2:], 2))
    equation, template = Equation(arithmetic.replace("−", "-"), f"term0:{spec}", spec), ""
    for i, (sign, term) in enumerate(zip(signs, [total, *terms], strict=True)):
        template += (
            f'{sign}<span data-tone="tone{i}">{term.label} <b>{equation.format_slot(f"term{i}")}</b></span>'
        )
        slots |= {f"tone{i}": term.color, f"term{i}": IndexedValue(term.values)}
    return Text(f"<p>{template}</p>{suffix_html}", **slots)
