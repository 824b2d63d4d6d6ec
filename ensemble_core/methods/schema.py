"""The original class labels and column names of the training data.

The core uses a float array and class indices 0 to K - 1. A base learner's parameters may refer to a label or
a column name, so the original labels and columns are restored before it receives the data.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensemble_core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class DataSchema:
    classes: np.ndarray | None = None  # None for regression, or if the labels are 0 to K - 1 already
    frame_type: Any = None  # the data frame class of X, or None for an array
    columns: tuple[tuple[str, np.dtype], ...] = ()  # each column's name and dtype

    @classmethod
    def from_input(cls, X: Any, classes: np.ndarray | None) -> Self:
        names = list(getattr(X, "columns", ()))
        if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
            return cls(classes)
        return cls(classes, type(X), tuple((name, np.asarray(X[name]).dtype) for name in names))

    def restore_columns(self, X: Floats, features: Ints | None = None) -> Any:
        """Return X as the original data frame type. `features` lists its columns, if it has a subset."""
        if self.frame_type is None:
            return X
        columns = self.columns if features is None else [self.columns[j] for j in features]
        return self.frame_type(
            {name: _restore_dtype(dtype, x) for (name, dtype), x in zip(columns, X.T, strict=True)}
        )

    def decode_labels(self, y: np.ndarray) -> np.ndarray:
        """Convert class indices to labels."""
        return y if self.classes is None else self.classes[y]

    def encode_labels(self, labels: np.ndarray) -> np.ndarray:
        """Convert labels to class indices."""
        return labels if self.classes is None else self.classes.searchsorted(labels)


EMPTY_SCHEMA = DataSchema()


def _restore_dtype(dtype: np.dtype, x: Floats) -> np.ndarray:
    """Cast `x` to `dtype` if that is an integer or boolean type and the cast changes no value."""
    with np.errstate(invalid="ignore"):
        converted = x.astype(dtype) if dtype.kind in "iub" else x
    return converted if np.array_equal(converted, x) else x
