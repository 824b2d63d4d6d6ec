"""The settings of the Many features page, one function for each tab."""

from dataclasses import replace
from functools import partial
from math import isqrt
from typing import Any

import ensemble_core as core
from ensemble_core.analysis import inspection
from ensemble_core.data import REAL
from ensemble_core.data.wide import DIGITS
from ensemble_ui.player.text import truncate_name
from ensemble_ui.settings.datasets import HOLDOUT
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.learners import DEPTH
from ensemble_ui.settings.methods import LEARNING_RATE, ROUNDS, SPLIT_FEATURES, TREES
from ensemble_ui.settings.setting_types import Choice, MultiSelect, Number, Toggle
from ensemble_ui.topics.features import budget, dependence, importance, splits, stopping
from ensemble_ui.topics.features.datasets import read_source
from ensemble_ui.topics.features.model_types import Bagging, GradientBoosting, RandomForest
from ensemble_ui.topics.features.source import Source
from ensemble_ui.topics.topic import Download, View

TAB = Choice(
    "view",
    "View",
    "Why forests beat bagging, two ways to see what a model has learned, and when to stop boosting.",
    "splits",
    {
        "splits": "Features per split",
        "importance": "Importance",
        "dependence": "Partial dependence",
        "stopping": "When to stop",
    },
    style="tabs",
)
FEATURE_SAMPLING = Choice(
    "draw",
    "Features are drawn",
    "A random forest draws features anew at each split. Random patches draw them once for each tree, along "
    "with a bootstrap sample of the rows. Random subspaces do so too, but give each tree all the rows. "
    "In scikit-learn: max_features of RandomForest or of Bagging, and bootstrap.",
    "split",
    {
        "split": "At each split (random forest)",
        "patches": "For each tree (random patches)",
        "subspaces": "For each tree (random subspaces)",
    },
)
RANDOM_ID = Toggle(
    "random_id",
    "Add a random id column",
    "Gives each row a different random number, which tells nothing about the target.",
    False,
)
DUPLICATE = Toggle(
    "duplicate",
    "Add a duplicate column",
    "Adds an exact copy of the column that has the highest impurity importance.",
    False,
)
MODEL = Choice(
    "model",
    "Model",
    "The ensemble to look into. In scikit-learn: GradientBoosting or RandomForest.",
    "boosting",
    {"boosting": "Gradient boosting", "forest": "Random forest"},
    style="buttons",
)
FEATURE = Choice(
    "feature", "Feature", "The feature to vary. In scikit-learn: features, of partial_dependence.", "0", {}
)
SECOND_FEATURE = Choice(
    "second_feature", "Second feature", "The feature on the map’s vertical axis.", "1", {}
)
CLASS = Choice(
    "class",
    "Class",
    "The plots show the probability of this class. In scikit-learn: target, of PartialDependenceDisplay.",
    "0",
    {},
)
ROW = Number(
    "row", "Chosen row", "On the map, all other features keep their values in this training row.", 1, 1, 2
)
PATIENCE = Number(
    "patience",
    "Patience",
    "Boosting stops when the validation loss is at least as high as in all of this many rounds just "
    "before. In scikit-learn: n_iter_no_change.",
    10,
    1,
    100,
    stops=(1, 2, 3, 5, 10, 20, 50, None),
    affects_runtime=True,
)
MAX_ROUNDS = replace(
    ROUNDS,
    label="Maximum number of rounds",
    help="A run that has not stopped early ends here. In scikit-learn: n_estimators.",
    default=200,
)
RATES = MultiSelect(
    "rates",
    "Learning rates",
    "The grid has a column for each of these. In scikit-learn: learning_rate.",
    ("0.1", "0.3", "1"),
    {rate: rate for rate in ("0.03", "0.1", "0.3", "1")},
)
DEPTHS = MultiSelect(
    "depths",
    "Tree depths",
    "The grid has a row for each of these. A tree of depth 1 is a stump. In scikit-learn: max_depth.",
    ("1", "2", "4"),
    {depth: depth for depth in "12346"},
)
VALIDATION_FRACTION = Number(
    "validation_share",
    "Validation share",
    "The share of the training rows that is set aside for choosing a model. "
    "In scikit-learn: validation_fraction.",
    0.2,
    0.1,
    0.5,
    0.05,
    is_advanced=True,
)


