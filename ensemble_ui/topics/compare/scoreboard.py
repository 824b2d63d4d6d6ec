"""Each method's test error over several seeds. A round adds a seed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone

from ensemble_core.arrays import Floats
from ensemble_core.protocols import Estimator
from ensemble_tables import write_csv
from ensemble_ui.player import (
    Axis,
    Bars,
    IndexedValue,
    Labels,
    Layer,
    LegendEntry,
    Panel,
    Points,
    Scene,
    Segments,
    Text,
)
from ensemble_ui.plots.charts import ErrorMetric, build_value_axis
from ensemble_ui.plots.fit_cache import cache_by_fit
from ensemble_ui.plots.fitting import compute_losses, fit_estimator
from ensemble_ui.settings.data import Data
from ensemble_ui.topics.compare.column import Column


def apply_seed(estimator: Estimator, seed: int) -> Estimator:
    """Return a clone with `random_state=seed`, or `estimator` itself if it has no such parameter."""
    if "random_state" not in estimator.get_params(deep=False):
        return estimator
    return clone(estimator).set_params(random_state=seed)


@cache_by_fit(2_000_000)
def _compute_test_error(estimator: Estimator, data: Data) -> float:
    return float(
        compute_losses(fit_estimator(estimator, data).predict(data.X_test), data.y_test, data).mean()
    )


def _compute_std(rows: Floats) -> Floats:
    """Return the sample standard deviation. `np.std` overflows on the squared errors of large targets."""
    return np.asarray(np.hypot.reduce(rows - rows.mean(axis=0))) / np.sqrt(len(rows) - 1)


def _compute_running_statistics(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean and standard deviation of each prefix of `values`. The first deviation is NaN."""
    prefixes = [values[: count + 1] for count in range(len(values))]
    std = [np.full_like(values[0], np.nan), *map(_compute_std, prefixes[1:])]
    return np.array([rows.mean(axis=0) for rows in prefixes]), np.array(std)


def build_scene(columns: Sequence[Column], generate_datasets: Callable[[], Sequence[Data]]) -> Scene:
    """`generate_datasets` returns one dataset per seed."""
    datasets = generate_datasets()
    errors = np.array(
        [
            [_compute_test_error(apply_seed(column.estimator, data.seed), data) for column in columns]
            for data in datasets
        ]
    )
    mean, std = _compute_running_statistics(errors)
    is_lowest = errors == errors.min(axis=1, keepdims=True)
    wins = (is_lowest & (is_lowest.sum(axis=1, keepdims=True) == 1)).cumsum(axis=0)
    metrics: dict[str, Any] = {"seed": [data.seed for data in datasets]}
    for i, column in enumerate(columns):
        statistics = {"test_error": errors, "mean": mean, "sd": std, "wins": wins}
        metrics |= {f"{column.letter}_{name}": values[:, i] for name, values in statistics.items()}
    measure = ErrorMetric.from_data(datasets[0])
    return Scene(
        rounds=len(datasets),
        panels=[
            _build_error_panel(columns, errors, mean, std, measure),
            _build_table_panel(columns, mean, std, wins, measure),
        ],
        grid=["main table"],
        columns="minmax(0, 1.45fr) minmax(0, 1fr)",
        caption=_build_caption(columns, errors, mean, measure),
        unit="Repeat",
        metrics=metrics,
    )


def _build_error_panel(
    columns: Sequence[Column], errors: Floats, mean: Floats, std: Floats, measure: ErrorMetric
) -> Panel:
    S, C = errors.shape
    x, colors = np.arange(C, dtype=float), [column.color for column in columns]
    point_x = x + np.linspace(-0.16, 0.16, S)[:, None]
    band, repeat_mask = np.nan_to_num(std), np.tri(S)
    visible_errors = np.where(repeat_mask[..., None], errors, np.nan)  # (rounds, seeds, columns)
    layers: list[Layer] = [
        Bars(x - 0.24, x + 0.24, IndexedValue(mean - band), IndexedValue(mean + band), colors, alpha=0.16),
        Segments(
            point_x[:, :-1].ravel(),
            IndexedValue(visible_errors[..., :-1].reshape(S, -1)),
            point_x[:, 1:].ravel(),
            IndexedValue(visible_errors[..., 1:].reshape(S, -1)),
            width=1,
            alpha=0.4,
        ),
        Segments(x - 0.24, IndexedValue(mean), x + 0.24, IndexedValue(mean), colors, 3.5),
        Points(point_x.ravel(), IndexedValue(visible_errors.reshape(S, -1)), colors * S, size=5),
        Points(IndexedValue(point_x), IndexedValue(errors), colors, size=6.5),
        Labels(x + 0.25, IndexedValue(mean), IndexedValue(mean), measure.format, colors, 14, "left", (3, 0)),
    ]
    ticks = {float(i): column.label.partition(" · ")[0] for i, column in enumerate(columns)}
    return Panel(
        "main",
        "Test error in each repeat",
        Axis("", -0.45, C - 0.4, ticks=ticks, grid=False),
        build_value_axis(
            f"test {measure.name}",
            errors,
            mean + band,
            mean - band,
            include_zero=False,
            format=measure.tick_format,
        ),
        layers,
        legend=[
            LegendEntry("one repeat (lines join the same seed)", "muted", "point"),
            LegendEntry("mean", "muted"),
            LegendEntry("± 1 standard deviation", "grid", "area"),
        ],
    )


