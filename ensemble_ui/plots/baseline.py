"""The constant-prediction baseline for a model's error, and the confusion matrix of a classifier."""

from dataclasses import dataclass

import numpy as np

from ensemble_core.arrays import Floats, Ints
from ensemble_ui.player import IndexedValue, Text, Value
from ensemble_ui.plots.fitting import compute_losses
from ensemble_ui.plots.truncation import estimate_name_width, truncate_names, truncate_to_width
from ensemble_ui.settings.data import Data


@dataclass(frozen=True, eq=False)
class Baseline:
    """A constant predictor: the majority class or the mean of the training set."""

    prediction: str  # completes "always predicting ..."
    losses: np.ndarray  # one per test point

    @classmethod
    def from_data(cls, data: Data) -> Baseline:
        if not data.n_classes:
            return cls("the mean", compute_losses(data.y.mean(keepdims=True), data.y_test, data))
        majority = np.bincount(data.y.astype(int)).argmax()
        return cls(f"“{truncate_to_width(data.class_names[majority], 28)}”", data.y_test != majority)

    @property
    def error(self) -> float:
        return float(self.losses.mean())


@dataclass(frozen=True, eq=False)
class ConfusionMatrix:
    """Counts of the test points by true class and predicted class."""

    counts: Ints  # (stages, true, predicted)
    class_names: tuple[str, ...]

    @classmethod
    def from_predictions(cls, predicted: np.ndarray, data: Data) -> ConfusionMatrix:
        """Count `predicted`, the predicted classes of the test points, of shape (stages, n)."""
        stage_count, K = len(predicted), data.n_classes
        cells = (np.arange(stage_count)[:, None] * K + data.y_test) * K + predicted
        return cls(
            np.bincount(cells.ravel(), minlength=stage_count * K * K).reshape(-1, K, K), data.class_names
        )

    @property
    def recall(self) -> Floats:
        """The fraction of each class predicted correctly, (stages, K); NaN if it has no test point."""
        correct_counts, totals = self.counts.diagonal(axis1=1, axis2=2), self.counts.sum(axis=2)
        return np.divide(correct_counts, totals, out=np.full(totals.shape, np.nan), where=totals > 0)

    def build_table(self) -> Text:
        classes = range(K := len(self.class_names))
        header = "".join(f'<th data-tone="class{k}">[[short{k}]]</th>' for k in classes)
        rows = "".join(
            f'<tr><th data-tone="class{true}">[[name{true}]]</th>'
            + "".join(_format_cell(true * K + predicted, true == predicted) for predicted in classes)
            + f"<td><b>[[recall.{true}:.0%]]</b></td></tr>"
            for true in classes
        )
        slots: dict[str, Value] = {
            "counts": IndexedValue(self.counts.reshape(-1, K * K)),
            "recall": IndexedValue(self.recall),
        }
        # Long names would not fit side by side on a phone, so the columns are then numbered.
        is_numbered = sum(map(estimate_name_width, self.class_names)) > 26
        for k, name in enumerate(truncate_names(self.class_names, 16 if K < 6 else 9)):
            row, column = (f"{k + 1}. {name}", str(k + 1)) if is_numbered else (name, name)
            slots |= {f"class{k}": k, f"name{k}": row, f"short{k}": column}
        return Text(
            f'<table class="ep-compact" style="font-size: {0.88 if K > 6 else 1}em">'
            f'<tr><td></td><td colspan="{K}" '
            'style="text-align: center"><small>predicted</small></td><td></td></tr>'
            f"<tr><td><small>true</small></td>{header}<th>recall</th></tr>{rows}</table>"
            "<p><small>The table counts test points. A class’s recall is the share of its points that the "
            "model predicts correctly.</small></p>",
            "none",
            **slots,
        )


def _format_cell(index: int, is_correct: bool) -> str:
    count = f"[[counts.{index}:d]]"
    return f'<td style="background: var(--grid)"><b>{count}</b></td>' if is_correct else f"<td>{count}</td>"
