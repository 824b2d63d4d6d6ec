"""The settings of the Voting and stacking page."""

from dataclasses import replace
from functools import partial

from ensemble_core.analysis import majority_error, mistake_distribution
from ensemble_core.methods.blending import compute_local_weights, fit_linear_weights
from ensemble_core.methods.combiners import compute_weighted_sums, compute_weighted_vote
from ensemble_core.methods.committee import predict_out_of_fold
from ensemble_core.methods.stacking import build_meta_features
from ensemble_core.methods.voting import compute_hard_votes
from ensemble_ui.settings import combining
from ensemble_ui.settings.data import Data
from ensemble_ui.settings.datasets import SEED, read_data
from ensemble_ui.settings.form import Form, UserFacingError
from ensemble_ui.settings.setting_types import Choice, Number
from ensemble_ui.topics.topic import View
from ensemble_ui.topics.voting import combine, majority_vote, stack
from ensemble_ui.topics.voting.meta_plot import MetaAxes

TAB = Choice(
    "view",
    "View",
    "The topic to show.",
    "why",
    {"why": "Why vote?", "combine": "Combine", "stack": "Stacking", "leak": "Data leakage"},
    style="tabs",
)
VOTERS = Number(
    "voters", "Number of voters", "Voters are added two at a time, so that no vote is tied.", 25, 1, 101, 2
)
ACCURACY = Number("accuracy", "Accuracy of a voter", "How often each voter is right.", 0.65, 0.05, 0.95, 0.01)
CORRELATION = Number(
    "correlation",
    "Correlation",
    "The correlation of any two voters' mistakes. It is 0 if they are independent, and 1 if they are copies.",
    0.0,
    0.0,
    1.0,
    0.01,
)
X_MEMBER = Choice(
    "across",
    "x-axis learner",
    "The base learner whose predictions are on the x-axis.",
    "",
    {},
    is_advanced=True,
)
Y_MEMBER = Choice(
    "up", "y-axis learner", "The base learner whose predictions are on the y-axis.", "", {}, is_advanced=True
)
CLASS = Choice("class", "Class", "The class whose probability the axes show.", "0", {}, is_advanced=True)

HEADLINES = {
    "why": "If voters beat guessing and make independent mistakes, their majority beats any one of them.",
    "stack": "The meta-learner does not see the features. Its inputs are the base learners' predictions.",
    "worse": "Voting cannot help voters who are no better than guessing.",
    "leak": "A mistake to avoid: the meta-learner sees predictions for points the learners were trained on.",
    "best": "Model selection keeps the base learner with the lowest cross-validation error.",
    "hard": "In hard voting, each base learner casts one whole vote, however unsure it is.",
    "soft": "Soft voting averages probabilities, so one confident learner can outweigh two unsure ones.",
    "mean": "When predictions are averaged, errors of opposite sign partly cancel.",
    "hand": "Set the weight of each base learner yourself, and watch the error.",
    "fitted": "The weights are fitted to predictions for points that the base learners were not trained on.",
    "conditional": "Each base learner gets more weight where its cross-validation error is low.",
    "stacking": "A meta-learner learns how to combine the base learners' out-of-fold predictions.",
}


def build_view(form: Form) -> View:
    tab = form.read_setting(TAB)
    if tab == "why":
        return _build_majority_vote_view(form.create_section("Model"))
    data, form = read_data(form, noise=0.35), form.create_section("Model")
    member_ids = combining.read_member_ids(form, data)
    combiner = form.read_setting(combining.build_combiner_choice(data)) if tab == "combine" else "stacking"
    members = combining.read_members(
        form, data, is_cross_validated=True, default_depth=None if tab == "leak" else 4
    )
    model = combining.read_combined_model(form, data, combiner, members)
    if tab != "combine":
        build_scene = stack.build_leakage_scene if tab == "leak" else stack.build_stacking_scene
        axes = _read_axes(form, data, member_ids)
        scene = partial(build_scene, model=model, data=data, axes=axes)
        return View(data, HEADLINES[tab], scene, [predict_out_of_fold, build_meta_features])
    scene = partial(
        combine.build_scene,
        model=model,
        data=data,
        fold_count=form.read_setting(combining.FOLDS),
        combiner=combiner,
    )
    headline = HEADLINES["mean" if combiner == "soft" and not data.n_classes else combiner]
    return View(
        data,
        headline,
        scene,
        [
            compute_weighted_vote,
            compute_weighted_sums,
            compute_hard_votes,
            fit_linear_weights,
            compute_local_weights,
        ],
    )


def _build_majority_vote_view(form: Form) -> View:
    seed = replace(SEED, help="Another seed simulates other questions.")
    voters = majority_vote.Voters(
        form.read_setting(VOTERS),
        form.read_setting(ACCURACY),
        form.read_setting(CORRELATION),
        form.read_setting(seed),
    )
    headline = HEADLINES["why" if voters.accuracy > 0.5 else "worse"]
    return View(
        None,
        headline,
        partial(majority_vote.build_scene, voters=voters),
        [mistake_distribution, majority_error],
    )


def _read_axes(form: Form, data: Data, member_ids: tuple[str, ...]) -> MetaAxes:
    if len(member_ids) < 2:
        raise UserFacingError(
            "This view plots one base learner's predictions against another's. Choose at least "
            "two base learners."
        )
    titles = {member_id: combining.get_member_title(member_id, data) for member_id in member_ids}
    x_member = form.read_setting(
        replace(X_MEMBER, default="tree" if "tree" in member_ids else member_ids[0], options=titles)
    )
    y_options = {member_id: title for member_id, title in titles.items() if member_id != x_member}
    y_member = [*y_options][-1]
    if len(y_options) > 1:
        y_member = form.read_setting(replace(Y_MEMBER, default=y_member, options=y_options))
    output_column = data.n_classes // 2
    if data.n_classes > 2:
        output_column = int(
            form.read_setting(
                replace(CLASS, options={str(k): name for k, name in enumerate(data.class_names)})
            )
        )
    return MetaAxes(member_ids.index(x_member), member_ids.index(y_member), output_column)
