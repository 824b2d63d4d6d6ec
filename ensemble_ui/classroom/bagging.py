"""The class as a bagging ensemble: each student draws a boundary for a bootstrap sample, and all vote."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ensemble_core.analysis import all_pairs, average_over_pairs, staged_ambiguity
from ensemble_core.arrays import Floats, Ints
from ensemble_ui.classroom import simulation
from ensemble_ui.classroom.drawing import Drawing
from ensemble_ui.classroom.unit_square import (
    CLASS_LEGEND,
    PROJECTOR_LAYOUT,
    ScaledDataset,
    build_square_panel,
    make_scaled_dataset,
)
from ensemble_ui.player import (
    Filmstrip,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Lines,
    Panel,
    Points,
    Raster,
    Scene,
    Surface,
    Text,
    Value,
)
from ensemble_ui.player.equations import format_cases, format_equation
from ensemble_ui.plots.charts import (
    Curve,
    build_curves_panel,
    build_metric_tiles,
    build_round_axis,
    build_value_axis,
)

NOISE_BY_DATASET = {"moons": 0.3, "circles": 0.25, "xor": 0.2}  # its keys are the available datasets
POINT_COUNT, SAMPLE_SIZE = 150, 20
DISAGREEMENT_LABEL = "Two students' disagreement"
MAX_RASTER_CODE = 254  # A vote fraction in a raster is quantised to an integer from 0 to this.
MAX_LINE_LAYERS = 40  # With more drawings than this, several drawings share one layer.
MAX_FULL_RESOLUTION_DRAWINGS = 60  # With more, the raster has half as many cells along each axis.


@dataclass(frozen=True)
class Bagging:
    dataset: str
    seed: int

    @property
    def data(self) -> ScaledDataset:
        return make_scaled_dataset(self.dataset, POINT_COUNT, NOISE_BY_DATASET[self.dataset], self.seed)

    def sample_rows(self, student_id: int) -> Ints:
        """Return the row indices of a student's bootstrap sample. Simulated students have negative ids."""
        return np.random.default_rng([self.seed, abs(student_id), student_id < 0]).integers(
            POINT_COUNT, size=SAMPLE_SIZE
        )

    def fit_drawing(self, student_id: int, strokes: Sequence[ArrayLike]) -> Drawing:
        rows = self.sample_rows(student_id)
        return Drawing.fit(strokes, self.data.X[rows], self.data.y[rows])

    def simulate_drawing(self, student_number: int) -> Drawing:
        rows, rng = self.sample_rows(-student_number), np.random.default_rng([self.seed, student_number, 2])
        return self.fit_drawing(
            -student_number, simulation.trace_boundaries(self.data.X[rows], self.data.y[rows], rng)
        )

    def compute_test_error(self, drawing: Drawing) -> float:
        return float((drawing.predict(self.data.X_test) != self.data.y_test).mean())

    def compute_metrics(self, drawings: Sequence[Drawing]) -> dict[str, Floats]:
        """Return the test metrics of the first 1, 2, ... drawings. A tied vote goes to the first class."""
        predictions = np.array([drawing.predict(self.data.X_test) for drawing in drawings])
        y = self.data.y_test
        terms = staged_ambiguity(np.eye(2)[predictions], y, loss="vote").mean()
        member_errors = (predictions != y).mean(axis=1)
        return {
            "individual": member_errors,
            "average": terms.member_error,
            "vote": terms.ensemble_error,
            "good": terms.good_diversity,
            "bad": terms.bad_diversity,
            "beaten": np.tril(member_errors > terms.ensemble_error[:, None]).sum(axis=1),
            "disagreement": average_over_pairs(all_pairs(predictions).disagreement)[0],
        }

    def compute_result(self, drawings: Sequence[Drawing]) -> tuple[str, float, float]:
        """Return the stored result: the vote's raster in base64, its error and the members' mean error."""
        metrics, fractions = self.compute_metrics(drawings), _smooth_labels(drawings).mean(axis=0)
        encoded_raster = base64.b64encode(_build_raster(fractions[None]).codes.tobytes()).decode()
        return encoded_raster, float(metrics["vote"][-1]), float(metrics["average"][-1])


def _smooth_labels(drawings: Sequence[Drawing]) -> np.ndarray:
    """Return each drawing's labels, blurred by less than one cell to anti-alias the boundary."""
    labels = np.array([drawing.labels for drawing in drawings])
    if len(drawings) > MAX_FULL_RESOLUTION_DRAWINGS:
        rows = labels[:, ::2] + labels[:, 1::2]
        return (rows[:, :, ::2] + rows[:, :, 1::2]) / np.float32(4)
    return ndimage.gaussian_filter(labels, 0.8, output=np.float32, axes=(1, 2))


