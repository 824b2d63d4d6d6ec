"""The selected dataset and its preprocessing: sampling, encoding, imputation and noise features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OrdinalEncoder

from ensemble_core.arrays import Floats
from ensemble_core.data import FORMULAS, Columns, Dataset, compute_bounds
from ensemble_core.data.wide import append_features, draw_noise_features, split_columns
from ensemble_tables.table import format_list
from ensemble_ui.settings.data import Data


@dataclass(frozen=True, eq=False)
class Source:
    """A dataset before preprocessing. `data` has one column per table column, and NaN for missing values."""

    data: Data
    notes: tuple[str, ...] = ()
    formula_id: str = ""  # an id in FORMULAS
    noise_feature_count: int = 0
    is_upload: bool = False
    max_rows: int | None = None  # limit on the training rows

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return (*self.data.feature_names, *(f"noise {j + 1}" for j in range(self.noise_feature_count)))

    @property
    def n_features(self) -> int:
        return self.data.n_features + self.noise_feature_count

    @property
    def n_rows(self) -> int:
        return self.max_rows or len(self.data.y)

    def add_note(self, note: str) -> Source:
        return replace(self, notes=(*self.notes, note))

    def compute_truth(self, X: Floats, class_index: int) -> Floats | None:
        """Return the true mean, or the true probability of `class_index`, per row; None if unknown."""
        if self.formula_id:
            truth = FORMULAS[self.formula_id].truth(X)
        elif self.data.process:
            truth = self.data.process.truth(X[:, : self.data.n_features])
        else:
            return None
        return truth[:, class_index] if self.data.n_classes else truth


@dataclass(frozen=True, eq=False)
class PreparedData:
    """Numeric data without missing values, and notes on the preprocessing steps."""

    data: Data
    categories: dict[int, list[str]]  # by column index: the training rows' categories, in code order
    notes: tuple[str, ...]
    summary: str  # for a caption; empty for an unmodified built-in dataset


def prepare_data(source: Source) -> PreparedData:
    """Preprocess `source`. The encoder and imputer are fitted to the training rows only, to avoid leakage."""
    raw_data, n = source.data, len(source.data.y)
    X_all = np.vstack([raw_data.X, raw_data.X_test])
    X, y, X_test = X_all[:n], raw_data.y, X_all[n:]
    if source.n_rows < n:
        sample = split_columns(Columns(X, y, (), "", raw_data.class_names), 1 - source.n_rows / n)
        X, y = sample.X, sample.y
    missing_counts = np.isnan(X).sum(axis=0) + np.isnan(X_test).sum(axis=0)

    category_names = raw_data.categories or {}
    categorical_indices, categories, notes = list(category_names), {}, list(source.notes)
    if categorical_indices:
        encoder = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
        )
        X[:, categorical_indices] = encoder.fit_transform(X[:, categorical_indices])
        X_test[:, categorical_indices] = encoder.transform(X_test[:, categorical_indices])
        for j, training_codes in zip(categorical_indices, encoder.categories_, strict=True):
            categories[j] = [
                category_names[j][int(code)] for code in training_codes[~np.isnan(training_codes)]
            ]
        notes.append(
            f"The categories of {_format_column_names(raw_data, categorical_indices)} were numbered in "
            "alphabetical order, by scikit-learn’s OrdinalEncoder fitted to the training rows. "
            "A missing category, or one that no training row has, gets −1."
        )
    if imputed_indices := [
        j for j in np.flatnonzero(missing_counts).tolist() if j not in categorical_indices
    ]:
        imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(X[:, imputed_indices])
        X[:, imputed_indices] = imputer.transform(X[:, imputed_indices])
        X_test[:, imputed_indices] = imputer.transform(X_test[:, imputed_indices])
        notes.append(
            f"Each missing number in {_format_column_names(raw_data, imputed_indices)} "
            f"({missing_counts[imputed_indices].sum():,} in all) was replaced "
            "by its column’s median in the training rows, by scikit-learn’s SimpleImputer."
        )

    key = (*raw_data.key, source.noise_feature_count, source.max_rows)
    data = replace(raw_data, X=X, y=y, X_test=X_test, bounds=compute_bounds(X), key=key)
    if source.noise_feature_count:
        train_noise, test_noise = (
            draw_noise_features(len(X_part), source.noise_feature_count, (data.seed, 2, i))
            for i, X_part in enumerate((X, X_test))
        )
        data = append_features(data, source.feature_names[raw_data.n_features :], train_noise, test_noise)
    summary = f"A sample of {len(y):,} training rows is used. " if len(y) < n else ""
    if source.is_upload:
        summary += "“The data”, below, says how your table was prepared."
    return PreparedData(data, categories, tuple(notes), summary)


def _format_column_names(data: Dataset, column_indices: Sequence[int]) -> str:
    return format_list([data.feature_names[j] for j in column_indices], 8)
