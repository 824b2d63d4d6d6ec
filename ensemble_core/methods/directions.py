"""A transformer that lets a stump split along a line at any angle."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ensemble_core.arrays import Floats
from ensemble_core.methods.docstrings import inherit_docstring


@inherit_docstring
@dataclass(repr=False, eq=False)
class Directions(TransformerMixin, BaseEstimator):
    """Project two features onto evenly spaced directions.

    In a Pipeline before a `DecisionStump`, it gives the line with the minimum weighted error among those
    directions. Unlike logistic regression, which minimises a different loss, that line is better than chance
    for almost any weights, so boosting does not stop early.

    Parameters
    ----------
    n_directions : int
        The number of directions, at angles from 0 up to but excluding 180°.

    Attributes
    ----------
    directions_ : ndarray of shape (2, n_directions)
        The unit vector of each direction.
    """

    n_directions: int = 18

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Compute `directions_`, which does not depend on the data.

        Parameters
        ----------
        X : array-like of shape (n, 2)
            Ignored.
        y : array-like of shape (n,), default=None
            Ignored.

        Returns
        -------
        self
        """
        angles = np.linspace(0, np.pi, self.n_directions, endpoint=False)
        self.directions_ = np.array([np.cos(angles), np.sin(angles)])
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Project each row onto each direction.

        Parameters
        ----------
        X : array-like of shape (n, 2)

        Returns
        -------
        ndarray of shape (n, n_directions)
        """
        return np.asarray(X, dtype=float) @ self.directions_
