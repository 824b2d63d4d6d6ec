"""Output that all tabs share: the test error compared with the baseline, and a summary of the data."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensemble_core.arrays import Floats
from ensemble_core.protocols import PredictsStages
from ensemble_ui.player import IndexedValue, Panel, Text, Value
from ensemble_ui.plots.baseline import Baseline, ConfusionMatrix
from ensemble_ui.plots.charts import ErrorMetric
from ensemble_ui.plots.fitting import compute_losses
from ensemble_ui.plots.scoring import compute_significant_sign
from ensemble_ui.plots.truncation import truncate_to_width
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.features.source import PreparedData

PREVIEW_ROW_COUNT, PREVIEW_COLUMN_COUNT = 8, 5
_VERDICTS = {
    -1: "",
    0: "The final model is not clearly better than the baseline.",
    1: "The final model is worse than the baseline.",
}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's predictions for the test rows, (stages, n)."""

    data: Data
    staged_predictions: np.ndarray

    @classmethod
    def from_model(cls, model: PredictsStages, data: Data) -> Self:
        return cls(data, np.array(list(model.staged_predict(data.X_test))))

    @property
    def error(self) -> Floats:
        return compute_losses(self.staged_predictions, self.data.y_test, self.data).mean(axis=1)

    @property
    def final_losses(self) -> np.ndarray:
        return compute_losses(self.staged_predictions[-1], self.data.y_test, self.data)

    @property
    def metrics(self) -> dict[str, Floats]:
        baseline = np.full(len(self.staged_predictions), Baseline.from_data(self.data).error)
        return {"test_error": self.error, "baseline_error": baseline}

    def describe_test_error(self, prefix: str) -> tuple[str, dict[str, Value]]:
        """Return a caption sentence that starts with `prefix` and cites the baseline, and its slots."""
        baseline, number_format = Baseline.from_data(self.data), ErrorMetric.from_data(self.data).format
        name = "test error" if self.data.n_classes else "test error (mean squared)"
        return (
            f"{prefix} {name} is <b>[[test:{number_format}]]</b>. "
            "The baseline, which always predicts [[constant]], "
            f"has <b>[[baseline:{number_format}]]</b>. [[verdict]]",
            {
                "test": IndexedValue(self.error),
                "constant": baseline.prediction,
                "baseline": baseline.error,
                "verdict": _VERDICTS[compute_significant_sign(baseline.losses, self.final_losses)],
            },
        )

    def build_confusion_panels(self, title: str = "Confusion matrix") -> list[Panel]:
        """Return a list with the confusion matrix panel, or an empty list for regression."""
        if not self.data.n_classes:
            return []
        return [
            Panel(
                "confusion",
                title,
                text=ConfusionMatrix.from_predictions(self.staged_predictions, self.data).build_table(),
            )
        ]


def build_caption(prepared: PreparedData, *sentences: str, **slots: Value) -> Text:
    return Text(f"<p>{' '.join(sentences)} <small>[[summary]]</small></p>", summary=prepared.summary, **slots)


def build_data_panel(prepared: PreparedData) -> Panel:
    data = prepared.data
    task = f"{data.n_classes} classes" if data.n_classes else "a number"
    notes = [
        f"{data.title}: {len(data.y):,} training rows, {len(data.y_test):,} test rows and {data.n_features} "
        f"features. The target is “{truncate_to_width(data.target_name, 60)}” ({task}).",
        *prepared.notes,
    ]
    slots: dict[str, Any] = {f"note{i}": note for i, note in enumerate(notes)}
    paragraphs = "".join(f'<p style="overflow-wrap: anywhere">[[{name}]]</p>' for name in slots)
    table, cells = _build_preview_table(data)
    return Panel("about", "The data", text=Text(paragraphs + table, **slots | cells))


def _format_cell(value: float) -> str:
    return f"{value:.4g}".replace("-", "−")


def _build_preview_table(data: Data) -> tuple[str, dict[str, Any]]:
    """Return an HTML table of the first training rows, and its slots. Wide tables omit middle columns."""
    columns = [
        [name, *(_format_cell(value) for value in data.X[:PREVIEW_ROW_COUNT, j])]
        for j, name in enumerate(data.feature_names)
    ]
    if len(columns) > PREVIEW_COLUMN_COUNT:
        columns[PREVIEW_COLUMN_COUNT - 2 : -1] = [["…"] * len(columns[0])]
    targets = [
        data.class_names[int(y)] if data.n_classes else _format_cell(y) for y in data.y[:PREVIEW_ROW_COUNT]
    ]
    columns.append([data.target_name, *targets])
    slots: dict[str, Any] = {}
    rows = ""
    for i, row in enumerate(zip(*columns, strict=True)):
        cells = {f"cell{i}_{j}": truncate_to_width(cell, 26) for j, cell in enumerate(row)}
        tag = "td" if i else "th"
        rows += f"<tr>{''.join(f'<{tag}>[[{name}]]</{tag}>' for name in cells)}</tr>"
        slots |= cells
    note = "<p><small>These are the first training rows, as the model gets them.</small></p>"
    return f'<table width="100%" style="overflow-wrap: anywhere">{rows}</table>{note}', slots
