"""The setting types, each with its valid values, its default and its encoding in a link."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Setting[T]:
    """`id` is the query parameter and the control's key. An `is_advanced` control starts collapsed."""

    id: str
    label: str
    help: str
    default: T
    is_advanced: bool = field(default=False, kw_only=True)
    is_hidden: bool = field(default=False, kw_only=True)  # no control: a click on a plot sets it

    def parse_value(self, text: str) -> T:
        """Parse `text`, or raise ValueError with a requirement that completes "it must be ..."."""
        raise NotImplementedError

    def format_value(self, value: T) -> str:
        return str(value)


@dataclass(frozen=True)
class Number(Setting[Any]):
    """A number from `low` to `high`, which is an integer if `low` is an int.

    `stops` makes the slider non-uniform, but a link may still hold any value in range. A stop of None means
    no limit, and is encoded as "none". `has_number_input` replaces the slider with a number input.
    """

    low: float
    high: float
    step: float = 1
    stops: tuple[float | None, ...] = ()
    has_number_input: bool = False
    affects_runtime: bool = False  # if True, the message for an exceeded limit suggests lowering it

    def parse_value(self, text: str) -> Any:
        allows_none = None in self.stops
        if allows_none and text.lower() == "none":
            return None
        is_integer = isinstance(self.low, int)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not self.low <= value <= self.high or (is_integer and not value.is_integer()):
            type_name = "a whole number" if is_integer else "a number"
            suffix = ", or none" if allows_none else ""
            raise ValueError(f"{type_name} from {self.low:,.10g} to {self.high:,.10g}{suffix}")
        return int(value) if is_integer else value

    def format_value(self, value: Any) -> str:
        return "none" if value is None else f"{value:.12g}"


@dataclass(frozen=True)
class Choice(Setting[str]):
    """`options` maps stable ids to labels. `unavailable` maps known but excluded ids to a requirement."""

    options: Mapping[str, str]
    style: Literal["menu", "buttons", "tabs", "pictures"] = "menu"
    unavailable: Mapping[str, str] = field(default_factory=dict)

    def parse_value(self, text: str) -> str:
        selected = text.lower()
        if selected not in self.options:
            raise ValueError(self.unavailable.get(selected, f"one of {', '.join(self.options)}"))
        return selected

    def restrict_options(self, *ids: str) -> Self:
        return replace(self, options={id: self.options[id] for id in ids})


@dataclass(frozen=True)
class MultiSelect(Setting[tuple[str, ...]]):
    """A subset of `options`, kept in their declared order."""

    options: Mapping[str, str]

    def parse_value(self, text: str) -> tuple[str, ...]:
        selected = set() if text.lower() == "none" else set(text.lower().split(","))
        if not selected <= self.options.keys():
            raise ValueError(f"a list of {', '.join(self.options)}")
        return tuple(id for id in self.options if id in selected)

    def format_value(self, value: tuple[str, ...]) -> str:
        return ",".join(value) or "none"


@dataclass(frozen=True)
class Toggle(Setting[bool]):
    def parse_value(self, text: str) -> bool:
        if text.lower() not in ("1", "0", "true", "false"):
            raise ValueError("1 or 0")
        return text.lower() in ("1", "true")

    def format_value(self, value: bool) -> str:
        return str(int(value))


@dataclass(frozen=True)
class EncodedSetting(Setting[Any]):
    """A value with a custom encoding, such as a drawing. It has no control."""

    decode: Callable[[str], Any]
    encode: Callable[[Any], str]
    is_hidden: bool = field(default=True, kw_only=True)

    def parse_value(self, text: str) -> Any:
        return self.decode(text)

    def format_value(self, value: Any) -> str:
        return self.encode(value)
