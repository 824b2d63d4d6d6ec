"""The Bagging vs boosting tab: a deep tree, bagged trees, a stump and boosted stumps on shared axes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ensemble_core.protocols import Estimator
from ensemble_ui.player import Axis, Bars, IndexedValue, Labels, Layer, Panel, Scene, Segments, Text
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.plots.decomposition_charts import FILL_ALPHA, Term, accumulate_terms
from ensemble_ui.topics.bias_variance.panels import (
    build_dartboard,
    build_fit_layers,
    build_fit_legend,
    compute_dartboard_radius,
    compute_frame_darts,
    remove_label,
)
from ensemble_ui.topics.bias_variance.study import BIAS_COLOR, VARIANCE_COLOR, Fits, Study

TITLES = {
    "tree": "One deep tree",
    "bagging": "Bagging [[size:d]] deep trees",
    "stump": "One stump",
    "boosting": "Boosting [[size:d]] stumps",
}


@dataclass(frozen=True, eq=False)
class ComparisonSetup:
    study: Study
    models: Mapping[str, Estimator]  # with the same keys as TITLES
    ensemble_sizes: list[int]

    def get_stages(self, name: str) -> list[int]:
        """Return the indices of the stages to evaluate for model `name`. A single tree has one stage."""
        return [size - 1 for size in self.ensemble_sizes] if name in ("bagging", "boosting") else [0]


def build_scene(setup: ComparisonSetup) -> Scene:
    study, sizes = setup.study, np.array(setup.ensemble_sizes)
    plot = DataPlot(study.data)
    grid_points = study.build_grid_points(list(setup.models.values()), 2 * len(sizes))
    fits_by_model = {
        name: Fits(study, grid_points, study.predict_refits(model, setup.get_stages(name), grid_points))
        for name, model in setup.models.items()
    }
    darts = {
        name: compute_frame_darts(fits, range(len(fits.average_prediction)))
        for name, fits in fits_by_model.items()
    }
    radius = compute_dartboard_radius(*darts.values())
    y_max = (
        max(
            np.max(accumulate_terms(study.build_terms(fits.decomposition))) for fits in fits_by_model.values()
        )
        or 1.0
    )

    panels = []
    # A phone shows the panels in this order, and the first should be one that changes as the player moves.
    for name in ("bagging", "tree", "boosting", "stump"):
        fits = fits_by_model[name]
        title, layers = (
            Text(TITLES[name], size=IndexedValue(sizes)),
            build_fit_layers(fits, plot, max_boundaries=2),
        )
        is_square = study.data.n_features == 2
        panels.append(
            Panel(name, title, remove_label(plot.x), remove_label(plot.y), layers, square=is_square)
        )
        board = build_dartboard(f"{name}-board", "", darts[name], darts[name].mean(axis=1), radius)
        panels += [
            replace(panel, small=True) for panel in (board, _build_stacked_bar(f"{name}-sum", fits, y_max))
        ]
    metrics = {"members": sizes}
    for name, fits in fits_by_model.items():
        metrics |= {
            key: np.resize(values, len(sizes)) for key, values in fits.get_metrics(f"{name}_").items()
        }
    legend = build_fit_legend(fits_by_model["tree"], plot)
    return Scene(
        rounds=len(sizes),
        panels=[panels[0], Panel("keys", "", legend=legend), *panels[1:]],
        grid=[
            " ".join(f"{name} {name}" for name in fits_by_model),
            " ".join(["keys"] * 8),
            " ".join(f"{name}-board {name}-sum" for name in fits_by_model),
        ],
        columns="repeat(4, 1.6fr 1fr)",
        rows=f"{1.7 if study.data.n_features == 1 else 1.3}fr auto 1fr",
        caption=_build_caption(study, fits_by_model),
        unit="Base learners:",
        round_names=[str(size) for size in sizes],
        autoplay=True,
        metrics=metrics,
    )


def _build_stacked_bar(area: str, fits: Fits, y_max: float) -> Panel:
    """Build one stacked bar of the decomposition terms, with a label beside each segment."""
    study, decomposition = fits.study, fits.decomposition
    terms = study.build_terms(decomposition)
    if study.loss == "zero-one":
        # Merge harmful and helpful variance, because the panel is too small for both labels.
        terms[-2:] = [Term("net var.", decomposition.variance, VARIANCE_COLOR)]
    edges = np.column_stack(accumulate_terms(terms))
    midpoints = (edges[:, :-1] + edges[:, 1:]) / 2
    label_y = np.maximum(midpoints, 0.1 * y_max)
    for i in range(1, len(terms)):  # Enforce a minimum spacing between the labels.
        label_y[:, i] = np.maximum(label_y[:, i], label_y[:, i - 1] + 0.29 * y_max)
    label_y -= np.maximum(label_y[:, -1:] - 1.02 * y_max, 0)
    colors, values = [term.color for term in terms], np.column_stack([term.values for term in terms])
    labels = Labels(
        0.28,
        IndexedValue(label_y),
        [term.label.replace(" + ", "+") for term in terms],
        color=colors,
        align="left",
        halo=False,
    )
    # A negative net variance cancels part of the bias. That part is unfilled, so the filled height
    # equals the error.
    error = edges[:, -1:]
    filled_edges, cancelled_top = np.minimum(edges, error), np.where(values[:, -1] < 0, edges[:, -2], np.nan)
    layers: list[Layer] = [
        Bars(
            0,
            0.22,
            IndexedValue(filled_edges[:, :-1].copy()),
            IndexedValue(filled_edges[:, 1:].copy()),
            colors,
            alpha=FILL_ALPHA,
        ),
        Bars(0, 0.22, IndexedValue(error[:, 0]), IndexedValue(cancelled_top), VARIANCE_COLOR, hollow=True),
        Segments(0, 0, 1, 0),
        replace(labels, size=12.5, offset=(0, 8)),
        replace(labels, text=IndexedValue(values), format=study.measure.format, size=15, offset=(0, -7)),
    ]
    return Panel(area, "", Axis(None, 0, 1), Axis(None, -0.01 * y_max, 1.14 * y_max), layers)


def _build_caption(study: Study, fits_by_model: Mapping[str, Fits]) -> Text:
    number_format, net_prefix = study.measure.format, "net " if study.loss == "zero-one" else ""
    return Text(
        f'<p>Bagging changes the <b data-tone="variance">{net_prefix}variance</b> from '
        f"[[tree:{number_format}]] to <b>[[bagging:{number_format}]]</b>. "
        f'Boosting changes the <b data-tone="bias">{study.bias_name}</b> from [[stump:{number_format}]] to '
        f"<b>[[boosting:{number_format}]]</b>.</p><p><small>[[note]]</small></p>",
        variance=VARIANCE_COLOR,
        bias=BIAS_COLOR,
        tree=IndexedValue(fits_by_model["tree"].decomposition.variance),
        bagging=IndexedValue(fits_by_model["bagging"].decomposition.variance),
        stump=IndexedValue(fits_by_model["stump"].decomposition.bias2),
        boosting=IndexedValue(fits_by_model["boosting"].decomposition.bias2),
        note=study.caveat or "Each dot is one fitted model. The centre of the rings is the truth.",
    )
