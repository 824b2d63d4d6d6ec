"""One round of gradient boosting in four phases: the fit so far, beside its residuals and the next tree."""

from dataclasses import replace

import numpy as np

from ensemble_ui.player import Rectangles, Scene
from ensemble_ui.plots.fitting import fit_estimator
from ensemble_ui.plots.phases import MAX_TABLE_POINTS, assign_tab_ids
from ensemble_ui.plots.prediction_surface import compute_prediction_surfaces
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.gradient_boosting import charts, plots
from ensemble_ui.topics.gradient_boosting.captions import build_captions
from ensemble_ui.topics.gradient_boosting.metrics import PHASES, BoostingMetrics, BoostingModel


def build_scene(model: BoostingModel, data: Data, comparison_model: BoostingModel | None = None) -> Scene:
    model = fit_estimator(model, data)
    run = BoostingMetrics(
        model, data, None if comparison_model is None else fit_estimator(comparison_model, data)
    )
    fits, trees = compute_prediction_surfaces(model, data)
    area = "losses" if data.is_curve else "side"
    tabs = {
        "losses": charts.build_loss_history_panel(run, area),
        "shape": charts.build_loss_function_panel(run, area),
    }
    has_table = not data.n_classes and model.max_depth == 1 and len(data.y) <= MAX_TABLE_POINTS
    table = {"table": charts.build_stump_table(run, area)} if has_table else {}
    if isinstance(fits, np.ndarray) and isinstance(trees, np.ndarray):
        # Without a table, there is space for the loss function in a separate panel.
        separate_panels = [] if has_table else [replace(tabs.pop("shape"), area="shape")]
        panels = [
            plots.build_fit_curve_panel(run, fits),
            plots.build_residual_curve_panel(run, trees),
            *assign_tab_ids(table | tabs),
            *separate_panels,
        ]
        grid = ["fit tree tree", "fit losses shape" if separate_panels else "fit losses losses"]
        columns, rows = "1fr 0.66fr 0.38fr", "1.3fr 1fr" if has_table else "1.1fr 1fr"
    else:
        assert isinstance(fits, Rectangles) and isinstance(trees, Rectangles)
        tabs = {"tree": plots.build_residual_surface_panel(run, trees)} | tabs | table
        panels_3d = [] if data.n_classes else [plots.build_fit_3d_panel(run, fits)]
        panels = [plots.build_fit_surface_panel(run, fits), *panels_3d, *assign_tab_ids(tabs)]
        grid, columns, rows = ["fit side"], "1fr 1fr", ""
    return Scene(
        run.round_count,
        panels,
        grid,
        columns,
        rows,
        build_captions(run),
        PHASES,
        start=0,
        pick=run.followed_index,
        metrics=run.metrics,
    )
