"""An activity's dataset, scaled to the unit square in which students draw, and shared scene helpers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_core.data import compute_bounds, make_dataset
from ensemble_ui.jobs.scenes import PackedScene
from ensemble_ui.player import Axis, Layer, LegendEntry, Panel, Points, Scene, Text
from ensemble_ui.player.pack import pack_scene

UNIT_AXIS = Axis(None, 0, 1)
CLASS_LEGEND = (LegendEntry("A", 0, "point", 0), LegendEntry("B", 1, "point", 1))
# Two square plots side by side, with the metric tiles and a chart beside them.
PROJECTOR_LAYOUT: dict[str, Any] = {
    "grid": ["main ensemble figures", "main ensemble chart"],
    "columns": "repeat(2, min(100cqh - 3.2em, 35.5cqw)) 1fr",
    "rows": "auto 1fr",
}


@dataclass(frozen=True, eq=False)
class ScaledDataset:
    X: Floats
    y: Ints
    X_test: Floats
    y_test: Ints

    def build_points_layer(self, **style: Any) -> Points:
        return Points(self.X[:, 0], self.X[:, 1], self.y, self.y, **style)


@lru_cache(maxsize=32)
def make_scaled_dataset(dataset: str, point_count: int, noise: float, seed: int) -> ScaledDataset:
    data = make_dataset(dataset, point_count, noise, seed=seed)
    # The training points fill the square. Test points outside it are clipped to its edge.
    low, high = compute_bounds(data.X).T
    X, X_test = (((features - low) / (high - low)).clip(0, 1) for features in (data.X, data.X_test))
    return ScaledDataset(X, data.y.astype(np.intp), X_test, data.y_test.astype(np.intp))


def build_square_panel(area: str, title: str | Text, layers: Sequence[Layer], *legend: LegendEntry) -> Panel:
    return Panel(area, title, UNIT_AXIS, UNIT_AXIS, layers, legend, square=True)


def build_packed_scene(build_scene: Callable[..., Scene], *arguments: Any) -> PackedScene:
    """Build and pack an activity's scene. Runs in a worker process."""
    packed = pack_scene(build_scene(*arguments))
    return PackedScene(sha256(packed).hexdigest()[:16], packed, {})
