"""The end of an exported script: the same model in XGBoost and in LightGBM."""

from typing import Any

from ensemble_ui.settings.data import Data
from ensemble_ui.topics.xgboost.metrics import BoostingModel

CALL_TEMPLATE = """{notes}
try:
    import {module}
except ImportError:
    print("# To run this part: pip install {module}")
else:
    {module}_model = {module}.{class_name}(
{arguments}
    ).fit(X, y)
    print("# {title}, {sample} error:", compute_error({module}_model.predict({X}), {y}))"""


def write_library_calls(model: BoostingModel, data: Data, offset: float = 0.0) -> str:
    """Return source code that uses the exported script's `model`, arrays and `compute_error` function."""
    X, y, sample_name = ("X_test", "y_test", "test") if data.has_test else ("X", "y", "training")
    prediction_source = (
        f"model.fit(X, y - {offset}).predict({X}) + {offset}" if offset else f"model.fit(X, y).predict({X})"
    )
    parts = [f'print("# Ours, {sample_name} error:", compute_error({prediction_source}, {y}))']
    task = "Classifier" if data.n_classes else "Regressor"
    for title, prefix, (parameters, notes) in (
        ("XGBoost", "XGB", _translate_to_xgboost(model, data, offset)),
        ("LightGBM", "LGBM", _translate_to_lightgbm(model)),
    ):
        if model.subsample < 1 or model.max_features:
            notes.append("It draws its own samples of rows and features.")
        arguments = "\n".join(
            f"        {key}={value}," for key, value in (_get_shared_parameters(model) | parameters).items()
        )
        comments = "\n".join(f"# {note}" for note in [f"The same settings in {title}.", *notes])
        parts.append(
            CALL_TEMPLATE.format(
                notes=comments,
                module=title.lower(),
                class_name=prefix + task,
                title=title,
                arguments=arguments,
                sample=sample_name,
                X=X,
                y=y,
            )
        )
    return "\n\n".join(parts)


def _get_shared_parameters(model: BoostingModel) -> dict[str, Any]:
    return {
        "n_estimators": model.n_estimators,
        "learning_rate": model.learning_rate,
        "reg_lambda": model.reg_lambda,
        "min_child_weight": model.min_child_weight,
        "subsample": model.subsample,
        "random_state": model.random_state,
        "n_jobs": 1,
    }


def _translate_to_xgboost(
    model: BoostingModel, data: Data, offset: float
) -> tuple[dict[str, Any], list[str]]:
    base_score = "float(np.mean(y))" if model.init is None else 0.5 if data.n_classes else offset
    parameters = {"max_depth": model.max_depth or 0, "gamma": model.min_split_loss, "base_score": base_score}
    if model.max_leaf_nodes:
        parameters |= {"grow_policy": '"lossguide"', "max_leaves": model.max_leaf_nodes}
    if model.max_features:
        assert isinstance(model.max_features, int)  # The page sets a feature count.
        parameters["colsample_bynode"] = model.max_features / data.n_features
    if model.max_bins:
        parameters["max_bin"] = model.max_bins
    if not (model.max_leaf_nodes or model.max_features or model.max_bins):
        return parameters | {"tree_method": '"exact"'}, [
            "It works in single precision, and breaks ties in its own way."
        ]
    note = (
        'These settings need its "hist" method, which has its own bin edges and stops at a gain below gamma.'
    )
    return parameters | {"tree_method": '"hist"'}, [note]


def _translate_to_lightgbm(model: BoostingModel) -> tuple[dict[str, Any], list[str]]:
    leaf_count = model.max_leaf_nodes
    if not leaf_count:
        assert model.max_depth is not None  # Each tab limits either the leaf count or the depth.
        leaf_count = 2**model.max_depth
    parameters = {
        "max_depth": model.max_depth or -1,
        "num_leaves": leaf_count,
        "min_split_gain": model.min_split_loss,
        "max_bin": model.max_bins or 255,
        "min_child_samples": 1,
        "min_data_in_bin": 1,
        "verbose": -1,
    }
    notes = ["It has its own bin edges, and stops at a gain below min_split_gain instead of pruning."]
    if model.subsample < 1:
        parameters["subsample_freq"] = 1
    if model.max_features:
        parameters["feature_fraction_bynode"] = 0.5
    if model.init:
        notes.append("It starts from the best constant.")
    return parameters, notes
