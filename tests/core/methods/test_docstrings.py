"""`help()` is the reference for the estimators and the refit functions."""

import inspect
import re

import pytest
from sklearn.base import is_classifier
from sklearn.datasets import make_blobs

import ensemble_core as core
from ensemble_core.methods.docstrings import inherit_docstring
from ensemble_core.methods.refit import member_refits, set_seeds, staged_refits

ESTIMATOR_CLASSES = [value for name in core.__all__ if inspect.isclass(value := getattr(core, name))]
# Extension points for subclasses and the app, which are not part of the documented API.
INTERNAL_METHODS = {
    "fit_runs",
    "convert_scores",
    "make_learner",
    "make_loss",
    "make_folds",
    "fit_rule",
}


def parse_section(documented_object, title):
    """Map each name in the docstring section `title` to its type and its description."""
    section = re.search(rf"^{title}\n-+\n(.*?)(?:\n\n|\Z)", inspect.getdoc(documented_object), re.M | re.S)
    entries = re.findall(r"^(?:\*\*)?(\w+)(?: : (.*))?((?:\n .*)*)", section[1] if section else "", re.M)
    return {name: (type_text, description.strip()) for name, type_text, description in entries}


def assert_signature_is_documented(documented_object):
    entries = parse_section(documented_object, "Parameters")
    parameters = {
        name: parameter
        for name, parameter in inspect.signature(documented_object).parameters.items()
        if name != "self"
    }
    assert list(entries) == list(parameters), documented_object
    for name, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            assert entries[name][0].endswith(f", default={parameter.default!r}"), (documented_object, name)


@pytest.mark.parametrize("cls", ESTIMATOR_CLASSES)
def test_every_constructor_parameter_is_described_with_its_default(cls):
    assert_signature_is_documented(cls)
    assert all(description for _, description in parse_section(cls, "Parameters").values())


@pytest.mark.parametrize("cls", ESTIMATOR_CLASSES)
def test_every_fitted_attribute_is_described(cls):
    model = cls(estimators=[]) if "estimators" in inspect.signature(cls).parameters else cls()
    tree = core.DecisionTreeClassifier() if is_classifier(model) else core.DecisionTreeRegressor()
    settings = {
        "estimators": [("tree", tree)],
        "n_estimators": 3,
        "oob_score": True,
        "max_bins": 4,
        "n_iter_no_change": 2,
    }
    model.set_params(**{name: value for name, value in settings.items() if name in model.get_params()})
    model.fit(*make_blobs(60, random_state=0))
    attributes = {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}
    assert attributes <= parse_section(cls, "Attributes").keys()


@pytest.mark.parametrize("cls", ESTIMATOR_CLASSES)
def test_public_methods_document_parameters_and_result(cls):
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        is_public = not name.startswith("_") and name not in INTERNAL_METHODS
        if is_public and method.__module__.startswith("ensemble_core."):
            assert_signature_is_documented(method)
            assert parse_section(method, "Returns") or parse_section(method, "Yields"), name


@pytest.mark.parametrize("function", [member_refits, set_seeds, staged_refits])
def test_refit_functions_document_parameters_and_result(function):
    assert_signature_is_documented(function)
    assert parse_section(function, "Returns")


def test_subclass_entry_overrides_shared_entry():
    assert "at each split" in parse_section(core.RandomForestRegressor, "Parameters")["max_features"][1]
    assert "once for each" in parse_section(core.BaggingRegressor, "Parameters")["max_features"][1]


def test_decorator_accepts_stripped_docstring():
    cls = type("Undocumented", (), {})  # as under python -OO
    assert inherit_docstring(cls).__doc__ is None
