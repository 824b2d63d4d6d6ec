"""AdaBoost with manually chosen stumps, so that a student can act as the weak learner."""

from collections.abc import Sequence

import numpy as np

from ensemble_core.analysis.splits import AxisSplit, build_stump
from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.adaboost import AdaBoostRound, StoppingRule, fit_adaboost
from ensemble_core.trees.batch import Trees, encode_votes


def boost_manual_stumps(X: Floats, y: np.ndarray, K: int, splits: Sequence[AxisSplit]) -> list[AdaBoostRound]:
    """Run AdaBoost with one given split in each round. Each leaf predicts its class of greatest weight.

    Parameters
    ----------
    X : ndarray of shape (n, d)
        The training points.
    y : ndarray of shape (n,)
        Class indices.
    K : int
        The number of classes.
    splits : sequence of (int, float)
        Each round's feature index and threshold.

    Returns
    -------
    list of Round
        One for each split, unless a stump with zero error stops the run early.
    """

    def fit_stump(w: Floats, m: int) -> tuple[Trees, Ints]:
        stump = build_stump(splits[m], X, encode_votes(y, K), w[0], K)
        return stump, stump.predict_labels(X, slice(None))

    # With no error limit, a stump that is no better than chance gets alpha = 0 and does not stop the run.
    stop = StoppingRule(1, max_error=np.inf)
    return list(fit_adaboost(fit_stump, y[None], np.full((1, len(y)), 1 / len(y)), K, len(splits), 1.0, stop))
