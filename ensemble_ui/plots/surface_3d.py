"""The 3-D view of a regression on two features."""

from dataclasses import replace

import numpy as np

from ensemble_ui.player import Layer, LegendEntry, Panel, Surface, Surface3D
from ensemble_ui.player.text import truncate_name
from ensemble_ui.plots.data_plot import DataPlot

TRUTH_RESOLUTION = 31  # The player draws every third line of this grid.


def build_surface_3d_panel(plot: DataPlot, area: str, prediction: Layer) -> Panel:
    """Return a panel of `prediction` at each round, with a wireframe of the true function if known."""
    data, truth = plot.data, None
    assert plot.ramp is not None and isinstance(prediction, Surface)
    legend = [LegendEntry("model", plot.ramp)]
    if data.origin:
        grid_x, grid_y = np.meshgrid(*(np.linspace(low, high, TRUTH_RESOLUTION) for low, high in data.bounds))
        truth = data.origin.truth(np.column_stack([grid_x.ravel(), grid_y.ravel()])).reshape(grid_x.shape)
        legend.append(LegendEntry("true function", "ink"))
    names = [truncate_name(name, 20) for name in (*data.feature_names, data.target_name)]
    layer = Surface3D(
        prediction.source, prediction.round_offset, plot.ramp, truth, names, data.bounds.tolist()
    )
    x, y = (replace(axis, label=None) for axis in (plot.x, plot.y))
    return Panel(area, "3-D view (drag to turn)", x, y, [layer], legend=legend, id="3d")
