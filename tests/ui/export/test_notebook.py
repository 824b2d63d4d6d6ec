import json
import warnings
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn import ensemble
from sklearn.base import ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

import ensemble_core
from ensemble_core import (
    AdaBoostClassifier,
    BaggingClassifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from ensemble_core.data import make_dataset
from ensemble_ui import show, show_link
from ensemble_ui.export import notebook
from ensemble_ui.export.slices import Slicer

MOONS, SINE = make_dataset("moons", points=60), make_dataset("sine", points=60)
STRING_LABELS = np.array(["<b>no", "yes"])[MOONS.y]
IRIS = load_iris(as_frame=True)
ENSEMBLE_PARAMS = {"n_estimators": 6, "random_state": 0, "n_jobs": 1}
LIGHTGBM_PARAMS = {**ENSEMBLE_PARAMS, "verbose": -1, "min_child_samples": 3}


@pytest.fixture
def scenes(monkeypatch):
    """The scenes that `show` packs."""
    packed, pack_scene = [], notebook.pack_scene
    monkeypatch.setattr(notebook, "pack_scene", lambda scene: packed.append(scene) or pack_scene(scene))
    return packed


def compute_error(model, X, y):
    predicted = model.predict(X)
    return np.mean(predicted != y if is_classifier(model) else (predicted - y) ** 2)


@pytest.mark.parametrize(
    "model",
    [
        AdaBoostClassifier(n_estimators=5),
        BaggingClassifier(SVC(), 3),
        ensemble.GradientBoostingClassifier(n_estimators=5),
        ensemble.AdaBoostClassifier(n_estimators=5),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
        LGBMClassifier(**LIGHTGBM_PARAMS),
        SVC(),
    ],
)
def test_classifier_with_string_labels_and_column_names_raises_no_warning(model):
    X = pd.DataFrame(MOONS.X, columns=["width", "height"])
    with warnings.catch_warnings(action="error"):
        player = show(model.fit(X, STRING_LABELS), X, STRING_LABELS)
    assert player._repr_html_().startswith("<iframe srcdoc=")
    assert player.figures["train_error"][-1] == pytest.approx(compute_error(model, X, STRING_LABELS))


def create_core_estimators():
    """Return a small instance of every public classifier and regressor of `ensemble_core`."""
    exports = (getattr(ensemble_core, name) for name in ensemble_core.__all__)
    for cls in exports:
        if not (isinstance(cls, type) and issubclass(cls, ClassifierMixin | RegressorMixin)):
            continue
        if issubclass(cls, ClassifierMixin):
            members = [("tree", DecisionTreeClassifier(max_depth=2)), ("knn", KNeighborsClassifier())]
        else:
            members = [("tree", DecisionTreeRegressor(max_depth=2)), ("linear", LinearRegression())]
        params = {"estimators": members, "n_estimators": 4, "max_depth": 2, "random_state": 0}
        yield cls(**{name: value for name, value in params.items() if name in signature(cls).parameters})


@pytest.mark.parametrize("model", list(create_core_estimators()), ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("feature_count", [2, 4])
def test_last_training_error_matches_each_core_estimator(model, feature_count):
    X = IRIS.data.to_numpy()[:, :feature_count]
    y = IRIS.target_names[IRIS.target] if is_classifier(model) else IRIS.target.to_numpy(float)
    player = show(model.fit(X, y), X, y)
    assert player.figures["train_error"][-1] == pytest.approx(compute_error(model, X, y))


@pytest.mark.parametrize(
    ("model", "has_filmstrip"),
    [
        (GradientBoostingClassifier(n_estimators=3), False),
        (DecisionTreeClassifier(), False),
        (AdaBoostClassifier(n_estimators=3), True),
    ],
)
def test_rasterized_classifier_has_filmstrip_only_with_member_probabilities(model, has_filmstrip, scenes):
    pipeline = make_pipeline(StandardScaler(), model).fit(MOONS.X, MOONS.y)
    show(pipeline, MOONS.X, MOONS.y)
    assert (scenes[0].filmstrip is not None) == has_filmstrip


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "model",
    [
        ensemble.RandomForestClassifier(max_depth=2, **ENSEMBLE_PARAMS),
        ensemble.ExtraTreesRegressor(max_depth=2, **ENSEMBLE_PARAMS),
        ensemble.BaggingClassifier(
            KNeighborsClassifier(1), max_samples=4, max_features=0.5, **ENSEMBLE_PARAMS
        ),
        ensemble.BaggingClassifier(SVC(), max_samples=0.3, **ENSEMBLE_PARAMS),
        ensemble.BaggingRegressor(**ENSEMBLE_PARAMS),
        XGBClassifier(max_depth=1, **ENSEMBLE_PARAMS),
        XGBRegressor(objective="count:poisson", **ENSEMBLE_PARAMS),
        LGBMClassifier(max_depth=1, **LIGHTGBM_PARAMS),
        LGBMRegressor(objective="poisson", **LIGHTGBM_PARAMS),
        LGBMRegressor(boosting_type="rf", subsample=0.5, subsample_freq=1, **LIGHTGBM_PARAMS),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.parametrize("is_wide", [False, True])
def test_staged_errors_match_models_refitted_with_fewer_rounds(model, is_wide):
    data = MOONS if is_classifier(model) else SINE
    X, y = (IRIS.data, IRIS.target) if is_wide else (data.X, np.abs(data.y))
    metrics = show(model.fit(X, y), X, y, X[::2], y[::2]).figures
    for rounds in (1, 3, 6):
        reference_model = clone(model).set_params(n_estimators=rounds).fit(X, y)
        assert metrics["train_error"][rounds - 1] == pytest.approx(
            compute_error(reference_model, X, y), rel=1e-4
        )
        assert metrics["test_error"][rounds - 1] == pytest.approx(
            compute_error(reference_model, X[::2], y[::2]), rel=1e-4
        )


def test_round_count_follows_xgboost_default_and_early_stopping():
    default = XGBClassifier(n_jobs=1).fit(MOONS.X, MOONS.y)
    assert len(show(default, MOONS.X, MOONS.y).figures["train_error"]) == 100
    X, y, eval_set = (
        pd.DataFrame(SINE.X, columns=["x"]),
        SINE.y,
        [(pd.DataFrame(SINE.X_test, columns=["x"]), SINE.y_test)],
    )
    xgboost = XGBRegressor(early_stopping_rounds=3, n_jobs=1).fit(X, y, eval_set=eval_set, verbose=False)
    assert len(show(xgboost, X, y).figures["train_error"]) == xgboost.best_iteration + 1 < 100
    lightgbm = LGBMRegressor(**LIGHTGBM_PARAMS | {"n_estimators": 100, "learning_rate": 0.5})
    with warnings.catch_warnings(action="ignore"):
        lightgbm.fit(X, y, eval_set=eval_set, callbacks=[early_stopping(3, verbose=False)])
    assert len(show(lightgbm, X, y).figures["train_error"]) == lightgbm.best_iteration_ < 100


@pytest.mark.parametrize(
    "final", [ensemble.RandomForestClassifier(**ENSEMBLE_PARAMS), AdaBoostClassifier(n_estimators=6)]
)
def test_search_over_pipeline_is_plotted_in_input_units(final, scenes):
    X = 100 * MOONS.X + 500
    search = GridSearchCV(make_pipeline(StandardScaler(), final), {"standardscaler__with_std": [True]}, cv=2)
    player = show(search.fit(X, STRING_LABELS), X, STRING_LABELS)
    assert player.figures["train_error"][5] == pytest.approx(compute_error(search, X, STRING_LABELS))
    main = scenes[0].panels[0]
    raster = main.layers[0].source
    centres = [
        axis.low + (np.arange(raster.width) + 0.5) * (axis.high - axis.low) / raster.width
        for axis in (main.x, main.y)
    ]
    expected = search.predict_proba(np.column_stack([axis.ravel() for axis in np.meshgrid(*centres)]))[:, 1]
    assert raster.low[-1] + raster.step[-1] * raster.codes[-1].ravel() == pytest.approx(expected, abs=0.01)


def test_slice_uses_most_influential_or_requested_features(scenes):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 5)), columns=[*"abcde"])
    X["e"] = X["d"] + 0.05 * X["e"]
    y = 3 * X["d"] + 2.5 * X["e"] + 2 * X["b"] + 0.1 * X["a"]
    model = LinearRegression().fit(X, y)
    for features in (None, ["e", "a"], [2, 3], "b"):
        show(model, X, y, features=features)
    axes = [(scene.panels[0].x.label, scene.panels[0].y.label) for scene in scenes]
    assert axes == [("d", "b"), ("e", "a"), ("c", "d"), ("b", "y")]


