"""The "Why vote?" tab: the exact and simulated accuracy of a majority vote, by number of voters."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.analysis import (
    majority_error,
    majority_error_limit,
    mistake_distribution,
    simulate_mistakes,
)
from ensemble_core.arrays import Bools, Floats
from ensemble_ui.player import (
    Axis,
    Bars,
    Cursor,
    IndexedValue,
    LegendEntry,
    Panel,
    Points,
    Scene,
    Seek,
    Text,
    Value,
)
from ensemble_ui.plots.charts import Curve, build_curves_panel, build_metric_tiles

QUESTION_COUNT, VISIBLE_QUESTION_COUNT = 10_000, 40


@dataclass(frozen=True)
class Voters:
    count: int
    accuracy: float
    correlation: float
    seed: int

    @property
    def ensemble_sizes(self) -> range:
        """The odd sizes up to `count`, which cannot produce a tie."""
        return range(1, self.count + 1, 2)


def build_scene(voters: Voters) -> Scene:
    error, rho, sizes = 1 - voters.accuracy, voters.correlation, np.array(voters.ensemble_sizes)
    exact_accuracy = 1 - np.array([majority_error(T, error, rho) for T in voters.ensemble_sizes])
    independent_accuracy = (
        1 - np.array([majority_error(T, error) for T in voters.ensemble_sizes]) if rho else exact_accuracy
    )
    limit_accuracy = 1 - majority_error_limit(error, rho)
    voter_mistakes = simulate_mistakes(voters.ensemble_sizes[-1], QUESTION_COUNT, error, rho, voters.seed)
    majority_mistakes = voter_mistakes.cumsum(axis=0)[sizes - 1] > sizes[:, None] / 2
    simulated_accuracy = 1 - majority_mistakes.mean(axis=1)

    curves = [Curve("majority, exact", exact_accuracy), Curve("one voter", voters.accuracy, "muted", True)]
    if rho:
        curves += [
            Curve("if independent", independent_accuracy, "good", True),
            Curve("infinitely many voters", limit_accuracy, "gold", True),
        ]
    low, high = (0.4, 1.02) if voters.accuracy >= 0.5 else (-0.02, 0.6)
    legend = [LegendEntry(curve.label, curve.color, "dash" if curve.dash else "line") for curve in curves]
    curve = build_curves_panel(
        "main",
        "How often the majority is right",
        curves,
        Axis("accuracy", low, high, format=".0%"),
        _build_voter_axis(sizes),
        sizes.astype(float),
        [Points(sizes, simulated_accuracy, "ink", size=3, hollow=True)],
        legend=[*legend, LegendEntry("simulated", "ink", "hollow")],
    )
    tile_values = {
        "One voter": (voters.accuracy, ".1%"),
        "The majority, exact": (IndexedValue(exact_accuracy), ".2%"),
        f"On {QUESTION_COUNT:,} questions": (IndexedValue(simulated_accuracy), ".1%"),
    }
    return Scene(
        rounds=len(sizes),
        panels=[
            curve,
            Panel("figures", "", text=build_metric_tiles(tile_values)),
            _build_votes_panel(
                voter_mistakes[:, :VISIBLE_QUESTION_COUNT],
                majority_mistakes[:, :VISIBLE_QUESTION_COUNT],
                sizes,
            ),
            _build_distribution_panel(voters),
        ],
        grid=["main figures", "main votes"],
        columns="1fr 1fr",
        rows="auto 1fr",
        caption=_build_caption(voters, sizes, 1 - exact_accuracy, limit_accuracy),
        unit="Voters:",
        round_names=[str(T) for T in sizes],
        autoplay=True,
        metrics={
            "voters": sizes,
            "majority_accuracy": exact_accuracy,
            "majority_error": 1 - exact_accuracy,
            "independent_accuracy": independent_accuracy,
            "simulated_accuracy": simulated_accuracy,
            "limit_accuracy": np.full(len(sizes), limit_accuracy),
        },
    )


def _build_voter_axis(sizes: np.ndarray) -> Axis:
    ticks = {float(T): str(T) for T in sizes[:: 1 if len(sizes) <= 13 else 5]}
    return Axis("voters", 0.4, sizes[-1] + 0.6, ticks=ticks, grid=False)


def _build_votes_panel(voter_mistakes: Bools, majority_mistakes: Bools, sizes: np.ndarray) -> Panel:
    """Draw one row per question and one column per voter, with the majority's result on the left."""
    T, rows = len(voter_mistakes), np.arange(1.0, VISIBLE_QUESTION_COUNT + 1)
    voter, question = np.nonzero(voter_mistakes)
    left, right = 0.5 - 0.13 * (T + 2), 0.5 - 0.03 * (T + 2)
    padding = 0.08 if T <= 51 else 0.0
    layers = [
        Bars(0.5, T + 0.5, rows - 0.42, rows + 0.42, "grid"),
        Bars(voter + 0.5 + padding, voter + 1.5 - padding, question + 0.58, question + 1.42, "bad"),
        Bars(left, right, rows - 0.42, rows + 0.42, IndexedValue(np.where(majority_mistakes, "ink", "grid"))),
        Cursor(IndexedValue(sizes, offset=0.5)),
    ]
    labelled_voters = range(1, T + 1, 1 if T <= 11 else 2 if T <= 25 else 10)
    ticks = {(left + right) / 2: "majority"} | {float(t): str(t) for t in labelled_voters if t > 0.05 * T}
    return Panel(
        "votes",
        "Every vote",
        Axis("voter", left, T + 0.6, ticks=ticks, grid=False),
        Axis(f"question (the first {VISIBLE_QUESTION_COUNT})", VISIBLE_QUESTION_COUNT + 0.6, 0.4, grid=False),
        layers,
        legend=[
            LegendEntry("right", "grid", "area"),
            LegendEntry("a voter is wrong", "bad", "area"),
            LegendEntry("the majority is wrong", "ink", "area"),
        ],
        pointer=Seek(sizes),
    )


