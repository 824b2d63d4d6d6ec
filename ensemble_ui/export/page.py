"""A self-contained HTML page that embeds its scenes, the player and the controls."""

import posixpath
import re
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ensemble_ui import assets
from ensemble_ui.markup import load_macros

MACROS = load_macros("export/page.html")
ENTRY_MODULE = "export/web/offline.js"
RELATIVE_IMPORT_PATTERN = re.compile(r'(?<=from ")\.\.?/[^"]+')


@dataclass(frozen=True)
class TableEntry:
    """What the page shows for one combination of its sliders' values."""

    regions: Mapping[str, str]  # HTML, by the region's name
    scene: int | None = None  # an index into `PageContents.scenes`
    error_message: str = ""  # set if `scene` is None


@dataclass(frozen=True)
class PageContents:
    """The keys of `table` are the sliders' values, in the order of `sliders` and joined by spaces."""

    title: str
    scenes: Sequence[bytes]
    table: Mapping[str, TableEntry]
    sliders: Mapping[str, str] = field(default_factory=dict)  # each slider's initial value
    position: Mapping[str, str] = field(
        default_factory=dict
    )  # the player's initial position, as query parameters
    header_html: str = ""
    algorithm_html: str = ""
    footer_html: str = ""
    glossary: Sequence[Mapping[str, str]] = ()


def render_offline_page(contents: PageContents, site_root: str = "") -> str:
    """`site_root` is the relative URL of a course site, whose pages share Plotly instead of embedding it."""
    data = {
        "scenes": [b64encode(scene).decode() for scene in contents.scenes],
        "table": {values: vars(entry) for values, entry in contents.table.items()},
        "sliders": list(contents.sliders.items()),
        "position": contents.position,
        "algorithm": contents.algorithm_html,
        "glossary": contents.glossary,
        "plotly": None if site_root else _encode_plotly(),
    }
    return str(
        MACROS.page(contents, data, site_root, assets.read_styles(), _build_import_map(), ENTRY_MODULE)
    )


def render_standalone_page(packed_scene: bytes, title: str, notices: Sequence[str] = ()) -> str:
    """Render a single scene that belongs to no topic."""
    regions = {"notices": load_macros("shell/page.html").notices(notices, "hint")}
    return render_offline_page(PageContents(title, [packed_scene], {"": TableEntry(regions, 0)}))


@cache
def measure_empty_page_bytes() -> int:
    return len(render_offline_page(PageContents("", [], {})).encode())


@cache
def _encode_plotly() -> str:
    return b64encode(zlib.compress(assets.read_plotly_script(), 4)).decode()


@cache
def _build_import_map() -> dict[str, str]:
    """Return an import map of ENTRY_MODULE and its transitive imports.

    Browsers block module imports from file: URLs, so each module is a data: URL. A data: URL has no base
    directory, so relative imports are rewritten to the keys of this map.
    """
    sources = assets.read_sources("**/web/*.js")
    import_map: dict[str, str] = {}

    def add_module(name: str) -> str:
        if name not in import_map:
            import_map[name] = ""  # This placeholder ends the recursion on a circular import.
            directory = posixpath.dirname(name)
            source = RELATIVE_IMPORT_PATTERN.sub(
                lambda match: add_module(posixpath.normpath(f"{directory}/{match[0]}")), sources[name]
            )
            import_map[name] = f"data:text/javascript;base64,{b64encode(source.encode()).decode()}"
        return name

    add_module(ENTRY_MODULE)
    return import_map
