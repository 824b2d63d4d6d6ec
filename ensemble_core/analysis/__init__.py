"""Error decompositions and diversity measures for ensembles.

Only `bias_variance` and `Trials` take a model; the other functions take arrays of predictions. Shapes use T
for base learners (members), n for rows, d for features and K for classes.
"""

from ensemble_core.analysis.ambiguity import (
    Ambiguity,
    ambiguity_decomposition,
    compute_member_weights,
    compute_staged_ensemble,
    smooth_probabilities,
    staged_ambiguity,
)
from ensemble_core.analysis.averaging import AveragingEffect, averaging_effect
from ensemble_core.analysis.decompositions import (
    Decomposition,
    bias_variance,
    brier_decomposition,
    project_to_dartboard,
    squared_decomposition,
    zero_one_decomposition,
)
from ensemble_core.analysis.majority import (
    majority_error,
    majority_error_limit,
    mistake_distribution,
    simulate_mistakes,
)
from ensemble_core.analysis.pairs import PairDiversity, all_pairs, average_over_pairs, pair_diversity
from ensemble_core.analysis.trials import Trials

__all__ = [
    "Ambiguity",
    "AveragingEffect",
    "Decomposition",
    "PairDiversity",
    "Trials",
    "all_pairs",
    "ambiguity_decomposition",
    "average_over_pairs",
    "averaging_effect",
    "bias_variance",
    "brier_decomposition",
    "compute_member_weights",
    "compute_staged_ensemble",
    "majority_error",
    "majority_error_limit",
    "mistake_distribution",
    "pair_diversity",
    "project_to_dartboard",
    "simulate_mistakes",
    "smooth_probabilities",
    "squared_decomposition",
    "staged_ambiguity",
    "zero_one_decomposition",
]