def _build_distribution_panel(voters: Voters) -> Panel:
    """Plot the exact distribution of the wrong-vote fraction, as a density so that one scale fits all T."""
    shape = (3, len(voters.ensemble_sizes), voters.ensemble_sizes[-1] + 1)
    left, right, height = bars = np.zeros(shape)
    for stage, T in enumerate(voters.ensemble_sizes):
        k, probabilities = np.arange(T + 1), mistake_distribution(T, 1 - voters.accuracy, voters.correlation)
        bars[:, stage, : T + 1] = (k + 0.05) / (T + 1), (k + 0.95) / (T + 1), probabilities * (T + 1)
    layers = [
        Bars(
            IndexedValue(left),
            IndexedValue(right),
            0,
            IndexedValue(np.where(left < 0.5, height, 0)),
            "muted",
            alpha=0.5,
        ),
        Bars(
            IndexedValue(left), IndexedValue(right), 0, IndexedValue(np.where(left < 0.5, 0, height)), "ink"
        ),
        Cursor(0.5, dims_right=False),
    ]
    return Panel(
        "votes",
        "How many are wrong",
        Axis("voters who are wrong", 0, 1, ticks={0: "none", 0.5: "half", 1: "all"}, grid=False),
        Axis("density (area is probability)", 0, 1.05 * height.max()),
        layers,
        legend=[
            LegendEntry("the majority is right", "muted", "area"),
            LegendEntry("the majority is wrong", "ink", "area"),
        ],
    )


def _build_caption(voters: Voters, sizes: np.ndarray, error: Floats, limit_accuracy: float) -> Text:
    slots: dict[str, Value] = {
        "T": IndexedValue(sizes),
        "e": f"{1 - voters.accuracy:.12g}",
        "error": IndexedValue(error),
        "floor": 1 - limit_accuracy,
    }
    if voters.correlation:
        return Text(
            "<p>Correlated voters tend to fail on the same questions. The majority of "
            "<b>[[T:d]]</b> is wrong "
            "<b>[[error:.2%]]</b> of the time. With infinitely many voters it would be [[floor:.2%]].</p>",
            **slots,
        )
    return Text(
        "<p>The majority is wrong if more than half of the voters are. The probability of this is:</p>"
        r"<p>$\sum\nolimits_{k > [[T:d]]/2} C([[T:d]], k) \cdot [[e]]^k \cdot [[right]]^{[[T:d]] - k}"
        "$ = <b>[[error:.4f]]</b></p>",
        right=f"{voters.accuracy:.12g}",
        **slots,
    )
