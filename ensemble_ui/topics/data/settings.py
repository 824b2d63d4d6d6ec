"""The Data page has the Playground's settings, and the main panels of its scene."""

from dataclasses import replace

import numpy as np

from ensemble_core.protocols import Estimator
from ensemble_tables import write_csv
from ensemble_ui.player import Scene
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form
from ensemble_ui.topics.playground import settings as playground
from ensemble_ui.topics.topic import Download, View

HEADLINE = "The data that you choose here follows you to the other pages."


def build_view(form: Form) -> View:
    playground_view = playground.build_view(form, build_scene)
    download = Download(
        "The points (CSV)", lambda metrics: write_points_csv(playground_view.build_scene.keywords["data"])
    )
    return replace(playground_view, headline=HEADLINE, downloads={"points.csv": download})


def build_scene(model: Estimator | None, data: Data, title: str, **display_options: bool) -> Scene:
    full_scene = playground.build_scene(model, data, title, **display_options)
    return replace(
        full_scene,
        panels=[panel for panel in full_scene.panels if panel.area in ("main", "figures")],
        caption=None,
        filmstrip=None,
        autoplay=False,
        grid=["main", "figures"],
        columns="1fr",
        rows="1fr auto",
    )


def write_points_csv(data: Data) -> bytes:
    """Write the training points, and the test points too unless they are a toy set's separate sample."""
    X, y = np.vstack([data.X, data.X_test]), np.concatenate([data.y, data.y_test])
    rows = slice(len(data.y) if data.has_separate_test else None)
    target = np.array(data.class_names)[y.astype(int)] if data.n_classes else y
    return write_csv(dict(zip(data.feature_names, X[rows].T, strict=True)) | {data.target_name: target[rows]})
