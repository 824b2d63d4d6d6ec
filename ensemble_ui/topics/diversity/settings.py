"""The settings of the Diversity page, one function for each tab."""

from dataclasses import replace
from functools import partial

import ensemble_core as core
from ensemble_core.analysis.ambiguity import compute_squared_ambiguity, compute_vote_ambiguity
from ensemble_core.analysis.pairs import all_pairs
from ensemble_core.methods.bagging import AveragingEnsemble
from ensemble_ui.settings import learners
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import read_data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.learners import DEPTH
from ensemble_ui.settings.methods import LEARNERS, TREES, VOTING, Method, read_method_of_type
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.diversity import ambiguity, kappa, mixer, pairs, votes
from ensemble_ui.topics.topic import View

TAB = Choice(
    "view",
    "View",
    "What diversity is worth, three ways to see it, and a way to make it.",
    "ambiguity",
    {"ambiguity": "Ambiguity", "pairs": "Pairs", "kappa": "Kappa–error", "votes": "Votes", "mixer": "Mixer"},
    style="tabs",
)
SCORE = Choice(
    "score",
    "Error measure",
    "Each measure combines the learners in its own way: by majority vote, by the mean of the "
    "probabilities, or by their geometric mean.",
    "vote",
    {"vote": "Error rate of a majority vote", "brier": "Brier score", "cross-entropy": "Cross-entropy"},
)
WEIGHTS = Choice(
    "weights",
    "Learner weights",
    "The weights can be equal, inversely proportional to each learner's squared training error, or 1/t "
    "for learner t.",
    "equal",
    {"equal": "Equal", "merit": "By error", "falling": "1/t"},
    style="buttons",
)
FIRST_LEARNER = Number(
    "first", "First learner", "You can also click a cell of the heat map.", 1, 1, 2, is_advanced=True
)
SECOND_LEARNER = replace(FIRST_LEARNER, id="second", label="Second learner", default=2)
COUNTING = Choice(
    "counting",
    "Count",
    "Zhou's textbook counts predicted labels. Kuncheva's counts right and wrong predictions.",
    "labels",
    {"labels": "Labels", "right": "Right or wrong"},
    style="buttons",
)
MEASURE = Choice(
    "measure",
    "Heat map",
    "The measure that colours each pair.",
    "disagreement",
    {id: name[0].upper() + name[1:] for id, name in pairs.MEASURE_NAMES.items()},
)
ENSEMBLE_SIZE = replace(LEARNERS, low=2, high=200, default=25)
STRENGTHS = [
    Number(id, label, help, default, 0.0, 1.0, 0.05)
    for id, label, help, default in [
        (
            "samples",
            "Training samples",
            "Each learner gets all the points at 0, about half at 0.2, and 3% at 1.",
            0.8,
        ),
        (
            "features",
            "Input features",
            "Each learner sees the features rotated, or sees only some of them.",
            0.5,
        ),
        ("parameters", "Parameters", "Each learner gets a random minimum number of samples per leaf.", 0.0),
        (
            "labels",
            "Output labels",
            "Each learner sees some labels replaced at random, or noise added to y.",
            0.3,
        ),
        (
            "kinds",
            "Kinds of learner",
            "Some trees are replaced by nearest neighbours and linear models.",
            0.0,
        ),
    ]
]
FEATURE_MODE = Choice(
    "feature_mode",
    "Feature randomisation",
    "Each learner gets a random rotation of up to 45°, or a random subset of the features.",
    "rotation",
    {"rotation": "Rotation", "subspace": "Subspace"},
    style="buttons",
    is_advanced=True,
)
SWEEP = Choice(
    "sweep",
    "Randomness to increase",
    "The player raises this from 0. The other strengths stay as you set them.",
    "mix",
    {},
)


CODE_LISTINGS = (compute_squared_ambiguity, compute_vote_ambiguity, all_pairs)


def build_view(form: Form) -> View:
    tab = form.read_setting(TAB)
    data = read_data(form, "sine", 40, 0.15) if tab == "ambiguity" else read_data(form, "moons", 200, 0.3)
    if not data.n_classes and tab in ("pairs", "kappa", "votes"):
        raise UserFacingError(
            "This view compares predicted classes, but this target is a number. "
            "Pick a dataset with classes, or open Ambiguity or Mixer."
        )
    view_builders = {
        "ambiguity": _build_ambiguity_view,
        "pairs": _build_pairs_view,
        "kappa": _build_kappa_view,
        "votes": _build_votes_view,
        "mixer": _build_mixer_view,
    }
    return view_builders[tab](form.create_section("Model", rounds=25), data)


def _read_loss(form: Form, data: Data, is_advanced: bool = False) -> str:
    return form.read_setting(replace(SCORE, is_advanced=is_advanced)) if data.n_classes else "squared"


