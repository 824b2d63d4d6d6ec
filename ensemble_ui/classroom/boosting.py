"""The students as AdaBoost's weak learner: in each round the best of their stumps joins the ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ensemble_core import AdaBoostClassifier, DecisionStump
from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.adaboost import AdaBoostRound, StoppingRule, fit_adaboost
from ensemble_core.trees import LeafSum
from ensemble_ui.classroom import simulation
from ensemble_ui.classroom.unit_square import (
    CLASS_LEGEND,
    PROJECTOR_LAYOUT,
    ScaledDataset,
    build_square_panel,
    make_scaled_dataset,
)
from ensemble_ui.player import (
    ByPhase,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Rectangles,
    Scene,
    Segments,
    Surface,
    Text,
)
from ensemble_ui.player.equations import format_equation
from ensemble_ui.plots.charts import build_metric_tiles, build_round_axis, build_value_axis

NOISE_BY_DATASET = {"moons": 0.15, "circles": 0.12, "diagonal": 0.15}  # its keys are the available datasets
POINT_COUNT, MAX_ROUNDS = 40, 30
PHASES = ("The best stump", "It joins the ensemble", "The weights change")
SAME_CLASS_HINT = "One class has more weight on both sides of this cut. Try another place."
PERFECT_STUMP_CAPTIONS = (
    "<p>With an error of 0, the learner weight α is infinite, so this stump decides the vote alone.</p>",
    "<p>It gets every point right, so no weight changes, and AdaBoost stops here.</p>",
)
WEIGHT_LEGEND_ENTRY = LegendEntry("area = weight", "muted", "point")
MISTAKE_LEGEND_ENTRY = LegendEntry("mistake", "muted", "outline")


class Stump(NamedTuple):
    """Stored as a JSON array, so the order of the fields is a released format."""

    feature: int
    threshold: float
    left_class: int  # the class that it predicts up to the threshold
    right_class: int

    def predict(self, X: Floats) -> Ints:
        return np.where(X[:, self.feature] <= self.threshold, self.left_class, self.right_class)


@dataclass(frozen=True)
class Boosting:
    dataset: str
    seed: int
    stumps: tuple[Stump, ...] = ()  # those that have joined the ensemble

    @property
    def data(self) -> ScaledDataset:
        return make_scaled_dataset(self.dataset, POINT_COUNT, NOISE_BY_DATASET[self.dataset], self.seed)

    @cached_property
    def rounds(self) -> list[AdaBoostRound]:
        """The rounds of `fit_adaboost`, with a weak learner that returns `stumps[m]` in round m."""

        # The member is `Any` because `fit_adaboost` expects a batch of models, though it only passes it on.
        def fit_member(w: Floats, m: int) -> tuple[Any, np.ndarray]:
            return self.stumps[m], self.stumps[m].predict(self.data.X)[None]

        w = np.full((1, POINT_COUNT), 1 / POINT_COUNT)
        return list(
            fit_adaboost(
                fit_member, self.data.y[None], w, 2, len(self.stumps), 1.0, StoppingRule(1, max_error=0.5)
            )
        )

    @property
    def weights(self) -> Floats:
        return self.rounds[-1].w[0] if self.stumps else np.full(POINT_COUNT, 1 / POINT_COUNT)

    @property
    def alphas(self) -> Floats:
        return np.array([boosting_round.alpha.item() for boosting_round in self.rounds])

    def fit_stump(self, feature: int, threshold: float) -> Stump:
        """Each side predicts the class that has more weight there, as a DecisionStump does."""
        is_above = self.data.X[:, feature] > threshold
        vote_margins = np.bincount(is_above, self.weights * (2 * self.data.y - 1), 2)
        return Stump(feature, threshold, int(vote_margins[0] > 0), int(vote_margins[1] > 0))

    def find_mistakes(self, stump: Stump) -> np.ndarray:
        return stump.predict(self.data.X) != self.data.y

    def compute_error(self, stump: Stump) -> float:
        return float(self.weights @ self.find_mistakes(stump))

    def select_best_stump(self, stumps: Sequence[Stump]) -> Stump:
        """Return the stump with the lowest weighted error, and the first one in a tie."""
        return min(stumps, key=lambda stump: round(self.compute_error(stump), 12))

    def simulate_stump(self, student_number: int) -> Stump:
        rng = np.random.default_rng([self.seed, student_number, len(self.stumps)])
        return self.select_best_stump([self.fit_stump(*split) for split in simulation.sample_splits(rng)])

    def compute_staged_errors(self, X: Floats, y: Ints) -> Floats:
        votes = np.array([2 * stump.predict(X) - 1 for stump in self.stumps])
        return (((self.alphas[:, None] * votes).cumsum(axis=0) > 0) != y).mean(axis=1)

    @property
    def min_error(self) -> float:
        """The lowest weighted error of any possible stump."""
        X, y = self.data.X, self.data.y
        return float(self.weights @ (DecisionStump().fit(X, y, self.weights).predict(X) != y))


def _build_vote_field(stumps: Sequence[Stump], alphas: Floats) -> Rectangles:
    """Return the second class's fraction of the weighted vote after each stump."""
    low, high = np.zeros((len(stumps), 2, 2)), np.ones((len(stumps), 2, 2))
    for m, stump in enumerate(stumps):
        high[m, 0, stump.feature] = low[m, 1, stump.feature] = stump.threshold
    values = alphas[:, None] * [(stump.left_class, stump.right_class) for stump in stumps]
    leaves = LeafSum(
        stage=np.arange(len(stumps)).repeat(2),
        low=low.reshape(-1, 2),
        high=high.reshape(-1, 2),
        value=values.reshape(-1, 1),
        offset=np.zeros(1),
        scale=1 / alphas.cumsum(),
        member_scale=1 / alphas,
        logits=False,
    )
    return Rectangles.from_leaf_sum(leaves, np.array([[0.0, 1.0], [0.0, 1.0]]))[0]


