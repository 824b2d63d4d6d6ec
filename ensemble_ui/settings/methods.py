"""The registry of methods. Every page that offers a choice of method reads `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import ensemble_core as core
from ensemble_core.protocols import Estimator
from ensemble_ui.settings import combining, learners
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.learners import CRITERION, DEPTH, MEMBER, MIN_SAMPLES_LEAF
from ensemble_ui.settings.setting_types import Choice, Number, Toggle

MAX_ROUNDS = 500

ROUNDS = Number(
    "rounds",
    "Number of rounds",
    "Each round adds one base learner. The earlier ones stay the same. In scikit-learn: n_estimators.",
    100,
    1,
    MAX_ROUNDS,
    affects_runtime=True,
)
LEARNERS = replace(
    ROUNDS,
    label="Number of base learners",
    help="How many base learners to train. The earlier ones stay the same. In scikit-learn: n_estimators.",
)
TREES = replace(
    ROUNDS,
    label="Number of trees",
    help="How many trees to grow. The earlier ones stay the same. In scikit-learn: n_estimators.",
)
LEARNING_RATE = Number(
    "rate",
    "Learning rate",
    "Multiplies what each base learner adds. A lower rate needs more rounds, and often does better on new "
    "data. In scikit-learn: learning_rate.",
    1.0,
    0.001,
    2.0,
    stops=(0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0),
)
SAMPLE_SIZE = Number(
    "sample",
    "Sample size",
    "The size of each base learner's sample, as a share of the training set. In scikit-learn: max_samples.",
    1.0,
    0.05,
    1.0,
    0.05,
    is_advanced=True,
)
SUBSAMPLE = replace(
    SAMPLE_SIZE,
    label="Subsample",
    help="The share of the training set that each tree is fitted to. In scikit-learn: subsample.",
)
VOTING = replace(combining.VOTE, is_advanced=True)
SPLIT_FEATURES = Number(
    "split_features",
    "Features per split",
    "How many features, drawn at random, each split may choose from. In scikit-learn: max_features.",
    1,
    1,
    2,
    is_advanced=True,
)
RESAMPLE = Toggle(
    "resample",
    "Resample by weight",
    "Train each weak learner on points that are drawn according to their weights, instead of giving it "
    "the weights.",
    False,
    is_advanced=True,
)
POINT_LOSS = Choice(
    "point_loss",
    "Loss of a point",
    "How AdaBoost.R2 turns a point's error into a loss between 0 and 1. In scikit-learn: loss.",
    "linear",
    {"linear": "Linear", "square": "Square", "exponential": "Exponential"},
    is_advanced=True,
)
LOSS = Choice(
    "loss",
    "Loss",
    "The function that boosting minimises. Each tree is fitted to its negative gradient. "
    "In scikit-learn: loss.",
    "squared",
    {
        "squared": "Squared",
        "absolute": "Absolute",
        "huber": "Huber",
        "quantile": "Quantile",
        "log": "Log loss",
        "exponential": "Exponential",
    },
)
LOSS_NAMES = {"squared": "squared_error", "absolute": "absolute_error", "log": "log_loss"}
QUANTILE = Number(
    "quantile",
    "Quantile",
    "The share of points that should lie below the prediction. In scikit-learn: alpha.",
    0.9,
    0.05,
    0.95,
    0.05,
)
HUBER = replace(
    QUANTILE,
    id="huber",
    label="Huber quantile",
    help="This share of the points, those with the smallest residuals, get squared loss. The others get "
    "absolute loss. In scikit-learn: alpha.",
    default=0.8,
)
NEWTON = Toggle(
    "newton",
    "Newton boosting",
    "Splits and leaves also use the second derivative of the loss, as in XGBoost and in scikit-learn's "
    "HistGradientBoosting models.",
    False,
    is_advanced=True,
)
LAMBDA = Number(
    "lambda",
    "L2 penalty λ",
    "Shrinks the value of each leaf, most of all for leaves with few points. "
    "In scikit-learn: l2_regularization.",
    1.0,
    0.0,
    1000.0,
    stops=(0.0, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0),
    is_advanced=True,
)
INITIAL_PREDICTION = Choice(
    "start",
    "Initial prediction",
    "The prediction before the first tree. Some textbooks start from zero. In scikit-learn: init.",
    "best",
    {"best": "Best constant", "zero": "Zero"},
    style="buttons",
    is_advanced=True,
)


@dataclass(frozen=True)
class Method[M: Estimator]:
    """`configure` reads the method's settings and returns its unfitted estimator."""

    id: str
    title: str
    headline: str  # one line on what to look for
    configure: Callable[[Form, Data], M]


