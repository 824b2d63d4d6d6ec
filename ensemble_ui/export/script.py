"""A Python script that reproduces a view's metrics. It imports documented names only.

A user's text reaches the script only through `repr`.
"""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import fields, is_dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import KFold, StratifiedKFold

from ensemble_core.data import Columns, Dataset
from ensemble_ui.export.links import format_link
from ensemble_ui.export.sklearn_equivalent import build_sklearn_equivalent, iter_changed_parameters
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_upload
from ensemble_ui.settings.form import Form
from ensemble_ui.topics.topic import View

DOCSTRING = (
    '"""Reproduces the figures of an Ensemble Playground view. It needs that package to be installed."""'
)
PRINT_METRICS = """print(*metrics, sep=",")
for row in zip(*metrics.values()):
    print(*row, sep=",")"""
ARRAY_NAMES = ("X", "y", "X_test", "y_test")
MAX_COMPARED_MODELS = 4  # A view with more models, such as a sweep, gets no scikit-learn comparison.


def write_script(view: View) -> str:
    """Return source that prints the view's metrics, and then compares its models with other libraries'."""
    imports = {"from ensemble_ui import compute_metrics"}
    parts = [f"link = {format_link(view.topic, view.settings.params)!r}"]
    uploaded = _get_uploaded_dataset(view)
    if uploaded:
        cls = Columns if isinstance(uploaded, Columns) else Dataset
        imports |= {"import numpy as np", f"from ensemble_core.data import {cls.__name__}"}
        parts.append(f"data = {_format_data(uploaded, cls)}")
    parts += [f"metrics = compute_metrics(link{', data' if uploaded else ''})", PRINT_METRICS]
    models = _name_models(view)
    if view.data and 0 < len(models) <= MAX_COMPARED_MODELS:
        parts += _write_comparisons(view, view.data, models, uploaded, imports)
    import_lines = sorted(imports, key=lambda line: (line.startswith("from"), line))
    return "\n\n".join([DOCSTRING, "\n".join(import_lines), *filter(None, parts)]) + "\n"


def _get_uploaded_dataset(view: View) -> Dataset | Columns | None:
    """Return the user's table as the page split it, before any drawing or preprocessing."""
    if view.settings.upload is None:
        return None
    if "seeds" in view.settings.params:  # The scoreboard splits the rows anew for each seed.
        return view.settings.upload.columns
    if source := view.build_scene.keywords.get("source"):
        return source.data
    return read_upload(Form(view.settings.params), view.settings.upload)


def _write_comparisons(
    view: View,
    data: Data,
    models: dict[str, BaseEstimator],
    uploaded: Dataset | Columns | None,
    imports: set[str],
) -> Iterator[str]:
    imports.add("import numpy as np")
    yield f"# The points and the models of this view.\n{_write_arrays(data, uploaded, imports)}"
    yield "\n".join(f"{name} = {_format_estimator(model, imports)}" for name, model in models.items())
    loss = "predicted != y" if data.n_classes else "(predicted - y) ** 2"
    yield f"\ndef compute_error(predicted, y):\n    return np.mean({loss})\n"
    if view.library_calls:
        yield view.library_calls
    else:
        yield from (_write_sklearn_comparison(name, model, data, imports) for name, model in models.items())


def _write_arrays(data: Data, uploaded: Dataset | Columns | None, imports: set[str]) -> str:
    unpacking = f"{', '.join(ARRAY_NAMES)} = {', '.join(f'data.{name}' for name in ARRAY_NAMES)}"
    if data.code:
        imports.add(f"from ensemble_core.data import {data.code.partition('(')[0]}")
        return f"data = {data.code}\n{unpacking}"
    if isinstance(uploaded, Dataset) and all(
        np.array_equal(getattr(data, name), getattr(uploaded, name)) for name in ARRAY_NAMES
    ):
        return unpacking
    return "\n".join(f"{name} = {_format_array(getattr(data, name))}" for name in ARRAY_NAMES)


