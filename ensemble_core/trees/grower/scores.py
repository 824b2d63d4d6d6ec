"""Score functions for splits, from the sums over the left child and over the whole node.

W is a weight, and S (channels, ...) holds weighted sums of the targets. `broadcast` expands a value per node
to a value per split. A score is at least 0, or -inf for an invalid split, and is comparable only within one
node. S_left is overwritten.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_core.arrays import Floats

type Broadcast = Callable[[Any], Any]
type ScoreFunction = Callable[[Floats, Floats, Any, Floats, Broadcast], Floats]

# A score of at least TIE_FACTOR times the best is a tie. The first feature wins, then the lowest threshold.
TIE_FACTOR = 1 - 1e-10
_EPSILON = np.array(1e-300)
_MAX_ENTROPY = np.array(16.0)  # an upper bound in nats, for fewer than about nine million classes


def score_squared_error(W_left: Floats, S_left: Floats, W: Any, S: Floats, broadcast: Broadcast) -> Floats:
    """Return the decrease in squared error, W c² / (W_left W_right), where c sums w (y - mean) on the left.

    With one channel per class, or one channel for two classes, this is the decrease in Gini impurity.
    """
    if len(S) == 1:
        # This uses W c instead of c. It is an integer, so equal partitions of a small node tie exactly.
        gain, W = S_left[0], broadcast(W)
        gain *= W
        gain -= broadcast(S[0]) * W_left
        gain *= gain
    else:
        S_left -= broadcast(S / W) * W_left
        S_left *= S_left
        gain, W = np.add.reduce(S_left), broadcast(W)
    weight_product = W - W_left
    weight_product *= W_left
    gain /= weight_product
    return gain


def score_entropy(W_left: Floats, S_left: Floats, W: Any, S: Floats, broadcast: Broadcast) -> Floats:
    """Return a constant minus the children's mean entropy, which ranks splits like the information gain."""
    # One array holds both children's total and per-class weights, so one call computes all the logarithms.
    K, W = len(S), broadcast(W)
    weights = np.empty((2 + 2 * max(K, 2), *S_left.shape[1:]))
    weights[0], weights[2 : K + 2] = W_left, S_left
    np.subtract(W, W_left, weights[1])
    np.subtract(broadcast(S), S_left, weights[K + 2 : 2 * K + 2])
    if K == 1:  # The first of two classes has the rest of the weight.
        np.subtract(weights[:2], weights[2:4], weights[4:])
    terms = compute_x_log_x(weights)
    np.add(terms[0], terms[1], terms[1])
    return _MAX_ENTROPY - np.subtract.reduce(terms[1:]) / W


def score_accuracy(W_left: Floats, S_left: Floats, W: Any, S: Floats, broadcast: Broadcast) -> Floats:
    """Return the correctly classified weight when each child predicts its majority class."""
    return np.maximum.reduce(S_left) + np.maximum.reduce(broadcast(S) - S_left)


def score_binary_accuracy(W_left: Floats, S_left: Floats, W: Any, S: Floats, broadcast: Broadcast) -> Floats:
    """Return the correct minus the misclassified weight, |S_left| + |S_right|. S sums w y for y = ±1."""
    left, right = S_left[0], broadcast(S[0]) - S_left[0]
    np.abs(left, out=left)
    left += np.abs(right, out=right)
    return left


def score_newton(H_left: Floats, S_left: Floats, H: Any, S: Floats, broadcast: Broadcast) -> Floats:
    """Return the children's total G² / (H + λ), or -inf unless it exceeds the parent's. S holds G and λ."""
    (G_left,), (G, reg_lambda) = S_left, S
    right = broadcast(G) - G_left
    right *= right
    right /= broadcast(H + reg_lambda) - H_left
    G_left *= G_left
    G_left /= H_left + broadcast(reg_lambda)
    right += G_left
    np.putmask(right, right * TIE_FACTOR <= broadcast(G * G / (H + reg_lambda)), -np.inf)
    return right


def score_newton_with_min_weight(
    H_left: Floats, S_left: Floats, H: Any, S: Floats, broadcast: Broadcast
) -> Floats:
    """Like `score_newton`, where S[2] also holds `min_child_weight`, the minimum H of a child."""
    gain = score_newton(H_left, S_left, H, S[:2], broadcast)
    np.putmask(gain, np.minimum(H_left, broadcast(H) - H_left) < broadcast(S[2] * TIE_FACTOR), -np.inf)
    return gain


CLASSIFICATION_SCORES: dict[str, ScoreFunction] = {
    "gini": score_squared_error,
    "entropy": score_entropy,
    "error": score_accuracy,
}


def compute_x_log_x(x: Floats) -> Floats:
    """Return x ln x for integer-valued x. Adding `_EPSILON` changes only x = 0, for which the result is 0."""
    terms = x + _EPSILON
    np.log(terms, terms)
    terms *= x
    return terms
