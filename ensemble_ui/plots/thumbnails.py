"""SVG thumbnails of the datasets, for the dataset gallery."""

from dataclasses import replace
from functools import cache

import numpy as np

from ensemble_core.data import FORMULAS, TOYS, formula_dataset
from ensemble_core.data.real import load_real_arrays
from ensemble_core.data.wide import DIGITS
from ensemble_ui.player.palette import CLASS_COLORS, RAMPS
from ensemble_ui.plots.data_plot import DataPlot
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form

THUMBNAIL_SIZE = 100
PENCIL_PATH = "M24 76l4-18 36-36 14 14-36 36z"
SPREADSHEET_PATH = "M24 24h52v52H24zM24 41h52M24 58h52M44 24v52"


@cache
def render_thumbnail(id: str) -> str:
    if id == "upload" or id.startswith("blank"):
        outline = SPREADSHEET_PATH if id == "upload" else PENCIL_PATH
        shapes = (
            f'<path d="{outline}" fill="none" stroke="#8657e0" stroke-width="6" stroke-linejoin="round"/>'
        )
    else:
        shapes = _render_digit() if id == DIGITS.id else _render_points(_load_thumbnail_data(id))
    view_box = f"0 0 {THUMBNAIL_SIZE} {THUMBNAIL_SIZE}"
    attributes = f'viewBox="{view_box}" stroke-linecap="round" style="color-scheme: light dark"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {attributes}>{shapes}</svg>'


def _render_digit() -> str:
    """Render the first 3 of the digits dataset, whose pixel values run from 0 to 16."""
    return "".join(
        f'<rect x="{6 + 11 * (i % 8)}" y="{6 + 11 * (i // 8)}" width="11" height="11" fill="#8657e0" '
        f'opacity="{intensity / 16:.2f}"/>'
        for i, intensity in enumerate(load_real_arrays(DIGITS.id)[0][3])
    )


def _load_thumbnail_data(id: str) -> Data:
    if id in FORMULAS:
        # The first two features are shown, with the others fixed at 0.98, where the pattern is clear.
        dataset = formula_dataset(id)
        X = np.column_stack([dataset.X[:, :2], np.full((len(dataset.y), 8), 0.98)])
        truth = FORMULAS[id].truth(X)
        y = truth.argmax(axis=1) if dataset.n_classes else truth
        return Data.from_dataset(replace(dataset, X=X[:, :2], y=y, bounds=dataset.bounds[:2]), title=id)
    query_params = {"dataset": id}
    if id in TOYS:
        query_params |= {
            "noise": str(0.4 * TOYS[id].default_noise),
            "points": "500" if TOYS[id].n_features == 2 else "150",
        }
    return read_data(Form(query_params))


def _render_points(data: Data) -> str:
    x, y = (np.rint(6 + 88 * (v - v.min()) / np.ptp(v)).astype(int) for v in DataPlot(data).train_coordinates)
    if data.n_classes or data.is_curve:
        # A browser without light-dark() uses the first declaration.
        styles = [f"stroke: {light}; stroke: light-dark({light}, {dark})" for light, dark in CLASS_COLORS]
        codes = data.y if data.n_classes else 0 * x
    else:
        styles = [f"stroke: {color}" for color in RAMPS["value"][0]]
        codes = ((data.y - data.y.min()) / np.ptp(data.y) * (len(styles) - 1)).round()
    is_surface = not (data.n_classes or data.is_curve)
    width, opacity = (10, 0.6) if is_surface else (12 if len(x) < 20 else 5, 1)
    return "".join(
        f'<path style="{style}" stroke-width="{width}" opacity="{opacity}" d="'
        + "".join(f"M{u} {THUMBNAIL_SIZE - v}h0" for u, v in zip(x[codes == k], y[codes == k], strict=True))
        + '"/>'
        for k, style in enumerate(styles)
    )