def test_slice_fixes_other_features_at_median_or_mode():
    table = pd.DataFrame({"a": [1.0, 9, 2], "b": [5.5, np.nan, 5.5], "c": [*"xyy"], "d": [0.5, 1, 2]})
    assert Slicer(table).build_rows([3], np.array([[0.7]])).iloc[0].tolist() == [2, 5.5, "y", 0.7]


def test_single_class_slice_moves_to_decision_boundary(scenes):
    X = np.random.default_rng(0).normal(size=(200, 1)) + np.random.default_rng(1).normal(0, 0.2, (200, 20))
    y = X.mean(axis=1) > 0.8
    show(LogisticRegression().fit(X, y), X, y)
    raster = scenes[0].panels[0].layers[0].source
    assert raster.low[0] < 0.5 < raster.low[0] + 254 * raster.step[0]
    assert "least sure" in scenes[0].caption.slots["held"]


def test_show_accepts_categorical_columns_and_missing_values():
    X = IRIS.data.assign(
        site=["north", "south", "east"] * 50, grade=np.arange(150) // 40, wet=[True, False] * 75
    )
    X.iloc[::7, 2] = np.nan
    encoder = make_column_transformer((OneHotEncoder(), ["site", "grade"]), remainder="passthrough")
    model = make_pipeline(encoder, XGBClassifier(**ENSEMBLE_PARAMS)).fit(X, IRIS.target)
    for features in (None, ["grade", "petal length (cm)"]):
        player = show(model, X, IRIS.target, features=features)
        assert player.figures["train_error"][5] == pytest.approx(compute_error(model, X, IRIS.target))
    with pytest.raises(ValueError, match="'site' is not numeric"):
        show(model, X, IRIS.target, features=["site", "grade"])