def read_voting_params(form: Form, data: Data, member: Estimator) -> dict[str, Any]:
    """Read `voting` for a classifier, unless `member` has pure leaves: hard and soft voting then agree."""
    params = member.get_params()
    has_pure_leaves = (params.get("max_depth", 1), params.get("min_samples_leaf")) == (None, 1)
    return {"voting": form.read_setting(VOTING)} if data.n_classes and not has_pure_leaves else {}


def configure_bagging(
    form: Form, data: Data, use_all_rows: bool = False
) -> core.BaggingClassifier | core.BaggingRegressor:
    n_estimators = form.read_setting(LEARNERS)
    sample_fraction = 1.0 if use_all_rows else form.read_setting(SAMPLE_SIZE)
    member = learners.read_member(form, data, row_count=max(1, int(sample_fraction * len(data.y))))
    cls = core.BaggingClassifier if data.n_classes else core.BaggingRegressor
    return cls(
        member,
        n_estimators,
        max_samples=sample_fraction,
        random_state=data.seed,
        **read_voting_params(form, data, member),
    )


def _configure_forest[M](form: Form, data: Data, cls: Callable[..., M], **params: Any) -> M:
    n_estimators, tree_params = form.read_setting(TREES), learners.read_tree_params(form, data)
    max_features = form.read_setting(SPLIT_FEATURES) if data.n_features > 1 else 1
    voting_params = read_voting_params(form, data, learners.build_tree(data, **tree_params))
    return cls(
        n_estimators,
        max_features=max_features,
        random_state=data.seed,
        **tree_params,
        **voting_params,
        **params,
    )


def configure_random_forest(
    form: Form, data: Data
) -> core.RandomForestClassifier | core.RandomForestRegressor:
    cls = core.RandomForestClassifier if data.n_classes else core.RandomForestRegressor
    return _configure_forest(form, data, cls, max_samples=form.read_setting(SAMPLE_SIZE))


def configure_extra_trees(form: Form, data: Data) -> core.ExtraTreesClassifier | core.ExtraTreesRegressor:
    cls = core.ExtraTreesClassifier if data.n_classes else core.ExtraTreesRegressor
    return _configure_forest(form, data, cls)


def configure_adaboost(form: Form, data: Data) -> core.AdaBoostClassifier | core.AdaBoostRegressor:
    params = {"n_estimators": form.read_setting(ROUNDS), "random_state": data.seed}
    default_depth = 1 if data.n_classes else 3
    options = {"tree": "Stump or tree", "linear": "Logistic regression" if data.n_classes else "Linear model"}
    if data.n_classes and data.n_features == 2:
        options["line"] = "Best straight line"
    if (member_id := form.read_setting(replace(MEMBER, label="Weak learner", options=options))) != "tree":
        member = (
            learners.build_linear_model(data) if member_id == "linear" else learners.build_oblique_stump()
        )
    elif (
        data.n_classes
        and form.read_setting(replace(DEPTH, default=default_depth)) == 1
        and form.read_setting(replace(CRITERION, default="error")) == "error"
    ):
        member = learners.build_stump(data)
    else:
        member = learners.build_tree(data, **learners.read_tree_params(form, data, default_depth))
    params |= {"learning_rate": form.read_setting(LEARNING_RATE), "resample": form.read_setting(RESAMPLE)}
    if data.n_classes:
        return core.AdaBoostClassifier(member, **params)
    return core.AdaBoostRegressor(member, loss=form.read_setting(POINT_LOSS), **params)