def _build_table_panel(
    columns: Sequence[Column], mean: Floats, std: Floats, wins: np.ndarray, measure: ErrorMetric
) -> Panel:
    format_spec = measure.format
    rows = "".join(
        f'<tr><td data-tone="tone{i}"><b>[[labels.{i}]]</b></td><td><b>[[mean.{i}:{format_spec}]]</b></td>'
        f"<td>[[spread.{i}:{format_spec}]]</td><td>[[wins.{i}:d]]</td></tr>"
        for i in range(len(columns))
    )
    text = Text(
        '<table style="width: 100%; font-size: 1.15em; line-height: 1.6">'
        f"<tr><th>Method</th><th>mean</th><th>SD</th><th>wins</th></tr>{rows}</table>"
        "<p>Each repeat uses a new seed, which all the methods share. <b>SD</b> is the standard deviation "
        "over the repeats. A method <b>wins</b> a repeat if it alone has the lowest error.</p>",
        "–",
        labels=[column.label for column in columns],
        mean=IndexedValue(mean),
        spread=IndexedValue(std),
        wins=IndexedValue(wins),
        **{f"tone{i}": column.color for i, column in enumerate(columns)},
    )
    return Panel("table", "Scoreboard", text=text)


def _build_caption(columns: Sequence[Column], errors: Floats, mean: Floats, measure: ErrorMetric) -> Text:
    """Compare the two lowest mean errors by a paired t-test, which cancels the variation due to the seed."""
    sentences = ["One repeat cannot show whether a difference is real or due to chance."]
    scale, format_spec, unit = (100, ".2f", " percentage points") if "%" in measure.format else (1, ".2g", "")
    for repeat_count in range(2, len(errors) + 1):
        best, next_best = np.argsort(mean[repeat_count - 1], kind="stable")[:2]
        differences = scale * (errors[:repeat_count, next_best] - errors[:repeat_count, best])
        margin_of_error = (
            stats.t.ppf(0.975, repeat_count - 1) * _compute_std(differences) / np.sqrt(repeat_count)
        )
        first, second = (f"({columns[i].letter})" for i in (best, next_best))
        conclusion = (
            f"{first} is clearly better than {second}"
            if differences.mean() > margin_of_error
            else f"the difference between {first} and {second} could be due to chance"
        )
        sentences.append(
            f"Over {repeat_count} repeats, {conclusion}. The error of {first} is lower by "
            f"{differences.mean():{format_spec}} ± {margin_of_error:{format_spec}}{unit} (95% interval)."
            if not np.allclose(
                errors[:repeat_count, best], errors[:repeat_count, next_best], rtol=1e-9, atol=0
            )
            else f"{first} and {second} tie in all {repeat_count} repeats."
        )
    return Text("<p>[[sentence]]</p>", sentence=IndexedValue(sentences))


def write_scoreboard_csv(columns: Sequence[Column], metrics: Mapping[str, np.ndarray]) -> bytes:
    """Return one CSV row per method: its settings, summary statistics, and test error for each seed."""
    table: dict[str, list[Any]] = {
        "column": [column.letter for column in columns],
        "method": [column.title for column in columns],
        "settings": [column.query_string for column in columns],
    }
    for name in ("mean", "sd", "wins"):
        table[name] = [metrics[f"{column.letter}_{name}"][-1] for column in columns]
    for repeat, seed in enumerate(metrics["seed"]):
        table[f"seed_{seed}"] = [metrics[f"{column.letter}_test_error"][repeat] for column in columns]
    return write_csv(table)
