"""The evaluation sample of an analysis, the significance of a change in loss, and error formats."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ensemble_core.arrays import Floats
from ensemble_ui.plots.charts import ErrorMetric
from ensemble_ui.settings.data import Data


@dataclass(frozen=True, eq=False)
class EvaluationSample:
    """An evenly spaced subset of the test points, or of the training points if there is no test set."""

    X: Floats
    y: np.ndarray
    name: str

    @classmethod
    def from_data(cls, data: Data, max_points: int = 500) -> EvaluationSample:
        X, y, name = (data.X_test, data.y_test, "test") if data.has_test else (data.X, data.y, "training")
        n = min(len(y), max_points)
        rows = np.arange(n) * len(y) // n
        return cls(X[rows], y[rows], name)


def compute_significant_sign(before: np.ndarray, after: np.ndarray) -> int:
    """Return 1 if the mean loss rises significantly, -1 if it falls significantly, and otherwise 0.

    `before` and `after` are two models' losses on the same points. This is a paired t test at the 5% level.
    """
    differences = np.asarray(after, dtype=float) - before
    if len(differences) < 2 or np.allclose(after, before, rtol=1e-9, atol=0):
        return 0
    differences /= np.abs(differences).max()  # The squares of huge losses would overflow.
    margin = stdtrit(len(differences) - 1, 0.975) * differences.std(ddof=1) / np.sqrt(len(differences))
    return int(np.sign(differences.mean())) if abs(differences.mean()) > margin else 0


def get_error_metric(loss: str, data: Data) -> ErrorMetric:
    """Return the name and formats of `loss`. Fixed decimals let the printed terms of a sum add up."""
    if loss in ("zero-one", "vote"):
        return ErrorMetric.from_data(data)
    if loss != "squared":
        return ErrorMetric("Brier score" if loss == "brier" else loss, ".3f", "")
    decimals = 3 - int(np.floor(np.log10(3 * data.y.var() or 1)))
    return ErrorMetric("mean squared error", f".{max(decimals, 0)}f" if -4 <= decimals <= 6 else ".3g", "~g")
