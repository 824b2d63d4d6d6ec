"""Settings for voting, blending and stacking: heterogeneous base learners and their combiners."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR

import ensemble_core as core
from ensemble_core.methods.committee import split_folds
from ensemble_core.methods.committee_model import Committee
from ensemble_core.protocols import Estimator, HasNamedMembers, Predictor, implements
from ensemble_ui.settings import learners
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.learners import DEPTH, NEIGHBOURS
from ensemble_ui.settings.setting_types import Choice, MultiSelect, Number

type NamedEstimators = list[tuple[str, Estimator]]

CALIBRATION_FOLDS = 3

MEMBERS = MultiSelect(
    "members",
    "Base learners",
    "The models to combine. They are added in this order. In scikit-learn: estimators.",
    ("tree", "linear", "neighbours"),
    {
        "stump": "Stump",
        "tree": "Tree",
        "linear": "Linear",
        "neighbours": "Neighbours",
        "bayes": "Naive Bayes",
        "svm": "SVM",
        "polynomial": "Polynomial",
    },
)
GAMMA = Number(
    "gamma",
    "SVM γ",
    "How quickly a point's influence falls with distance in the support vector machine. A larger value "
    "gives a more flexible model. In scikit-learn: gamma.",
    1.0,
    0.01,
    30.0,
    stops=(0.1, 0.3, 1.0, 3.0, 10.0, 30.0),
    is_advanced=True,
)
DEGREE = Number(
    "degree",
    "Polynomial degree",
    "The highest power of the features. In scikit-learn: degree.",
    3,
    2,
    6,
    is_advanced=True,
    affects_runtime=True,
)
FOLDS = Number(
    "folds",
    "Cross-validation folds",
    "The training set is cut into this many parts, or fewer if a class is rare. Each part is predicted by "
    "base learners trained on the other parts. In scikit-learn: cv.",
    5,
    2,
    10,
    is_advanced=True,
    affects_runtime=True,
)
VOTE = Choice(
    "voting",
    "Voting",
    "Hard voting counts the predicted classes. Soft voting averages the predicted probabilities. "
    "In scikit-learn: voting.",
    "soft",
    {"soft": "Soft", "hard": "Hard"},
    style="buttons",
)
META_LEARNER = Choice(
    "second",
    "Meta-learner",
    "The model that learns from the base learners' predictions. In scikit-learn: final_estimator.",
    "linear",
    {"linear": "Linear model", "tree": "Tree of depth 3", "neighbours": "15 neighbours"},
)
COMBINER = Choice(
    "combiner",
    "Combiner",
    "How the base learners' predictions are combined into one.",
    "soft",
    {
        "best": "Best by validation",
        "hard": "Hard voting",
        "soft": "Soft voting",
        "hand": "Weights by hand",
        "fitted": "Fitted weights",
        "conditional": "Local weights",
        "stacking": "Stacking",
    },
)
WEIGHT = Number(
    "weight",
    "Weight",
    "The weight of this base learner. Only the ratios matter. In scikit-learn: weights.",
    1.0,
    0.0,
    10.0,
    0.5,
)
LOCAL_NEIGHBOURS = Number(
    "reach",
    "Points per local weight",
    "A base learner's local weight depends on its cross-validation error on this many nearest points.",
    30,
    5,
    100,
    5,
    is_advanced=True,
)


def get_member_title(id: str, data: Data) -> str:
    return "Logistic" if id == "linear" and data.n_classes else MEMBERS.options.get(id, id)


def get_member_titles(model: Predictor, data: Data) -> list[str]:
    """Return the titles of a fitted model's named members, or [] for a homogeneous ensemble."""
    if not implements(model, HasNamedMembers):
        return []
    return [get_member_title(id, data) for id in model.named_estimators_]


def build_combiner_choice(data: Data) -> Choice:
    if data.n_classes:
        return COMBINER
    options = {id: label for id, label in COMBINER.options.items() if id != "hard"} | {"soft": "Mean"}
    return replace(COMBINER, options=options, unavailable={"hard": "a combiner for numbers, such as soft"})


def read_member_ids(form: Form, data: Data) -> tuple[str, ...]:
    member_ids = form.read_setting(
        replace(MEMBERS, options={id: get_member_title(id, data) for id in MEMBERS.options})
    )
    if not member_ids:
        raise UserFacingError(
            "No base learners are chosen, so there is nothing to combine. Choose at least one."
        )
    return member_ids


def read_members(
    form: Form, data: Data, is_cross_validated: bool, default_depth: int | None = 4
) -> NamedEstimators:
    """Return the selected base learners as unfitted (id, estimator) pairs.

    If `is_cross_validated`, each must also be able to fit the training rows of every fold.
    """
    member_ids, training_targets = read_member_ids(form, data), [data.y]
    if is_cross_validated:
        folds = split_folds(form.read_setting(FOLDS), data.y, data.n_classes, True, data.seed)
        training_targets = [data.y[train_rows] for train_rows, _ in folds]
    return [
        (member_id, _read_member(member_id, form, data, training_targets, default_depth))
        for member_id in member_ids
    ]


