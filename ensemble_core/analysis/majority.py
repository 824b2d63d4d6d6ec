"""The error probability of a majority vote of T independent or correlated voters.

Each question has a difficulty p, drawn from a beta distribution with mean `error`, and each voter is then
wrong with probability p. The mistakes of any two voters have the given `correlation`, and the number of
mistakes is beta-binomial.
"""

import numpy as np
from scipy import stats

from ensemble_core.arrays import Bools, Floats
from ensemble_core.methods.checks import check_count

# If `correlation` is within this tolerance of 0 or 1, the beta distribution is numerically unstable.
_CORRELATION_TOLERANCE = 1e-8


def mistake_distribution(voters: int, error: float, correlation: float = 0.0) -> Floats:
    """Compute the probability of each number of wrong votes.

    For T independent voters with error e, P(k) = C(T, k) e^k (1 − e)^(T − k).

    Parameters
    ----------
    voters : int
        The number of voters, T.
    error : float
        The probability that one voter is wrong.
    correlation : float, default=0.0
        The correlation of two voters' mistakes, from 0 (independent) to 1 (identical).

    Returns
    -------
    ndarray of shape (voters + 1,)
        P(k voters are wrong) for k = 0, ..., T.

    Raises
    ------
    ValueError
        If `voters` is not a positive integer, or `error` or `correlation` is outside [0, 1].
    """
    k = np.arange(check_count("voters", voters) + 1)
    if beta_parameters := _compute_beta_parameters(error, correlation):
        return stats.betabinom.pmf(k, voters, *beta_parameters)
    if correlation > 0.5:
        return (k == 0) * (1.0 - error) + (k == voters) * error
    return stats.binom.pmf(k, voters, error)


def majority_error(voters: int, error: float, correlation: float = 0.0) -> float:
    """Compute the probability that more than half of the voters are wrong. A tie counts as half an error.

    Parameters
    ----------
    voters : int
        The number of voters.
    error : float
        The probability that one voter is wrong.
    correlation : float, default=0.0
        The correlation of two voters' mistakes, from 0 (independent) to 1 (identical).

    Returns
    -------
    float
        The error probability of the majority vote. For 11 independent voters with `error=0.25`, 0.0343.

    Raises
    ------
    ValueError
        If `voters` is not a positive integer, or `error` or `correlation` is outside [0, 1].
    """
    probabilities = mistake_distribution(voters, error, correlation)
    return float(np.clip(probabilities @ np.heaviside(np.arange(voters + 1) - voters / 2, 0.5), 0, 1))


def majority_error_limit(error: float, correlation: float = 0.0) -> float:
    """Compute the limit of `majority_error` as the number of voters tends to infinity.

    Parameters
    ----------
    error : float
        The probability that one voter is wrong.
    correlation : float, default=0.0
        The correlation of two voters' mistakes, from 0 (independent) to 1 (identical).

    Returns
    -------
    float
        The fraction of questions on which a voter is wrong with probability above ½.

    Raises
    ------
    ValueError
        If `error` or `correlation` is outside [0, 1].
    """
    if beta_parameters := _compute_beta_parameters(error, correlation):
        return float(stats.beta.sf(0.5, *beta_parameters))
    return error if correlation > 0.5 else float(np.heaviside(error - 0.5, 0.5))


def simulate_mistakes(voters: int, questions: int, error: float, correlation: float, seed: int) -> Bools:
    """Draw the mistakes of each voter on each question.

    Parameters
    ----------
    voters : int
        The number of voters. Increasing it leaves the earlier voters' mistakes unchanged.
    questions : int
        The number of questions.
    error : float
        The probability that one voter is wrong.
    correlation : float
        The correlation of two voters' mistakes, from 0 (independent) to 1 (identical).
    seed : int
        The random seed.

    Returns
    -------
    ndarray of bool, of shape (voters, questions)
        True where the voter is wrong.

    Raises
    ------
    ValueError
        If `voters` or `questions` is not a positive integer, or `error` or `correlation` is outside [0, 1].
    """
    rng = np.random.default_rng(seed)
    quantiles = rng.random(check_count("questions", questions))
    if beta_parameters := _compute_beta_parameters(error, correlation):
        difficulty = stats.beta.ppf(quantiles, *beta_parameters)
    else:
        difficulty = quantiles > 1 - error if correlation > 0.5 else error
    return rng.random((check_count("voters", voters), questions)) < difficulty


def _compute_beta_parameters(error: float, correlation: float) -> tuple[float, float] | None:
    """Return the parameters of the difficulty distribution, or None for independent or identical voters."""
    for name, value in (("error", error), ("correlation", correlation)):
        if not 0 <= value <= 1:
            raise ValueError(f"{name} must be from 0 to 1, not {value!r}.")
    if error in (0, 1) or not _CORRELATION_TOLERANCE < correlation < 1 - _CORRELATION_TOLERANCE:
        return None
    concentration = 1 / correlation - 1
    return error * concentration, (1 - error) * concentration
