"""One of the methods being compared."""

from dataclasses import dataclass

from ensemble_core.protocols import Estimator

COLORS = {"a": "accent", "b": "gold", "c": "good", "d": "bad"}


@dataclass(frozen=True)
class Column:
    letter: str
    title: str  # the method, and the settings that distinguish it from other columns of that method
    query_string: str  # the column's settings, without the "a." to "d." prefix
    estimator: Estimator

    @property
    def label(self) -> str:
        return f"({self.letter}) {self.title}"

    @property
    def color(self) -> str:
        return COLORS[self.letter]