def _format_data(data: Dataset | Columns, cls: type[Dataset | Columns]) -> str:
    values = {field.name: getattr(data, field.name) for field in fields(cls)}
    arguments = (
        f"{name}={_format_array(value) if isinstance(value, np.ndarray) else repr(value)},"
        for name, value in values.items()
        if value is not None
    )
    return f"{cls.__name__}(\n{textwrap.indent('\n'.join(arguments), '    ')}\n)"


def _format_array(array: np.ndarray) -> str:
    if array.dtype.kind in "OU":  # labels, which must not be wrapped
        return f"np.array({array.tolist()!r})"
    numbers = textwrap.fill(
        repr(array.ravel().tolist()).replace("nan", "np.nan"), 100, break_on_hyphens=False
    )
    return f"np.array({numbers}, {array.dtype.name!r}).reshape{array.shape}"


def _name_models(view: View) -> dict[str, BaseEstimator]:
    """Return the view's distinct estimators, keyed by unique variable names."""
    models: dict[str, BaseEstimator] = {}
    for name, model in _find_models("", view.build_scene.keywords):
        if not any(model is other for other in models.values()):
            models[f"{name}_{len(models) + 1}" if name in models else name] = model
    return models


def _find_models(name: str, value: object) -> Iterator[tuple[str, BaseEstimator]]:
    """Yield each estimator in nested containers, with the name of the argument or field that holds it."""
    if isinstance(value, BaseEstimator):
        yield name, value
    elif isinstance(value, list):
        for item in value:
            yield from _find_models(name, item)
    elif isinstance(value, dict) or is_dataclass(value):
        for key, item in (value if isinstance(value, dict) else vars(value)).items():
            yield from _find_models(key, item)


def _format_estimator(estimator: object, imports: set[str]) -> str:
    """Return source for an estimator. scikit-learn classes that share our names are module-qualified."""
    if isinstance(estimator, list | tuple):
        items = ", ".join(_format_estimator(item, imports) for item in estimator)
        return (
            f"[{items}]" if isinstance(estimator, list) else f"({items}{',' if len(estimator) == 1 else ''})"
        )
    if isinstance(estimator, KFold | StratifiedKFold):
        imports.add(f"from sklearn.model_selection import {type(estimator).__name__}")
    if not isinstance(estimator, BaseEstimator):
        return repr(estimator)
    name, module = type(estimator).__name__, _find_public_module(type(estimator))
    if module in ("sklearn.ensemble", "sklearn.tree"):
        imports.add(f"import {module}")
        name = f"{module}.{name}"
    else:
        imports.add(f"from {module} import {name}")
    arguments = (
        f"{key}={_format_estimator(value, imports)}" for key, value in iter_changed_parameters(estimator)
    )
    return f"{name}({', '.join(arguments)})"


def _find_public_module(cls: type) -> str:
    """Return the shortest module path from which `cls` can be imported."""
    parts = cls.__module__.split(".")
    modules = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    return next(module for module in modules if vars(sys.modules[module]).get(cls.__name__) is cls)


def _write_sklearn_comparison(name: str, estimator: BaseEstimator, data: Data, imports: set[str]) -> str:
    notes = ["The nearest call in scikit-learn. It draws other samples and breaks ties in its own way."]
    reference_model = build_sklearn_equivalent(estimator, notes)
    if reference_model is None:
        return ""
    X, y, sample = ("X_test", "y_test", "test") if data.has_test else ("X", "y", "training")
    comments = "".join(f"# {note}\n" for note in dict.fromkeys(notes))
    return (
        f"{comments}nearest = {_format_estimator(reference_model, imports)}\n"
        "try:\n"
        f'    print("# {name}, {sample} error:", compute_error({name}.fit(X, y).predict({X}), {y}))\n'
        f'    print("# scikit-learn, {sample} error:", compute_error(nearest.fit(X, y).predict({X}), {y}))\n'
        "except (TypeError, ValueError) as error:\n"
        '    print("# scikit-learn cannot fit this:", error)'
    )
