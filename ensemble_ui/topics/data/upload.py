"""Reads a user's table. The browser keeps the file, and the server only caches the columns in use."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import TTLCache
from pydantic import BaseModel, Field

import ensemble_tables as tables
from ensemble_tables import AmbiguousTableError, Table, TableError
from ensemble_ui.settings.form import Upload
from ensemble_ui.topics.features.table import encode_category_columns, has_only_categories, read_all_columns

SLOW_JOB_BYTES = 500_000  # A larger file goes straight to the queue for slow jobs.
PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_SKIPPED_ROWS = 8, 40, 30


class TableRequest(BaseModel):
    """`token` is a secret that the browser generated. Only requests that hold it can use the table."""

    token: str = Field(min_length=32, max_length=80)
    name: str = Field("", max_length=300)
    choices: dict[str, Any] = {}


@dataclass
class ReadResult:
    """The result of parsing a file: an `upload` if the table is usable, and otherwise an `error_message`.

    `choices` holds the options of `read_table`, and the columns `x1`, `x2` and `target`, and the `task`.
    """

    name: str
    choices: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    table: Table | None = None  # truncated to the preview's size
    n_rows: int = 0
    n_skipped_rows: int = 0
    upload: Upload | None = None
    file_id: str = ""  # equal for equal files, whatever their `choices`
    error_message: str = ""
    # For an ambiguous file, `error_message` is a question. These are the choices for each answer, by label.
    candidate_choices: dict[str, dict[str, Any]] = field(default_factory=dict)


def _estimate_bytes(read_result: ReadResult) -> int:
    upload = read_result.upload
    arrays = [upload.columns.X, upload.all_columns.columns.X] if upload and upload.all_columns else []
    return 100_000 + 2 * sum(X.nbytes for X in arrays)


UPLOADS: TTLCache[str, ReadResult] = TTLCache(150_000_000, 3600, getsizeof=_estimate_bytes)


def read_upload(content: bytes, name: str, choices: str) -> ReadResult:
    """Parse the file `content`, in a worker. `choices` is JSON, so that the call can be a cache key."""
    read_result = ReadResult(
        name, {key: value for key, value in json.loads(choices).items() if value is not None}
    )
    try:
        _parse_content(content, read_result)
    except AmbiguousTableError as error:
        read_result.error_message, read_result.candidate_choices = error.question, error.readings
    except TableError as error:
        read_result.error_message = str(error)
    if table := read_result.table:
        read_result.n_rows, read_result.n_skipped_rows = table.n_rows, len(table.skipped)
        # Copying the text frees the rest of the file, which a slice would keep alive.
        table.cells = table.cells.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS].astype(object)
        table.skipped = table.skipped[:PREVIEW_SKIPPED_ROWS]
    return read_result


def _parse_content(content: bytes, read_result: ReadResult) -> None:
    choices = read_result.choices
    options: Any = {key: value for key, value in choices.items() if key in tables.Options.__annotations__}
    if "skip_rows" in options:
        options["skip_rows"] = _parse_row_numbers(str(options["skip_rows"]))
    read_result.sheets = tables.list_sheet_names(content)
    read_result.table = table = tables.read_table(content, choices.get("sheet"), **options)
    if table.ambiguity:
        raise table.ambiguity
    _choose_columns(table, choices)
    features = [choices[axis] for axis in ("x1", "x2") if choices[axis]]
    if "task" not in choices:
        choices["task"] = tables.suggest_task(table, choices["target"])
    category_columns = features if has_only_categories(table, choices["target"]) else []
    encoded_table, encoding_notes = encode_category_columns(table, category_columns)
    columns = tables.select_columns(encoded_table, features, choices["target"], choices["task"])
    columns = replace(columns, notes=(*encoding_notes, *columns.notes))
    read_result.file_id = hashlib.sha256(content).hexdigest()[:16]
    digest = hashlib.sha256(content + json.dumps(choices, sort_keys=True).encode()).hexdigest()
    read_result.upload = Upload(
        digest, read_result.name, columns, read_all_columns(table, choices["target"], choices["task"])
    )


def _choose_columns(table: Table, choices: dict[str, Any]) -> None:
    """Put suggested columns in `choices`, unless `table` has the user's. An `x2` of "" means one feature."""
    names = table.columns
    if all(choices.get(role) in (*names, "") for role in ("x1", "x2", "target")):
        return
    # These defaults remain if `suggest_columns` raises, so that the user can still choose.
    choices |= {"x1": names[0], "x2": "", "target": names[-1]}
    choices.pop("task", None)
    feature_names = [name for name in names[:-1] if name not in table.ids]
    # Only numbers are suggested as axes. Three columns are enough, even if one proves to be the target.
    category_columns = feature_names[:3] if has_only_categories(table, names[-1]) else []
    suggestion = tables.suggest_columns(encode_category_columns(table, category_columns)[0])
    choices |= dict(zip(("x1", "x2"), (names[i] for i in suggestion.features), strict=False))
    choices["target"] = names[suggestion.target]


def _parse_row_numbers(text: str) -> list[int]:
    """Parse row numbers and ranges, such as "2, 10-12"."""
    rows: set[int] = set()
    for part in re.findall(r"[^\s,;]+", text)[:50]:
        match = re.fullmatch(r"(\d{1,6})(?:[-–](\d{1,6}))?", part)
        if not match:
            raise TableError("Write the rows to skip as numbers or ranges, such as 2, 10-12.")
        rows.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(rows)