def _read_member(
    member_id: str, form: Form, data: Data, training_targets: list[np.ndarray], default_depth: int | None
) -> Estimator:
    """`training_targets` holds the targets of each training set that a clone of the member is fitted to."""
    if member_id == "tree":
        return learners.build_tree(data, max_depth=form.read_setting(replace(DEPTH, default=default_depth)))
    if member_id == "neighbours":
        row_count = min(map(len, training_targets))
        default = min(NEIGHBOURS.default, 1 + row_count // 3)
        return learners.build_neighbours_model(
            data, form.read_setting(replace(NEIGHBOURS, default=default)), row_count
        )
    if member_id == "bayes":
        if not data.n_classes:
            raise UserFacingError(
                "Naive Bayes predicts classes, and this target is a number. Remove it from Base learners."
            )
        if not np.ptp(data.X, axis=0).any():
            raise UserFacingError(
                "Naive Bayes needs points that are not all in one place. Remove it from Base learners."
            )
        return learners.add_scaler(GaussianNB())
    if member_id == "svm":
        return _build_svm(data, form.read_setting(GAMMA), training_targets)
    if member_id == "polynomial":
        powers = PolynomialFeatures(form.read_setting(DEGREE), include_bias=False)
        final_step = LogisticRegression(solver="newton-cholesky") if data.n_classes else Ridge(1e-3)
        return make_pipeline(StandardScaler(), powers, StandardScaler(), final_step)
    return learners.build_stump(data) if member_id == "stump" else learners.build_linear_model(data)


def _build_svm(data: Data, gamma: float, training_targets: list[np.ndarray]) -> Estimator:
    if not data.n_classes:
        # SVR's `epsilon` and `C` are in the target's units, so the target is standardised too.
        return TransformedTargetRegressor(learners.add_scaler(SVR(gamma=gamma)), transformer=StandardScaler())
    counts = np.min([np.bincount(y, minlength=data.n_classes) for y in training_targets], axis=0)
    if counts.min() < CALIBRATION_FOLDS:
        raise UserFacingError(
            f"The SVM needs {CALIBRATION_FOLDS} points of each class to calibrate its probabilities, but "
            f"gets {counts.min()} of class {data.class_names[counts.argmin()]}. Remove it from Base learners."
        )
    return learners.add_scaler(CalibratedClassifierCV(SVC(gamma=gamma), cv=CALIBRATION_FOLDS, ensemble=False))


def _read_cv_params(form: Form, data: Data) -> dict[str, Any]:
    """The folds are shuffled, because the rows of a file or a drawing are often ordered."""
    return {"cv": form.read_setting(FOLDS), "shuffle": True, "random_state": data.seed}


def _build_voting(
    data: Data, members: NamedEstimators, voting: str, weights: list[float] | None = None
) -> core.VotingClassifier | core.VotingRegressor:
    if data.n_classes:
        return core.VotingClassifier(members, voting, weights)
    return core.VotingRegressor(members, weights)


def read_stacking_model(
    form: Form, data: Data, members: NamedEstimators
) -> core.StackingClassifier | core.StackingRegressor:
    # No scaler: the members' outputs already share one scale, and raw coefficients are interpretable.
    meta_learner = {
        "linear": LogisticRegression() if data.n_classes else LinearRegression(),
        "tree": learners.build_tree(data, max_depth=3),
        "neighbours": (KNeighborsClassifier if data.n_classes else KNeighborsRegressor)(min(15, len(data.y))),
    }[form.read_setting(META_LEARNER)]
    cls = core.StackingClassifier if data.n_classes else core.StackingRegressor
    return cls(members, meta_learner, **_read_cv_params(form, data))


def read_combined_model(form: Form, data: Data, combiner: str, members: NamedEstimators) -> Committee:
    """Return the unfitted estimator for `combiner`, which is one of COMBINER's options."""
    if combiner in ("hard", "soft"):
        return _build_voting(data, members, combiner)
    if combiner == "stacking":
        return read_stacking_model(form, data, members)
    if combiner == "hand":
        weights = [
            form.read_setting(
                replace(WEIGHT, id=f"weight_{id}", label=f"Weight: {get_member_title(id, data)}")
            )
            for id, _ in members
        ]
        if not any(weights):
            raise UserFacingError("Every weight is 0, so no base learner counts. Raise at least one weight.")
        return _build_voting(data, members, "soft", weights)
    cls = core.BlendingClassifier if data.n_classes else core.BlendingRegressor
    local_params = {"n_neighbors": form.read_setting(LOCAL_NEIGHBOURS)} if combiner == "conditional" else {}
    return cls(
        members, "linear" if combiner == "fitted" else combiner, **local_params, **_read_cv_params(form, data)
    )


def configure_voting(form: Form, data: Data) -> core.VotingClassifier | core.VotingRegressor:
    members = read_members(form, data, is_cross_validated=False)
    return _build_voting(data, members, form.read_setting(VOTE) if data.n_classes else "soft")


def configure_stacking(form: Form, data: Data) -> core.StackingClassifier | core.StackingRegressor:
    return read_stacking_model(form, data, read_members(form, data, is_cross_validated=True))
