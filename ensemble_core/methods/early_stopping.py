"""Early stopping for gradient boosting, with scikit-learn's stopping rule and validation split."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.model_selection import train_test_split

from ensemble_core.arrays import Bools, Floats, Ints
from ensemble_core.methods.base import Runs
from ensemble_core.methods.gradient_rounds import GradientRound
from ensemble_core.methods.losses import LogLoss, Loss, SquaredError, encode_loss_targets


class EarlyStopping:
    """Holds out a `fraction` of each run's rows, and stops a run when its validation loss stops improving."""

    def __init__(self, runs: Runs, fraction: float, patience: int, tol: float) -> None:
        self.is_held_out = np.zeros(runs.y.shape, dtype=bool)
        for is_held_out, y, seed in zip(self.is_held_out, runs.y, runs.seeds.tolist(), strict=True):
            is_held_out[_split_validation_rows(y, runs.n_classes, fraction, seed)] = True
        self.training = _select_rows(runs, ~self.is_held_out)
        self._validation = _select_rows(runs, self.is_held_out)
        self._patience, self._tol = patience, tol
        self.losses: list[Floats] = []  # each round's validation loss (runs,)
        self.is_running: list[Bools] = []  # for each round, which runs (runs,) had not stopped

    def monitor_rounds(
        self, rounds: Iterable[GradientRound], F_0: Floats, rate: float
    ) -> Iterator[GradientRound]:
        """Yield `rounds` until every run has stopped. `F_0` is the initial score, (C, runs)."""
        held_out = self._validation
        y, X = encode_loss_targets(held_out.y, held_out.n_classes), np.tile(held_out.X, (len(F_0), 1, 1))
        F, is_running, loss = F_0[..., None], np.ones(len(held_out.y), dtype=bool), None
        for boosting_round in rounds:
            loss = loss or boosting_round.loss  # Keep the first Huber delta, so that losses are comparable.
            F = F + rate * boosting_round.trees.predict_outputs(X, slice(None)).reshape(y.shape)
            validation_loss = np.average(
                loss.value(y, F).reshape(held_out.y.shape), axis=1, weights=held_out.w
            )
            self.is_running.append(is_running)
            is_running = is_running & self._has_improved(validation_loss, loss)
            self.losses.append(validation_loss)
            yield boosting_round
            if not is_running.any():
                return

    def _has_improved(self, validation_loss: Floats, loss: Loss) -> Bools | bool:
        """Return whether `validation_loss` is more than `tol` below any of the last `patience` losses."""
        if len(self.losses) < self._patience:
            return True
        # scikit-learn applies `tol` to twice these two losses.
        tol = self._tol / 2 if type(loss) in (SquaredError, LogLoss) else self._tol
        return validation_loss + tol < np.max(self.losses[-self._patience :], axis=0)


def _split_validation_rows(y: np.ndarray, n_classes: int, fraction: float, seed: int) -> Ints:
    advice = "Change validation_fraction, or set n_iter_no_change=None."
    try:
        training, validation = train_test_split(
            np.arange(len(y)),
            test_size=fraction,
            random_state=seed % 2**32,
            stratify=y if n_classes else None,
        )
    except ValueError as error:
        raise ValueError(f"Early stopping cannot set validation rows aside. {error} {advice}") from error
    if n_classes and len(np.unique(y[training])) < n_classes:
        raise ValueError(f"The validation rows of early stopping hold all of one class. {advice}")
    return validation


def _select_rows(runs: Runs, row_mask: Bools) -> Runs:
    shape = len(row_mask), -1
    X, y = runs.X[row_mask].reshape(*shape, runs.X.shape[2]), runs.y[row_mask].reshape(shape)
    return replace(runs, X=X, y=y, w=None if runs.w is None else runs.w[row_mask].reshape(shape))
