"""Every colour of a scene, as (light theme, dark theme).

Class colours extend Okabe and Ito's colour-blind-safe set, and each class also has its own marker shape.
Curves use `COLORS`, so that a curve is never mistaken for a class.
"""

from collections.abc import Sequence

CLASS_COLORS = [
    ("#1669c1", "#5aa9ff"),
    ("#e5760a", "#ffa23e"),
    ("#00916b", "#2fcfa0"),
    ("#c7569b", "#f08cc8"),
    ("#a89200", "#e6d44a"),
    ("#6a4bc4", "#ad94ff"),
    ("#1ba6c9", "#7fe3f5"),
    ("#c22f2f", "#ff7468"),
    ("#80543a", "#c99a78"),
    ("#5c6878", "#aab4c2"),
]

COLORS = {
    "ink": ("#1a2233", "#eef1f7"),
    "muted": ("#5d687b", "#a0aabb"),
    "grid": ("#e3e7ee", "#2a3140"),
    "card": ("#f3f5f9", "#1a202c"),
    "paper": ("#ffffff", "#0f131b"),
    "accent": ("#6d3fd1", "#b69cff"),
    "good": ("#00805f", "#3bd4a6"),
    "bad": ("#cc2b52", "#ff7d99"),
    "gold": ("#b07d00", "#f0c24b"),
    "blue": CLASS_COLORS[0],
    "orange": CLASS_COLORS[1],
}

RAMPS = {
    "value": (
        ["#3f6fb5", "#57a9c4", "#a6d9b8", "#f3eda1", "#f6b35c", "#de6a3c"],
        ["#27498c", "#2b7f9e", "#4fa585", "#bdb558", "#e09a3e", "#e0603a"],
    ),
    "signed": (
        ["#1669c1", "#9cc3ec", "#f7f7f7", "#f7c28d", "#d96a00"],
        ["#5aa9ff", "#2c5688", "#1a202c", "#8a5a22", "#ffa23e"],
    ),
    "gold": (["#fffdf7", "#ecd28a", "#b07d00", "#5c4000"], ["#141824", "#5c4a14", "#c99a24", "#ffe9a8"]),
    "mistake": tuple([COLORS["grid"][dark], COLORS["bad"][dark]] for dark in (0, 1)),
    "amount": (["#fbfaff", "#c9b6f2", "#8657e0", "#3d1a8a"], ["#141824", "#46308a", "#8f6be8", "#e6dcff"]),
}


def build_theme(dark: bool, class_styles: Sequence[int] = ()) -> dict[str, object]:
    styles = list(class_styles or range(len(CLASS_COLORS)))
    return {
        "classes": [CLASS_COLORS[style][dark] for style in styles],
        "shapes": styles,
        "colors": {name: pair[dark] for name, pair in COLORS.items()},
        "ramps": {name: pair[dark] for name, pair in RAMPS.items()},
    }
