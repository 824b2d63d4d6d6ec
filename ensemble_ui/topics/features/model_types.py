"""Type aliases for the estimators that the Many features page fits."""

import ensemble_core as core

type Bagging = core.BaggingClassifier | core.BaggingRegressor
type RandomForest = core.RandomForestClassifier | core.RandomForestRegressor
type GradientBoosting = core.GradientBoostingClassifier | core.GradientBoostingRegressor
