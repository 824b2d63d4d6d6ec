"""Limits on the ensemble size for a table, from estimates of CPU time on a slow machine."""

from collections.abc import Callable
from dataclasses import replace
from math import sqrt

import numpy as np

from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form
from ensemble_ui.settings.setting_types import Number
from ensemble_ui.topics.features.source import Source

TIME_BUDGET_SECONDS = 2.4
MIN_TREE_LIMIT = 20
TREE_LIMITS = (MIN_TREE_LIMIT, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 400, 500)
LARGE_TABLE_CELLS = 100_000


def estimate_tree_fit_seconds(
    source: Source, row_count: int, features_per_split: int, extra_feature_count: int = 0
) -> float:
    """Estimate the time to fit one unpruned tree, which is superlinear in `row_count`.

    `extra_feature_count` is the number of columns that the scene adds to `source`.
    """
    # Feature sampling about doubles the cost of a split per feature.
    search_cost = features_per_split * (
        1 if features_per_split == source.n_features + extra_feature_count else 2.2
    )
    return 1.4e-8 * row_count**1.35 * (search_cost + 6) * _estimate_slowdown(source.data)


def estimate_prediction_seconds(source: Source, point_count: int) -> float:
    """Estimate the time for one unpruned tree to predict `point_count` points."""
    return 2.5e-7 * point_count * (1 + source.data.n_classes / 10)


def _estimate_slowdown(data: Data) -> float:
    """Return a factor on the fit time, for many classes (slower splits) or outliers in y (deeper trees)."""
    if data.n_classes:
        return 1 + data.n_classes / 7 if data.n_classes > 2 else 1
    deviations = np.abs(data.y - data.y.mean())
    if not deviations.any():
        return 1
    # The RMS of the normalised deviations is 1.25 for Gaussian targets, and larger with outliers.
    return float(np.clip(np.sqrt(np.mean((deviations / deviations.mean()) ** 2)) / 1.25, 1, 3))


def is_large(source: Source) -> bool:
    """Return whether boosting should sample features per split, which is several times faster here."""
    return _count_trees_per_round(source) * len(source.data.y) * source.n_features > LARGE_TABLE_CELLS


def estimate_boosting_round_seconds(source: Source, row_count: int, depth: int) -> float:
    tree_count = _count_trees_per_round(source)
    if is_large(source):
        return 2.2e-8 * tree_count * row_count * sqrt(source.n_features) * (depth + 2) + 3.5e-4 * depth
    multiclass_overhead = 1.5 if tree_count > 1 else 0
    return (
        1.3e-8 * tree_count * row_count * source.n_features * (depth + multiclass_overhead) + 1.2e-4 * depth
    )


def _count_trees_per_round(source: Source) -> int:
    return source.data.n_classes if source.data.n_classes > 2 else 1


def read_ensemble_size(
    form: Form, setting: Number, source: Source, estimate_seconds: Callable[[int], float]
) -> tuple[int, Source]:
    """Read the number of trees or rounds, limited so that fitting takes at most `TIME_BUDGET_SECONDS`.

    `estimate_seconds(row_count)` is the cost of one tree or round. If `MIN_TREE_LIMIT` of them exceed the
    budget, the returned source uses a sample of its training rows.
    """
    row_count = total_row_count = source.n_rows
    while row_count > 200 and MIN_TREE_LIMIT * estimate_seconds(row_count) > TIME_BUDGET_SECONDS:
        row_count = (row_count - 1) // 100 * 100
    if row_count < total_row_count:
        source = replace(source, max_rows=row_count).add_note(
            f"To keep the page quick, this view uses a random sample of {row_count:,} of the "
            f"{total_row_count:,} training rows."
        )
    max_size = max(
        (count for count in TREE_LIMITS if count * estimate_seconds(row_count) <= TIME_BUDGET_SECONDS),
        default=MIN_TREE_LIMIT,
    )
    if max_size < setting.high:
        reason = f"To keep the page quick, the limit is {max_size} with this table and these settings."
        # A value above `max_size` falls back to `max_size`, not to `setting.default`.
        default = (
            max_size
            if Form(form.query_params).read_setting(setting) > max_size
            else min(setting.default, max_size)
        )
        setting = replace(setting, high=max_size, default=default, help=f"{setting.help} {reason}")
    return form.read_setting(setting), source