def _build_raster(fractions: np.ndarray) -> Raster:
    """Quantise all stages in one operation, since every stage has the same range, 0 to 1."""
    stage_count, grid_size, _ = fractions.shape
    codes = np.rint(MAX_RASTER_CODE * fractions).astype(np.uint8)[:, None]
    return Raster(
        grid_size, grid_size, 1, codes, [0.0] * stage_count, [1 / MAX_RASTER_CODE] * stage_count, smooth=True
    )


def _concatenate_lines(*drawings: Drawing) -> tuple[Floats, Floats]:
    """Return the x and y of all lines of `drawings` as one curve, with a NaN after each line."""
    separator = np.full((1, 2), np.nan)
    x, y = np.vstack([part for drawing in drawings for line in drawing.lines for part in (line, separator)]).T
    return x, y


def build_student_scene(ensemble: Bagging, student_id: int, entry: str) -> Scene:
    rows, counts = np.unique(ensemble.sample_rows(student_id), return_counts=True)
    X, y = ensemble.data.X[rows], ensemble.data.y[rows]
    layers: list[Layer] = []
    is_wrong = np.zeros(len(y), bool)
    caption = Text("<p>A point marked 2 was drawn twice into your sample.</p>")
    if entry:
        drawing = Drawing.from_json(entry)
        is_wrong = drawing.predict(X) != y
        layers = [
            Surface(_build_raster(_smooth_labels([drawing])), boundary=None),
            Lines(*_concatenate_lines(drawing), "ink", 3),
        ]
        caption = Text(
            "<p><b>Sent.</b> Your drawing misclassifies <b>[[mistakes:d]] of your [[n:d]]</b> points.</p>",
            mistakes=counts @ is_wrong,
            n=SAMPLE_SIZE,
        )
    layers += [
        Points(X[:, 0], X[:, 1], y, y, 7, counts, outline=is_wrong),
        Labels(X[:, 0], X[:, 1], np.where(counts > 1, counts, np.nan), color="paper", halo=False),
    ]
    return Scene(1, [build_square_panel("main", "", layers)], ["main"], "1fr", caption=caption)


def build_student_result_scene(ensemble: Bagging, result: tuple[str, float, float], entry: str) -> Scene:
    encoded_raster, vote_error, average_error = result
    fractions = np.frombuffer(base64.b64decode(encoded_raster), np.uint8) / MAX_RASTER_CODE
    grid_size = round(np.sqrt(len(fractions)))
    layers: list[Layer] = [
        Surface(_build_raster(fractions.reshape(1, grid_size, grid_size))),
        ensemble.data.build_points_layer(size=3.5),
    ]
    errors = {"The average student": average_error, "The room's vote": vote_error}
    legend = [LegendEntry("the room's vote")]
    if entry:
        drawing = Drawing.from_json(entry)
        layers.append(Lines(*_concatenate_lines(drawing), "accent", 3))
        errors = {"You": ensemble.compute_test_error(drawing)} | errors
        legend = [*legend, LegendEntry("your drawing", "accent")]
    tiles = build_metric_tiles({label: (error, ".1%") for label, error in errors.items()})
    panels = [
        build_square_panel("main", "", layers, *legend),
        Panel("figures", "Error on the test set", text=tiles),
    ]
    return Scene(1, panels, ["main figures"])