def _read_voting_method(form: Form, data: Data) -> tuple[Method, AveragingEnsemble | core.AdaBoostClassifier]:
    return read_method_of_type(
        form, data, (AveragingEnsemble, core.AdaBoostClassifier), "a method whose base learners vote"
    )


def _build_ambiguity_view(form: Form, data: Data) -> View:
    method, estimator = read_method_of_type(
        form, data, (AveragingEnsemble,), "a method that averages its base learners"
    )
    form.setting_values.pop(VOTING.id, None)  # The loss determines the combination rule.
    setup = ambiguity.AmbiguitySetup(
        data, method.title, estimator, _read_loss(form, data), form.read_setting(WEIGHTS)
    )
    headline = "Ensemble error is the average learner's error minus the ambiguity (their disagreement)."
    if setup.loss == "vote":
        headline = "Disagreement helps where the majority is right, and hurts where it is wrong."
    return View(data, headline, partial(ambiguity.build_scene, setup=setup), CODE_LISTINGS)


def _build_pairs_view(form: Form, data: Data) -> View:
    pair_form = form.create_section("Pair")
    counting = pair_form.read_setting(COUNTING) if data.n_classes == 2 else "right"
    measure = pair_form.read_setting(MEASURE)
    _, estimator = _read_voting_method(form, data)
    form.setting_values.pop(VOTING.id, None)  # This tab does not combine the members.
    if (T := estimator.n_estimators) < 2:
        raise UserFacingError("A pair needs two base learners. Raise their number to 2 or more.")
    first, second = (
        pair_form.read_setting(replace(setting, high=T)) for setting in (FIRST_LEARNER, SECOND_LEARNER)
    )
    setup = pairs.PairSetup(data, estimator, first, second, counting, measure)
    headline = (
        "Four counts show how alike two base learners are. Each diversity measure is computed from them."
    )
    return View(data, headline, partial(pairs.build_scene, setup=setup), CODE_LISTINGS)


def _build_kappa_view(form: Form, data: Data) -> View:
    T = form.read_setting(replace(ENSEMBLE_SIZE, label=TREES.label))
    depth = form.read_setting(replace(DEPTH, default=4, high=10, stops=()))
    tree = learners.build_tree(data, max_depth=depth)
    models = {
        "bagging": core.BaggingClassifier(tree, T, random_state=data.seed),
        "forest": core.RandomForestClassifier(T, max_depth=depth, max_features=1, random_state=data.seed),
        "adaboost": core.AdaBoostClassifier(tree, n_estimators=T, random_state=data.seed),
    }
    setup = kappa.KappaSetup(data, models, T)
    headline = "A kappa–error diagram shows how much each pair of trees agrees, and how accurate the pair is."
    return View(data, headline, partial(kappa.build_scene, setup=setup), CODE_LISTINGS)


def _build_votes_view(form: Form, data: Data) -> View:
    method, estimator = _read_voting_method(form, data)
    setup = votes.VotesSetup(data, method.title, estimator)
    headline = (
        "Each column is one point. The ensemble can correct a mistake if the other learners do not share it."
    )
    return View(data, headline, partial(votes.build_scene, setup=setup), CODE_LISTINGS)


def _build_mixer_view(form: Form, data: Data) -> View:
    # Rotation and subspace sampling need at least two features.
    strength_settings = [setting for setting in STRENGTHS if setting.id != "features" or data.n_features > 1]
    options = {"mix": "All kinds together"} | {setting.id: setting.label for setting in strength_settings}
    swept_id = form.read_setting(replace(SWEEP, options=options))
    strengths = {
        setting.id: 1.0 if setting.id == swept_id else form.read_setting(setting)
        for setting in strength_settings
    }
    mode_params = {"feature_mode": form.read_setting(FEATURE_MODE)} if strengths.get("features") else {}
    T = form.read_setting(replace(ENSEMBLE_SIZE, high=100, is_advanced=True))
    cls = core.MixerClassifier if data.n_classes else core.MixerRegressor
    estimator = cls(T, random_state=data.seed).set_params(**strengths, **mode_params)
    label = (
        "strength of the randomness (100% = the sliders)"
        if swept_id == "mix"
        else f"strength: {options[swept_id].lower()}"
    )
    max_strengths = strengths if swept_id == "mix" else {swept_id: 1.0}
    setup = mixer.MixerSetup(data, estimator, max_strengths, label, _read_loss(form, data, is_advanced=True))
    headline = (
        "Randomness makes the base learners differ. See what it does to their error and to the ensemble's."
    )
    return View(data, headline, partial(mixer.build_scene, setup=setup), CODE_LISTINGS)
