"""Crops: functions that select the part of a page's scene that a lesson step shows."""

from dataclasses import dataclass, replace

from ensemble_ui.player import Scene, Segments
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import UserFacingError


def crop_to_grid(scene: Scene, data: Data | None = None) -> Scene:
    """Keep the panels in `scene.grid`, and drop those below the playback controls."""
    grid_areas = " ".join(scene.grid).split()
    return replace(scene, panels=[panel for panel in scene.panels if panel.area in grid_areas])


def crop_to_data(scene: Scene, data: Data | None) -> Scene:
    """Keep only the training points or rows. If `data` is None, keep a chart's axes and reference line."""
    table_panel = next((panel for panel in scene.panels if panel.area == "about"), None)
    if table_panel:
        panel = replace(table_panel, area="main")
    elif data is None:
        full_panel = SinglePlotCrop(1)(scene).panels[0]
        reference_lines = [layer for layer in full_panel.layers if isinstance(layer, Segments)][:1]
        legend = [entry for entry in full_panel.legend if entry.mark == "dash"][: len(reference_lines)]
        panel = replace(full_panel, area="main", layers=reference_lines, legend=legend, log_y=None)
    else:
        plot = DataPlot(data)
        panel = plot.build_panel(
            "main",
            f"{data.title}: the training points",
            [*plot.build_true_curve(), plot.build_training_points()],
        )
        panel = replace(panel, legend=plot.build_legend())
    caption = "The result appears here after you commit to a prediction."
    return Scene(1, [panel], ["main"], "1fr", caption=caption)


@dataclass(frozen=True)
class SinglePlotCrop:
    """Keeps one plot, with no caption, card or tooltip that could reveal an answer."""

    plot_number: int  # counted from 1

    def __call__(self, scene: Scene, data: Data | None = None) -> Scene:
        plots = [panel for panel in scene.panels if panel.x]
        if not 1 <= self.plot_number <= len(plots):
            raise UserFacingError(
                f"This step asks for plot {self.plot_number}, but its view has {len(plots)}."
            )
        plot = replace(plots[self.plot_number - 1], text=None, pointer=None)
        return replace(
            scene, panels=[plot], grid=[plot.area], columns="1fr", rows="", caption=None, filmstrip=None
        )