def build_view(form: Form) -> View:
    """Build the view. Its `data` is None, because `View.data` is for datasets that are plotted in 2-D."""
    build_tab_view, default_dataset = {
        "splits": (_build_splits_view, "digits"),
        "importance": (_build_importance_view, "diabetes"),
        "dependence": (_build_dependence_view, "friedman"),
        "stopping": (_build_stopping_view, "diabetes"),
    }[form.read_setting(TAB)]
    return build_tab_view(form.create_section("Model"), read_source(form, default_dataset))


def _read_max_features(form: Form, source: Source, default: int, **changes: Any) -> int:
    setting = replace(
        SPLIT_FEATURES,
        default=default,
        high=source.n_features,
        is_advanced=False,
        affects_runtime=True,
        **changes,
    )
    return form.read_setting(setting)


def _compute_default_max_features(source: Source) -> int:
    """Return the textbook default: √d for classification and d/3 for regression."""
    return isqrt(source.n_features) if source.data.n_classes else max(source.n_features // 3, 1)


def _build_forest(source: Source, tree_count: int, max_features: int) -> RandomForest:
    cls = core.RandomForestClassifier if source.data.n_classes else core.RandomForestRegressor
    return cls(tree_count, max_features=max_features, random_state=source.data.seed)


def _build_boosting(source: Source, rounds: int, **params: Any) -> tuple[GradientBoosting, Source]:
    cls = core.GradientBoostingClassifier if source.data.n_classes else core.GradientBoostingRegressor
    if budget.is_large(source):
        params["max_features"] = isqrt(source.n_features)
        source = source.add_note(
            f"To keep the page quick, each split chooses among {params['max_features']} features that are "
            "drawn at random."
        )
    return cls(n_estimators=rounds, random_state=source.data.seed, **params), source


def _build_splits_view(form: Form, source: Source) -> View:
    d, sampling = source.n_features, form.read_setting(FEATURE_SAMPLING)
    sampling_unit = "split" if sampling == "split" else "tree"
    selected_max_features = _read_max_features(
        form,
        source,
        isqrt(d),
        label=f"Features per {sampling_unit}",
        help=f"How many features, drawn at random, each {sampling_unit} may choose from. The plot "
        "compares your value with 1, with the square root of their number, and with all of them. "
        "In scikit-learn: max_features.",
    )
    feature_counts = sorted({1, isqrt(d), selected_max_features, d})
    tree_count, source = budget.read_ensemble_size(
        form,
        replace(TREES, default=50),
        source,
        lambda row_count: sum(
            budget.estimate_tree_fit_seconds(source, row_count, m)
            + budget.estimate_prediction_seconds(source, 2_000)
            for m in feature_counts
        ),
    )
    models: list[RandomForest | Bagging]
    if sampling == "split":
        models = [_build_forest(source, tree_count, m) for m in feature_counts]
    else:
        cls = core.BaggingClassifier if source.data.n_classes else core.BaggingRegressor
        shared_params: dict[str, Any] = {"bootstrap": sampling == "patches", "random_state": source.data.seed}
        models = [cls(n_estimators=tree_count, max_features=m, **shared_params) for m in feature_counts]
    headline = (
        f"With fewer features per {sampling_unit}, the trees are usually less alike, and usually weaker."
    )
    scene = partial(
        splits.build_scene,
        source=source,
        models=models,
        selected_max_features=selected_max_features,
        sampling_unit=sampling_unit,
    )
    return View(None, headline, scene, (inspection.compute_staged_correlation,))


def _build_importance_view(form: Form, source: Source) -> View:
    add_random_id, add_duplicate = form.read_setting(RANDOM_ID), form.read_setting(DUPLICATE)
    m = _read_max_features(form, source, _compute_default_max_features(source))
    permuted_row_count = (source.n_features + 3) * importance.MAX_PERMUTED_ROWS
    tree_count, source = budget.read_ensemble_size(
        form,
        TREES,
        source,
        lambda row_count: (
            (1 + add_duplicate)
            * budget.estimate_tree_fit_seconds(source, row_count, m, add_random_id + add_duplicate)
            + budget.estimate_prediction_seconds(source, permuted_row_count) * (row_count / 3_000) ** 0.5
        ),
    )
    added_columns = {"add_random_id": add_random_id, "add_duplicate": add_duplicate}
    return View(
        None,
        "Both charts measure how much a forest relies on each column. Each can mislead.",
        partial(
            importance.build_scene,
            source=source,
            forest=_build_forest(source, tree_count, m),
            **added_columns,
        ),
        (inspection.staged_permutation_importance,),
        downloads={
            "importance.csv": Download(
                "Importance of every column (CSV)",
                partial(importance.write_importance_csv, names=source.feature_names),
            )
        },
    )


def _build_dependence_view(form: Form, source: Source) -> View:
    data = source.data
    real_dataset = REAL.get(form.setting_values["dataset"].value) or (
        DIGITS if data.title == DIGITS.title else None
    )
    defaults = [str(j) for j in (real_dataset.default_features if real_dataset else (0, 1))]
    names = {str(j): truncate_name(name, 60) for j, name in enumerate(source.feature_names)}
    first = form.read_setting(replace(FEATURE, default=defaults[0], options=names))
    remaining_names = {j: name for j, name in names.items() if j != first}
    second = form.read_setting(
        replace(
            SECOND_FEATURE,
            default=defaults[1] if defaults[1] != first else defaults[0],
            options=remaining_names,
        )
    )
    classes = {str(k): truncate_name(name, 60) for k, name in enumerate(data.class_names)}
    class_index = (
        form.read_setting(replace(CLASS, default=str(len(classes) - 1), options=classes)) if classes else "0"
    )

    prediction_seconds = budget.estimate_prediction_seconds(source, dependence.PREDICTIONS_PER_TREE)
    model: RandomForest | GradientBoosting
    if form.read_setting(MODEL) == "forest":
        m = _read_max_features(form, source, _compute_default_max_features(source))
        tree_count, source = budget.read_ensemble_size(
            form,
            TREES,
            source,
            lambda row_count: budget.estimate_tree_fit_seconds(source, row_count, m) + prediction_seconds,
        )
        model = _build_forest(source, tree_count, m)
    else:
        depth = form.read_setting(replace(DEPTH, default=3, high=6, stops=()))
        rate = form.read_setting(
            replace(LEARNING_RATE, default=0.1, high=1.0, stops=LEARNING_RATE.stops[:-2], is_advanced=True)
        )
        rounds, source = budget.read_ensemble_size(
            form,
            ROUNDS,
            source,
            lambda row_count: (
                budget.estimate_boosting_round_seconds(source, row_count, depth)
                + prediction_seconds * (1 + len(classes) / 5) / 2
            ),
        )
        model, source = _build_boosting(source, rounds, max_depth=depth, learning_rate=rate)
    row_index = form.read_setting(replace(ROW, high=source.n_rows)) - 1
    selection = {
        "first": int(first),
        "second": int(second),
        "row_index": row_index,
        "class_index": int(class_index),
    }
    return View(
        None,
        "Change one feature, hold all the others still, and see how the prediction moves.",
        partial(dependence.build_scene, source=source, model=model, **selection),
        (inspection.expand_over_grid, inspection.staged_individual_curves),
    )


def _build_stopping_view(form: Form, source: Source) -> View:
    patience = form.read_setting(PATIENCE)
    rates = [float(rate) for rate in form.read_setting(RATES)]
    depths = [int(depth) for depth in form.read_setting(DEPTHS)]
    if not (rates and depths):
        raise UserFacingError("The grid is empty. Choose at least one learning rate and one tree depth.")
    rounds, source = budget.read_ensemble_size(
        form,
        MAX_ROUNDS,
        source,
        lambda row_count: (
            len(rates)
            * sum(budget.estimate_boosting_round_seconds(source, row_count, depth) for depth in depths)
        ),
    )
    # `n_iter_no_change=rounds` never stops early, but still holds out the validation rows.
    early_stopping_params = {
        "n_iter_no_change": patience or rounds,
        "validation_fraction": form.read_setting(VALIDATION_FRACTION),
    }
    model, source = _build_boosting(source, rounds, tol=0.0, **early_stopping_params)
    shows_test = HOLDOUT.id not in form.query_params or form.read_setting(HOLDOUT) != "validation"
    return View(
        None,
        "The validation rows choose the round, the learning rate and the depth. The test set is used once.",
        partial(
            stopping.build_scene,
            source=source,
            model=model,
            rates=rates,
            depths=depths,
            shows_test=shows_test,
        ),
    )
