"""The mathematics of Ensemble Playground: scikit-learn-style estimators that keep every round's state.

`help()` on an estimator lists its parameters, fitted attributes and methods.
"""

from ensemble_core import analysis, data
from ensemble_core.methods.adaboost import AdaBoostClassifier, AdaBoostRegressor
from ensemble_core.methods.bagging import BaggingClassifier, BaggingRegressor
from ensemble_core.methods.blending import BlendingClassifier, BlendingRegressor
from ensemble_core.methods.directions import Directions
from ensemble_core.methods.forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from ensemble_core.methods.gradient_boosting import GradientBoostingClassifier, GradientBoostingRegressor
from ensemble_core.methods.mixer import MixerClassifier, MixerRegressor
from ensemble_core.methods.stacking import StackingClassifier, StackingRegressor
from ensemble_core.methods.tree import DecisionStump, DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_core.methods.voting import VotingClassifier, VotingRegressor

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "BlendingClassifier",
    "BlendingRegressor",
    "DecisionStump",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "Directions",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "MixerClassifier",
    "MixerRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "StackingClassifier",
    "StackingRegressor",
    "VotingClassifier",
    "VotingRegressor",
    "analysis",
    "data",
]
