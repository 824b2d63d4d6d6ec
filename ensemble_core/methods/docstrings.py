"""Shares NumPy-style docstring sections between estimators, so that each parameter is described once."""

import inspect
import re

SHARED_DOCSTRING = """Entries for estimators that have no common base class.

Parameters
----------
n_estimators : int
    The number of base learners. With a fixed `random_state`, the first t base learners do not depend on it.
criterion : str
    The impurity that a split minimises: "gini" or "entropy" for classification, and "squared_error" for
    regression.
max_depth : int or None
    The maximum depth of a tree. None sets no limit.
min_samples_leaf : int
    The minimum number of training rows in a leaf.
max_features : int, float, {"sqrt", "log2"} or None
    The features sampled at each split: a count (int), a fraction of d (float), a function of d, or all
    (None).
max_leaf_nodes : int or None
    Keeps the tree with at most this many leaves that grows by always splitting the leaf with the largest
    gain. LightGBM calls this leaf-wise growth. `max_depth` still applies. None sets no limit.
voting : {"soft", "hard"}
    "soft" averages the base learners' probabilities. A base learner without `predict_proba` gives
    probability 1 to its label. "hard" counts labels, and `predict_proba` returns the vote fractions.
random_state : int, RandomState or None
    The seed of all random sampling. None uses NumPy's global random state.

Notes
-----
Shapes use T for base learners, n for rows, d for features and K for classes.
"""


def inherit_docstring[T: type](cls: T) -> T:
    """Merge the sections of `SHARED_DOCSTRING` and of the base classes into the docstring of `cls`.

    An entry in a subclass overrides the entry of the same name. Parameters take their order and their
    defaults from the constructor, so this decorator must be applied after `dataclass`.
    """
    if cls.__doc__ is None:  # python -OO
        return cls
    bases = [base for base in reversed(cls.__mro__) if base.__module__.startswith("ensemble_core.")]
    parameters: dict[str, str] = {}
    attributes: dict[str, str] = {}
    notes = []
    for docstring in [SHARED_DOCSTRING, *(base.__doc__ or "" for base in bases)]:
        sections = _parse_sections(docstring)
        parameters |= _parse_entries(sections.get("Parameters", ""))
        attributes |= _parse_entries(sections.get("Attributes", ""))
        notes.append(sections.get("Notes", ""))
    parameter_entries = [
        _add_default(parameters[name], parameter.default)
        for name, parameter in inspect.signature(cls).parameters.items()
        if name in parameters
    ]
    merged = {
        "Parameters": "\n".join(parameter_entries),
        "Attributes": "\n".join(attributes.values()),
        "Notes": "\n\n".join(filter(None, notes)),
    }
    blocks = [f"{title}\n{'-' * len(title)}\n{body}" for title, body in merged.items() if body]
    cls.__doc__ = "\n\n".join([_parse_sections(cls.__doc__)["Summary"], *blocks])
    return cls


def _parse_sections(docstring: str) -> dict[str, str]:
    summary, *parts = re.split(r"\n\n(\w+)\n-+\n", inspect.cleandoc(docstring))
    return {"Summary": summary} | dict(zip(parts[::2], parts[1::2], strict=True))


def _parse_entries(section: str) -> dict[str, str]:
    """Map each name to its entry: the line `name : type` and the indented lines after it."""
    return {match[1]: match[0] for match in re.finditer(r"^(\w+) : .*(?:\n .*)*", section, re.MULTILINE)}


def _add_default(entry: str, default: object) -> str:
    if default is inspect.Parameter.empty:
        return entry
    header, _, description = entry.partition("\n")
    return f"{header}, default={default!r}\n{description}"
