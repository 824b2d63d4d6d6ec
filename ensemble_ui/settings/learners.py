"""The base learners and the settings for their hyperparameters."""

from dataclasses import replace
from typing import Any

from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ensemble_core import DecisionStump, DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_core.methods.directions import Directions
from ensemble_core.protocols import Estimator
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.setting_types import Choice, Number

MEMBER = Choice(
    "member",
    "Base learner",
    "The kind of model that the ensemble is made of. In scikit-learn: estimator.",
    "tree",
    {"tree": "Tree", "stump": "Stump", "neighbours": "Nearest neighbours", "linear": "Linear model"},
)
DEPTH = Number(
    "depth",
    "Tree depth",
    "The largest number of splits from the root to a leaf. A tree of depth 1 is a stump. "
    "In scikit-learn: max_depth.",
    None,
    1,
    30,
    stops=(1, 2, 3, 4, 5, 6, 8, 10, 15, 20, None),
    affects_runtime=True,
)
MIN_SAMPLES_LEAF = Number(
    "leaf",
    "Minimum samples per leaf",
    "A split must leave at least this many training points on each side. In scikit-learn: min_samples_leaf.",
    1,
    1,
    200,
    stops=(1, 2, 3, 5, 10, 20, 50),
    is_advanced=True,
)
CRITERION = Choice(
    "criterion",
    "Split criterion",
    "What a split minimises. The textbook's stump minimises weighted error; a tree minimises impurity. "
    "In scikit-learn: criterion.",
    "gini",
    {"error": "Error", "gini": "Gini", "entropy": "Entropy"},
    style="buttons",
    is_advanced=True,
)
NEIGHBOURS = Number(
    "neighbours",
    "Number of neighbours",
    "How many of the nearest training points decide a prediction. More give a smoother model. "
    "In scikit-learn: n_neighbors.",
    15,
    1,
    50,
)


def read_tree_params(form: Form, data: Data, default_depth: int | None = None) -> dict[str, Any]:
    params = {
        "max_depth": form.read_setting(replace(DEPTH, default=default_depth)),
        "min_samples_leaf": form.read_setting(MIN_SAMPLES_LEAF),
    }
    return params | (
        {"criterion": form.read_setting(CRITERION.restrict_options("gini", "entropy"))}
        if data.n_classes
        else {}
    )


def build_tree(data: Data, **params: Any) -> DecisionTreeClassifier | DecisionTreeRegressor:
    return (DecisionTreeClassifier if data.n_classes else DecisionTreeRegressor)(**params)


def build_stump(data: Data) -> Estimator:
    return DecisionStump() if data.n_classes else build_tree(data, max_depth=1)


def build_linear_model(data: Data) -> Estimator:
    return add_scaler(LogisticRegression() if data.n_classes else LinearRegression())


def build_oblique_stump() -> Estimator:
    return make_pipeline(StandardScaler(), Directions(), DecisionStump())


def build_neighbours_model(data: Data, k: int, row_count: int | None = None) -> Estimator:
    """`row_count` is the size of each clone's training set, by default all of `data`."""
    row_count = row_count or len(data.y)
    if k > row_count:
        raise UserFacingError(
            f"{k} neighbours need at least {k} points, but a base learner gets only {row_count}. "
            "Lower Number of neighbours."
        )
    return add_scaler((KNeighborsClassifier if data.n_classes else KNeighborsRegressor)(n_neighbors=k))


def add_scaler(estimator: Estimator) -> Estimator:
    """Standardise the features before `estimator`, because distances and penalties depend on scale."""
    return make_pipeline(StandardScaler(), estimator)


def read_member(form: Form, data: Data, row_count: int | None = None) -> Estimator:
    member_id = form.read_setting(MEMBER)
    if member_id == "tree":
        return build_tree(data, **read_tree_params(form, data))
    if member_id == "neighbours":
        return build_neighbours_model(data, form.read_setting(NEIGHBOURS), row_count)
    return build_stump(data) if member_id == "stump" else build_linear_model(data)
