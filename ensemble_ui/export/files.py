"""The files of the Download menu that are derived from one scene."""

from collections.abc import Mapping

import numpy as np

from ensemble_tables import write_csv
from ensemble_ui.export.script import write_script
from ensemble_ui.jobs.scenes import PackedScene
from ensemble_ui.settings.form import UserFacingError, quote_text
from ensemble_ui.topics.topic import View


def export_file(name: str, view: View, scene: PackedScene) -> bytes:
    if name == "view.csv":
        return write_metrics_csv(scene.metrics)
    if name == "view.py":
        return write_script(view).encode()
    if name not in view.downloads:
        raise UserFacingError(f"This view has no file called {quote_text(name)}.")
    return view.downloads[name].write_csv(scene.metrics)


def write_metrics_csv(metrics: Mapping[str, np.ndarray]) -> bytes:
    """Write one row for each round. A column that ends early, as when boosting stops, has empty cells."""
    row_count = max(map(len, metrics.values()), default=0)
    columns = {name: values.tolist() + [None] * (row_count - len(values)) for name, values in metrics.items()}
    return write_csv({"round": list(range(1, row_count + 1))} | columns)