def build_projector_scene(
    ensemble: Bagging, entries: tuple[str, ...], is_revealed: bool, participants: str
) -> Scene:
    """Build one round for each drawing. `participants` is text such as "3 simulated students"."""
    if not entries:
        panels = [
            build_square_panel("main", "The drawings", []),
            build_square_panel("ensemble", "The vote", []),
            _build_question_panel(),
        ]
        tiles = build_metric_tiles({"Drawings": (0, "d")})
        caption = Text("<p>The drawings appear here as they arrive.</p>")
        return Scene(1, [*panels, Panel("figures", "", text=tiles)], caption=caption, **PROJECTOR_LAYOUT)
    drawings, n = [Drawing.from_json(entry) for entry in entries], len(entries)
    metrics = ensemble.compute_metrics(drawings)
    fractions = _smooth_labels(drawings)
    counts = np.arange(1, n + 1)
    indexed_metrics = {name: IndexedValue(values) for name, values in metrics.items()}
    indexed_metrics["n"] = IndexedValue(counts)
    member = _build_raster(fractions)
    vote = _build_raster(fractions.cumsum(axis=0) / counts[:, None, None].astype(np.float32))

    # A line is hidden before its own round. From then on, its opacity is lower for a larger `n`.
    opacity = np.array([0, np.clip(1.6 / np.sqrt(n), 0.12, 0.6)])
    line_layers = [
        Lines(
            *_concatenate_lines(*(drawings[i] for i in group)),
            "accent",
            2,
            alpha=IndexedValue(opacity, round_offset=1 - int(group[-1])),
        )
        for group in np.array_split(np.arange(n), min(n, MAX_LINE_LAYERS))
    ]
    points = [ensemble.data.build_points_layer(size=4)] if is_revealed else []
    panels = [
        build_square_panel(
            "main",
            "The drawings",
            [*line_layers, Surface(member, fill=False)],
            LegendEntry("one student", "accent"),
            LegendEntry("the latest"),
        ),
        build_square_panel(
            "ensemble",
            Text("The vote of [[n:d]]", n=indexed_metrics["n"]),
            [Surface(vote), Surface(vote, fill=False), *points],
            *CLASS_LEGEND,
            LegendEntry("faint colour: a close vote", "grid", "area"),
        ),
        *(
            _build_result_panels(metrics, indexed_metrics)
            if is_revealed
            else _build_progress_panels(indexed_metrics)
        ),
    ]
    member_surface = Surface(member)
    filmstrip = Filmstrip(
        "main", [member_surface], [member_surface], Text("Drawing [[n:d]] alone", n=indexed_metrics["n"])
    )
    caption = (
        _build_result_caption(metrics, indexed_metrics, participants)
        if is_revealed
        else _build_progress_caption(participants)
    )
    return Scene(
        n, panels, caption=caption, filmstrip=filmstrip, unit="Drawing", metrics=metrics, **PROJECTOR_LAYOUT
    )


def _build_question_panel() -> Panel:
    text = Text(
        '<p class="class-story">Each student sees only [[sample:d]] points, drawn with replacement from '
        "[[points:d]]. Each drawing is a base learner, and it has one vote at every place.</p>"
        '<p class="class-question">Will the vote be better than the average student?</p>',
        sample=SAMPLE_SIZE,
        points=POINT_COUNT,
    )
    return Panel("chart", "", text=text)


def _build_progress_panels(indexed_metrics: dict[str, Value]) -> list[Panel]:
    tiles = build_metric_tiles(
        {
            "Drawings": (indexed_metrics["n"], "d"),
            DISAGREEMENT_LABEL: (indexed_metrics["disagreement"], ".1%"),
        }
    )
    return [Panel("figures", "", text=tiles), _build_question_panel()]


def _build_progress_caption(participants: str) -> Text:
    return Text(
        "<p>These are the drawings of [[participants]]. The test errors are still hidden.</p>",
        participants=participants,
    )


def _build_result_panels(metrics: dict[str, Floats], indexed_metrics: dict[str, Value]) -> list[Panel]:
    member_errors = metrics["individual"]
    tiles = build_metric_tiles(
        {
            "Average student's error": (indexed_metrics["average"], ".1%"),
            "The vote's error": (indexed_metrics["vote"], ".1%"),
            DISAGREEMENT_LABEL: (indexed_metrics["disagreement"], ".1%"),
        }
    )
    curves = [Curve("average student", metrics["average"], "gold"), Curve("vote", metrics["vote"])]
    chart = build_curves_panel(
        "chart",
        "Error on the test set",
        curves,
        build_value_axis("", member_errors, metrics["vote"], format="~%"),
        build_round_axis(len(member_errors), "number of drawings"),
        layers=[Points(np.arange(1.0, len(member_errors) + 1), member_errors, "muted", size=3, alpha=0.7)],
        legend=[
            LegendEntry("one student", "muted", "point"),
            *(LegendEntry(curve.label, curve.color) for curve in curves),
        ],
    )
    return [Panel("figures", "", text=tiles), chart]


def _build_result_caption(
    metrics: dict[str, Floats], indexed_metrics: dict[str, Value], participants: str
) -> Text:
    """With few or similar drawings, the vote may gain nothing, and then the caption says so."""
    gain = np.sign((metrics["average"] - metrics["vote"]).round(9)).astype(int) + 1
    terms: dict[str, Value] = {
        name: IndexedValue(100 * metrics[name]) for name in ("average", "good", "bad", "vote")
    }
    comparison = format_cases("gain", "is worse than", "is as good as", "beats")
    return Text(
        f"<p><b>The vote {comparison} the average student.</b> It has a lower test error than "
        "[[beaten:d]] of the [[n:d]] drawings. The room has [[participants]].</p>"
        "<p>Average error − outvoted mistakes (good diversity) + outvoted right answers (bad diversity), "
        f"in per cent: ${format_equation('average - good + bad', 'vote:.1f', '.1f')}$</p>",
        gain=IndexedValue(gain),
        participants=participants,
        beaten=indexed_metrics["beaten"],
        n=indexed_metrics["n"],
        **terms,
    )