def _build_split_layers(stumps: Sequence[Stump], color: str, width: float, **style: Any) -> list[Layer]:
    if not stumps:
        return []
    ends = np.array([(t, 0, t, 1) if feature == 0 else (0, t, 1, t) for feature, t, *_ in stumps], float)
    x0, y0, x1, y1 = ends.T
    return [Segments(x0, y0, x1, y1, color, width, **style)]


def _build_submission_layers(stumps: Sequence[Stump], **style: Any) -> list[Layer]:
    return _build_split_layers(
        stumps, "accent", 2, alpha=np.clip(1.6 / np.sqrt(len(stumps) or 1), 0.12, 0.6), **style
    )


def _build_stump_layers(stump: Stump, **style: Any) -> list[Layer]:
    return [Surface(_build_vote_field([stump], np.ones(1)), boundary=None, stage=0, alpha=0.6, **style)]


def build_student_scene(ensemble: Boosting, stump: Stump | None) -> Scene:
    layers: list[Layer] = [ensemble.data.build_points_layer(size=6, weight=ensemble.weights * POINT_COUNT)]
    caption = Text("<p>A larger point has more weight, so a mistake on it costs more.</p>")
    if stump:
        points = ensemble.data.build_points_layer(
            size=6, weight=ensemble.weights * POINT_COUNT, outline=ensemble.find_mistakes(stump)
        )
        layers = [*_build_stump_layers(stump), *_build_split_layers([stump], "ink", 3), points]
        caption = Text(
            "<p><b>Sent.</b> Your weighted error is <b>[[e:.3f]]</b>. [[advice]]</p>",
            advice=SAME_CLASS_HINT if stump.left_class == stump.right_class else "Can you lower it?",
            e=ensemble.compute_error(stump),
        )
    return Scene(1, [build_square_panel("main", "", layers)], ["main"], "1fr", caption=caption)


def build_projector_scene(ensemble: Boosting, submitted: tuple[Stump, ...], participants: str) -> Scene:
    """Build the projector's scene for a round that is still open."""
    points = ensemble.data.build_points_layer(size=7.5, weight=ensemble.weights * POINT_COUNT)
    best_error = ensemble.compute_error(ensemble.select_best_stump(submitted)) if submitted else np.nan
    tiles = {
        "Stumps placed": (len(submitted), "d"),
        "The room's best weighted error": (best_error, ".3f"),
        "The best that is possible": (ensemble.min_error, ".3f"),
    }
    panels = [
        build_square_panel(
            "main",
            "The room's stumps",
            [*_build_submission_layers(submitted), points],
            LegendEntry("one student", "accent"),
            WEIGHT_LEGEND_ENTRY,
        ),
        _build_ensemble_panel(ensemble, len(ensemble.stumps) - 1),
        Panel("figures", "", text=build_metric_tiles(tiles)),
        _build_error_panel(ensemble),
    ]
    caption = Text(
        "<p>Place a stump that gets the heavy points right. The one with the lowest weighted error joins the "
        "ensemble. [[participants]]</p>",
        participants=f"These are the stumps of {participants}." if submitted else "",
    )
    return Scene(1, panels, caption=caption, **PROJECTOR_LAYOUT)