def configure_gradient_boosting(
    form: Form, data: Data
) -> core.GradientBoostingClassifier | core.GradientBoostingRegressor:
    params = {
        "n_estimators": form.read_setting(ROUNDS),
        "max_depth": form.read_setting(replace(DEPTH, default=3, high=8, stops=())),
        "learning_rate": form.read_setting(replace(LEARNING_RATE, default=0.1)),
        "subsample": form.read_setting(SUBSAMPLE),
        "min_samples_leaf": form.read_setting(MIN_SAMPLES_LEAF),
    }
    if not data.n_classes:
        loss = form.read_setting(LOSS.restrict_options("squared", "absolute", "huber", "quantile"))
    else:
        loss = (
            form.read_setting(replace(LOSS.restrict_options("log", "exponential"), default="log"))
            if data.n_classes == 2
            else "log"
        )
    if loss in ("huber", "quantile"):
        params["alpha"] = form.read_setting(HUBER if loss == "huber" else QUANTILE)
    # Newton's step divides by the second derivative, which is 0 on all or part of the other losses.
    if loss in ("squared", "log", "exponential") and form.read_setting(NEWTON):
        params |= {"newton": True, "reg_lambda": form.read_setting(LAMBDA)}
    if form.read_setting(INITIAL_PREDICTION) == "zero":
        params["init"] = "zero"
    cls = core.GradientBoostingClassifier if data.n_classes else core.GradientBoostingRegressor
    return cls(LOSS_NAMES.get(loss, loss), random_state=data.seed, **params)


def configure_single_tree(form: Form, data: Data) -> core.DecisionTreeClassifier | core.DecisionTreeRegressor:
    return learners.build_tree(data, random_state=data.seed, **learners.read_tree_params(form, data))


METHODS: dict[str, Method[Estimator]] = {
    method.id: method
    for method in [
        Method(
            "tree",
            "Single tree",
            "A decision tree splits the data into boxes. A deep tree can overfit the noise.",
            configure_single_tree,
        ),
        Method(
            "bagging",
            "Bagging",
            "Bagging trains each base learner on its own bootstrap sample, then averages them.",
            configure_bagging,
        ),
        Method(
            "random-forest",
            "Random forest",
            "A random forest averages many trees, each grown with its own random choices.",
            configure_random_forest,
        ),
        Method(
            "extra-trees",
            "Extra trees",
            "Extra trees averages many trees whose split thresholds are drawn at random.",
            configure_extra_trees,
        ),
        Method(
            "adaboost",
            "AdaBoost",
            "Each weak learner concentrates on the points that the earlier ones got wrong.",
            configure_adaboost,
        ),
        Method(
            "gradient-boosting",
            "Gradient boosting",
            "Each new tree is fitted to the errors that the earlier trees left.",
            configure_gradient_boosting,
        ),
        Method(
            "voting",
            "Voting",
            "Voting combines the predictions of different kinds of model.",
            combining.configure_voting,
        ),
        Method(
            "stacking",
            "Stacking",
            "A meta-learner learns how to combine the base learners' predictions.",
            combining.configure_stacking,
        ),
    ]
}

METHOD = Choice(
    "method",
    "Method",
    "How the base learners are trained and combined.",
    "random-forest",
    {id: method.title for id, method in METHODS.items()},
)


def read_method(form: Form, data: Data, default: str = METHOD.default) -> tuple[Method, Estimator]:
    """Return the selected method and its unfitted estimator."""
    method = METHODS[form.read_setting(replace(METHOD, default=default))]
    return method, method.configure(form, data)


def read_method_of_type[M](
    form: Form, data: Data, classes: tuple[type[M], ...], requirement: str, default: str = "bagging"
) -> tuple[Method, M]:
    """Like `read_method`, but offer only the methods whose estimator is an instance of `classes`.

    `requirement` completes "it must be ..." in the error message for any other method.
    """
    available_ids = [
        id for id, method in METHODS.items() if isinstance(_build_default_estimator(method, data), classes)
    ]
    unavailable = dict.fromkeys(METHODS.keys() - available_ids, requirement)
    setting = replace(METHOD.restrict_options(*available_ids), default=default, unavailable=unavailable)
    method = METHODS[form.read_setting(setting)]
    estimator = method.configure(form, data)
    assert isinstance(estimator, classes), f"method {method.id!r} builds none of {classes}"
    return method, estimator


def _build_default_estimator(method: Method, data: Data) -> Estimator | None:
    try:
        return method.configure(Form({}), data)
    except UserFacingError:
        return None
