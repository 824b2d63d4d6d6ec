"""The regions that only the Data page has: the data sources, and the preview of the user's table."""

from typing import Any

from ensemble_core.data import REAL, TEXTBOOK
from ensemble_tables import MAX_BYTES, MAX_ROWS
from ensemble_ui.markup import load_macros
from ensemble_ui.topics.data.upload import UPLOADS, ReadResult

_HTML = load_macros("topics/data/screen.html")
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "vertical bar", " ": "spaces"}
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}


def render_regions(read_result: ReadResult | None, is_plotted: bool) -> dict[str, str]:
    """`is_plotted` is True if the plot shows the table of `read_result`."""
    sources = _HTML.sources(REAL, TEXTBOOK, MAX_BYTES, MAX_ROWS, read_result, is_plotted)
    return {"aside": sources, "below": _render_preview(read_result, "in-use") if read_result else ""}


def accept_upload(token: str, read_result: ReadResult) -> dict[str, Any]:
    """Cache a usable table under `token`. For an unusable one, return HTML with its error and preview."""
    if read_result.upload:
        UPLOADS[token] = read_result
        return {
            "choices": read_result.choices,
            "usable": True,
            "id": read_result.upload.id,
            "file_id": read_result.file_id,
        }
    regions = {
        "attempt": _HTML.failed_upload(read_result),
        "attempt-preview": _render_preview(read_result, "attempt"),
    }
    return {"choices": read_result.choices, "usable": False, "regions": regions}


def _render_preview(read_result: ReadResult, table_role: str) -> str:
    return _HTML.preview(read_result, table_role, SEPARATORS, ENCODINGS)