def build_round_scene(ensemble: Boosting, submitted: tuple[Stump, ...], participants: str) -> Scene:
    """Build the phases of the round that has just closed. `submitted` is empty on a student's screen."""
    m, stump, last_round = len(ensemble.stumps), ensemble.stumps[-1], ensemble.rounds[-1]
    previous_weights = Boosting(ensemble.dataset, ensemble.seed, ensemble.stumps[:-1]).weights * POINT_COUNT
    is_wrong = last_round.L[0]
    points = ensemble.data.build_points_layer(
        size=7.5,
        weight=ByPhase((previous_weights, previous_weights, ensemble.weights * POINT_COUNT)),
        outline=ByPhase((False, is_wrong, is_wrong)),
    )
    layers = [
        *_build_stump_layers(stump, phases=(1, 2)),
        *_build_submission_layers(submitted, phases=(0,)),
        *_build_split_layers([stump], "ink", 4),
        points,
    ]
    e, alpha, X, y = last_round.e.item(), last_round.alpha.item(), ensemble.data.X, ensemble.data.y
    tiles = {
        "Its weighted error": (e, ".3f"),
        "Its learner weight α": (alpha if e else "∞", ".3f"),
        "Ensemble's training error": (ensemble.compute_staged_errors(X, y)[-1], ".1%"),
    }
    panels = [
        build_square_panel(
            "main",
            f"Stump {m}",
            layers,
            LegendEntry("the best stump"),
            WEIGHT_LEGEND_ENTRY,
            MISTAKE_LEGEND_ENTRY,
        ),
        _build_ensemble_panel(ensemble, ByPhase((m - 2, m - 1, m - 1))),
        Panel("figures", "", text=build_metric_tiles(tiles)),
        _build_error_panel(ensemble),
    ]
    alpha_equation = format_equation("1 / 2 * ln((1 - e) / e)", "alpha:.3f")
    captions: tuple[Text, ...] = (
        Text(
            "<p>The best stump of [[participants]] has a weighted error of <b>[[e:.3f]]</b>.</p>",
            participants=participants,
            e=e,
        ),
        Text(
            rf"<p>It joins the ensemble with the learner weight $\alpha = {alpha_equation}$</p>",
            e=e,
            alpha=alpha,
        ),
        Text(
            "<p>The points that it got wrong grow, until together they have half of all the weight. "
            "So the same stump would now be no better than guessing.</p>"
        ),
    )
    if e == 0:
        captions = (captions[0], *map(Text, PERFECT_STUMP_CAPTIONS))
    return Scene(
        1, panels, caption=ByPhase(captions), phases=PHASES, round_names=[str(m)], **PROJECTOR_LAYOUT
    )


def _build_ensemble_panel(ensemble: Boosting, stage: int | ByPhase) -> Panel:
    layers: list[Layer] = [ensemble.data.build_points_layer(size=6)]
    if ensemble.stumps:
        field = _build_vote_field(ensemble.stumps, ensemble.alphas)
        layers[:0] = [Surface(field, stage=stage), Surface(field, stage=stage, fill=False)]
    return build_square_panel("ensemble", "The room's ensemble", layers, *CLASS_LEGEND)


def _build_error_panel(ensemble: Boosting) -> Panel:
    if not ensemble.stumps:
        text = Text(
            '<p class="class-story">A stump is one straight cut, so it is a weak learner. AdaBoost adds one '
            "in each round, and then gives more weight to the points that it got wrong.</p>"
            '<p class="class-question">How many stumps does the room need to get every point right?</p>'
        )
        return Panel("chart", "", text=text)
    data, m = ensemble.data, len(ensemble.stumps)
    reference_model = AdaBoostClassifier(n_estimators=m).fit(data.X, data.y)
    reference_errors = np.array(
        [(predictions != data.y_test).mean() for predictions in reference_model.staged_predict(data.X_test)]
    )
    curves = [
        (LegendEntry("computer's AdaBoost, test", "gold", "dash"), reference_errors),
        (LegendEntry("training", "muted"), ensemble.compute_staged_errors(data.X, data.y)),
        (LegendEntry("test", "accent"), ensemble.compute_staged_errors(data.X_test, data.y_test)),
    ]
    layers: list[Layer] = []
    for entry, errors in curves:
        rounds = np.arange(1.0, len(errors) + 1)
        layers += [
            Lines(rounds, errors, entry.color, dash=entry.mark == "dash"),
            Points(rounds, errors, entry.color),
        ]
    y_axis = build_value_axis("", *(errors for _, errors in curves), format="~%")
    legend = [entry for entry, _ in reversed(curves)]
    return Panel("chart", "The ensemble's error", build_round_axis(max(m, 5)), y_axis, layers, legend)
