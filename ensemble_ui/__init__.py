"""The app, and its Python API: `show`, `show_link` and `compute_metrics`."""

lazy from ensemble_ui.export.links import compute_metrics
lazy from ensemble_ui.export.notebook import show, show_link

__all__ = ["compute_metrics", "show", "show_link"]
