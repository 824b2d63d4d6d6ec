"""An ensemble's members, stored in blocks for batched prediction and accessible by index."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from ensemble_core.arrays import Floats, Ints
from ensemble_core.methods.committee import compute_outputs
from ensemble_core.methods.schema import DataSchema
from ensemble_core.trees.batch import Node, Trees, encode_votes, expand_probabilities

# The number of members times points in one prediction chunk, chosen to fit in the CPU cache.
CHUNK_SIZE = 24_000


@dataclass(frozen=True)
class ModelBatch:
    """Fitted scikit-learn estimators with the prediction interface of `Trees`."""

    models: list[BaseEstimator]
    features: Ints  # (models, columns): each model's column indices
    n_classes: int
    schema: DataSchema

    def __len__(self) -> int:
        return len(self.models)

    def predict_outputs(self, X: Floats, model_slice: slice) -> Floats:
        return np.array(
            [self._predict_output(model, columns) for model, columns in self._iter_inputs(X, model_slice)]
        )

    def predict_labels(self, X: Floats, model_slice: slice) -> Ints:
        labels = [model.predict(columns) for model, columns in self._iter_inputs(X, model_slice)]
        return np.array([self.schema.encode_labels(model_labels) for model_labels in labels], dtype=np.intp)

    def _iter_inputs(self, X: Floats, model_slice: slice) -> Iterator[tuple[BaseEstimator, Any]]:
        tables = (
            self.schema.restore_columns(X[:, features], features) for features in self.features[model_slice]
        )
        return zip(self.models[model_slice], tables, strict=True)

    def _predict_output(self, model: BaseEstimator, X: Any) -> Floats:
        if self.n_classes in (1, 2):  # Like `Trees`, keep only the probability of the second class.
            return compute_outputs(model, X, 2, schema=self.schema)[:, 1:]
        return compute_outputs(model, X, self.n_classes, schema=self.schema)


type Block = Trees | ModelBatch


@dataclass(frozen=True, repr=False, eq=False)
class Member:
    """One base learner of a fitted ensemble. Its methods take all d columns, even if it uses a subset."""

    _members: Members
    _block: Block
    _model_slice: slice

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict class labels or target values.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n,)
            The shape is (n, K) for a round of gradient boosting with K > 2 trees.
        """
        if self._members.classes is not None:
            return self._members.classes[
                self._block.predict_labels(self._check_points(X), self._model_slice)[0]
            ]
        values = self._block.predict_outputs(self._check_points(X), self._model_slice)[..., 0]
        return values[0] if len(values) == 1 else values.T

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Predict class probabilities. Raises TypeError if the base learner is a regressor.

        Parameters
        ----------
        X : array-like of shape (n, d)

        Returns
        -------
        ndarray of shape (n, K)
        """
        if not self._block.n_classes:
            raise TypeError("predict_proba requires a classifier, but this base learner is a regressor.")
        return expand_probabilities(
            self._block.predict_outputs(self._check_points(X), self._model_slice)[0], self._block.n_classes
        )

    def root(self) -> Node:
        """Return the root node. Raises TypeError unless the base learner is a single tree.

        Returns
        -------
        Node
            See `DecisionTreeClassifier.root`.
        """
        if not isinstance(self._block, Trees) or len(self.trees) > 1:
            raise TypeError("root() requires a base learner that is a single ensemble_core tree.")
        return self._block.get_root(self._model_slice.start)

    @property
    def trees(self) -> list[Member]:
        """This member's trees: one for each class in multiclass gradient boosting."""
        indices = (
            range(self._model_slice.start, self._model_slice.stop) if isinstance(self._block, Trees) else ()
        )
        return [Member(self._members, self._block, slice(i, i + 1)) for i in indices]

    @property
    def estimator(self) -> BaseEstimator | None:
        """The fitted scikit-learn estimator, or None if the member is one of this package's trees."""
        return self._block.models[self._model_slice.start] if isinstance(self._block, ModelBatch) else None

    def _check_points(self, X: ArrayLike) -> Floats:
        points = check_array(X, dtype=np.float64, order="C")
        if points.shape[1] != self._members.n_features:
            raise ValueError(
                f"X has {points.shape[1]} features, but the ensemble has {self._members.n_features}."
            )
        return points


@dataclass(frozen=True, repr=False, eq=False)
class Members(Sequence[Member]):
    """The members in stage order. A stage has `width` models: one for each run, or for each class and run."""

    blocks: Sequence[Block]  # each holds whole stages
    width: int
    n_features: int
    classes: np.ndarray | None = None  # None if the members predict values

    @cached_property
    def _block_starts(self) -> list[int]:
        return [0, *accumulate(len(block) // self.width for block in self.blocks)]

    def __len__(self) -> int:
        return self._block_starts[-1]

    @overload
    def __getitem__(self, index: int) -> Member: ...
    @overload
    def __getitem__(self, index: slice) -> list[Member]: ...
    def __getitem__(self, index: int | slice) -> Member | list[Member]:
        stage = range(len(self))[index]
        if isinstance(stage, range):
            return [self[t] for t in stage]
        block = bisect_right(self._block_starts, stage) - 1
        start = (stage - self._block_starts[block]) * self.width
        return Member(self, self.blocks[block], slice(start, start + self.width))

    @property
    def n_leaves(self) -> int:
        """The total leaf count of the members that are this package's trees."""
        return sum((len(block.weight) + len(block)) // 2 for block in self.blocks if isinstance(block, Trees))

    def iter_outputs(self, X: Floats, hard: bool = False) -> Iterator[Floats]:
        """Yield values or class probabilities in chunks (stages, width, n, C). `hard` gives one-hot votes."""
        for block, model_slice in self._iter_chunks(len(X)):
            chunk = _predict_block(block, X, model_slice, hard)
            yield chunk.reshape(-1, self.width, *chunk.shape[1:])

    def predict_stage(self, stage: int, X: Floats, hard: bool) -> Floats:
        """Return the outputs (n, C) of one `stage` of a single run."""
        member = self[stage]
        return _predict_block(member._block, X, member._model_slice, hard)[0]

    def predict_all(self, X: Floats) -> np.ndarray:
        """Return every model's label or value, (stages, width, n)."""
        if self.classes is None:
            predictions = np.concatenate(list(self.iter_outputs(X)))
        else:
            predictions = np.concatenate(
                [
                    self.classes[block.predict_labels(X, model_slice)]
                    for block, model_slice in self._iter_chunks(len(X))
                ]
            )
        return predictions.reshape(-1, self.width, len(X))

    def _iter_chunks(self, n_points: int) -> Iterator[tuple[Block, slice]]:
        step = max(1, CHUNK_SIZE // (n_points * self.width)) * self.width
        for block in self.blocks:
            for start in range(0, len(block), step):
                yield block, slice(start, start + step)


def _predict_block(block: Block, X: Floats, model_slice: slice, hard: bool) -> Floats:
    return (
        encode_votes(block.predict_labels(X, model_slice), block.n_classes)
        if hard
        else block.predict_outputs(X, model_slice)
    )


def merge_blocks(rounds: Sequence[Block], max_nodes: int = 50_000) -> list[Block]:
    """Concatenate the small trees of successive `rounds` into blocks, so that many predict in one call."""
    trees = [block for block in rounds if isinstance(block, Trees)]
    if not trees:
        return list(rounds)
    n_nodes = len(trees[0].weight)
    step = max_nodes // n_nodes if n_nodes < 1000 else 1  # Copying larger trees would save little time.
    return [Trees.from_batches(trees[start : start + step]) for start in range(0, len(trees), step)]