@pytest.mark.parametrize("model", [LinearRegression(), XGBRegressor(**ENSEMBLE_PARAMS)])
def test_show_accepts_column_vector_target(model):
    y = SINE.y[:, None]
    last_error = show(model.fit(SINE.X, y), SINE.X, y).figures["train_error"][-1]
    assert last_error == pytest.approx(np.mean((model.predict(SINE.X).ravel() - SINE.y) ** 2), rel=1e-4)


# XGBoost has deprecated this class, but users may still pass one.
with warnings.catch_warnings(action="ignore", category=FutureWarning):
    XGB_RANDOM_FOREST = XGBRFClassifier(**ENSEMBLE_PARAMS)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (SVC(), "not built one base learner at a time"),
        (XGBClassifier(booster="gblinear", **ENSEMBLE_PARAMS), "keeps only its final coefficients"),
        (XGB_RANDOM_FOREST, "as one round"),
        (LGBMClassifier(sigmoid=3, **LIGHTGBM_PARAMS), "in a way that is not known here"),
    ],
)
def test_model_without_stages_has_one_round_and_a_notice(model, reason):
    X = pd.DataFrame(MOONS.X, columns=["u", "v"])
    player = show(model.fit(X, MOONS.y), X, MOONS.y)
    assert reason in player.html
    assert len(player.figures["train_error"]) == 1


def test_invalid_show_arguments_raise_value_error():
    X, y, oversized_X = MOONS.X, MOONS.y, np.arange(5001.0)[:, None]
    fitted = SVC().fit(X, y)
    for arguments, message in [
        (
            (
                GradientBoostingRegressor(n_estimators=1).fit(oversized_X, oversized_X[:, 0]),
                oversized_X,
                oversized_X[:, 0],
            ),
            "at most 5,000",
        ),
        ((AdaBoostClassifier(), X, y), "not fitted"),
        ((fitted, X[:, :1], y), "fitted to 2 features"),
        ((fitted, X, STRING_LABELS), "not in model.classes_"),
        ((fitted, X, y, X[:, :1], y), "but X_test has 1"),
        ((fitted, X, y, X), "both X_test and y_test"),
        ((LinearRegression().fit(X, X), X, X), "one target for each"),
        ((KMeans(2).fit(X), X, y), "KMeans is neither"),
        ((XGBClassifier(**ENSEMBLE_PARAMS).fit(X, y).get_booster(), X, y), "not a Booster"),
        ((GridSearchCV(SVC(), {"C": [1]}, refit=False).fit(X, y), X, y), "refit=False"),
    ]:
        with pytest.raises(ValueError, match=message):
            show(*arguments)


@pytest.mark.parametrize("prefix", ["/", "", "http://localhost:8501/", "https://example.org/ensemble/"])
def test_show_link_reproduces_textbook_alphas(prefix):
    player = show_link(f"{prefix}adaboost?dataset=li-hang-8-1&rounds=3")
    assert player.figures["alpha"] == pytest.approx([0.4236, 0.6496, 0.7520], abs=1e-4)


@pytest.mark.parametrize(
    ("link", "sliders", "message"),
    [
        ("/adabost", (), "does not exist"),
        ("/workshop", (), "needs the running app"),
        ("?noise=7", (), "from 0 to 1"),
        ("?colour=red", (), "no setting “colour”"),
        ("?dataset=upload", (), "a link cannot carry"),
        ("/adaboost", "method", "no slider “method”. It has: noise"),
        ("/adaboost", ["noise", "depth", "rate"], "at most 2"),
    ],
)
def test_invalid_link_or_sliders_raise_value_error(link, sliders, message):
    with pytest.raises(ValueError, match=message):
        show_link(link, sliders)


def test_lab_notebook_runs():
    cells = json.loads((Path(__file__).parents[3] / "docs/lab.ipynb").read_text("utf-8"))["cells"]
    namespace, results = {}, []
    for cell in cells:
        if cell["cell_type"] == "code":
            *lines, last_line = cell["source"]
            exec("".join(lines), namespace)
            results.append(eval(last_line, namespace))
    players = [result for result in results if isinstance(result, notebook.Player)]
    assert len(players) == 5
    assert all(len(player.figures["train_error"]) > 1 for player in players)
