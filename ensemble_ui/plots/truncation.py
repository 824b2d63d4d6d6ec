"""Truncates users' column and class names to fit an axis or a table."""

import re
from collections.abc import Sequence
from unicodedata import east_asian_width


def estimate_name_width(name: str) -> float:
    """Return the width in lowercase Latin letters. Capitals, m and w count 1.4, and CJK characters 2."""
    return sum(
        2 if east_asian_width(char) in "WF" else 1.4 if char.isupper() or char in "mw" else 1 for char in name
    )


def truncate_to_width(name: str, max_width: float, suffix_length: int = 0) -> str:
    """Truncate `name` to `max_width` with an ellipsis, keeping its last `suffix_length` characters.

    If `suffix_length` is 0, a trailing unit in parentheses is dropped first.
    """
    if estimate_name_width(name) <= max_width:
        return name
    if not suffix_length and (without_unit := re.sub(r"(?<=\S) \([^()]*\)$", "", name)) != name:
        return truncate_to_width(without_unit, max_width)
    candidates = (f"{name[:n]}…{name[len(name) - suffix_length :]}" for n in range(int(max_width), 0, -1))
    return next(
        (candidate for candidate in candidates if estimate_name_width(candidate) <= max_width), f"{name[0]}…"
    )


def truncate_names(names: Sequence[str], max_width: float) -> list[str]:
    """Truncate each name. Names that would collide keep their suffixes, which most likely differ."""
    short_names = [truncate_to_width(name, max_width) for name in names]
    return [
        short_name
        if short_names.count(short_name) == 1
        else truncate_to_width(name, max_width, suffix_length=int(max_width / 3))
        for name, short_name in zip(names, short_names, strict=True)
    ]
