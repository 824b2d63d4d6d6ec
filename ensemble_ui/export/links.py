"""The Python API's entry point for a link: strict parsing, and a view's metrics without a server."""

import hashlib
import pickle
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np

from ensemble_core.data import MAX_CLASSES, MAX_POINTS, Columns, Dataset
from ensemble_ui.settings.datasets import DATA_KEYS, DATASET, TABLE_ID
from ensemble_ui.settings.form import NON_SETTING_KEYS, Form, Upload, quote_text, validate_position
from ensemble_ui.topics import PAGES, TOPICS
from ensemble_ui.topics.features.datasets import TRAINING_ROWS, USE_ID_COLUMNS
from ensemble_ui.topics.topic import Topic


def compute_metrics(link: str, data: Dataset | Columns | None = None) -> dict[str, np.ndarray]:
    """Compute the numbers of a view, as in its CSV download, with no server.

    Parameters
    ----------
    link : str
        A view's address, such as ``"/adaboost?rounds=20"``. A whole URL from the browser works too.
    data : Dataset or Columns, optional
        Your own training and test points, which replace the link's dataset. Many features accepts any
        number of features, with NaN for a missing value. The other pages accept one or two.
        `Columns`, as from `load_table`, are split as the app splits an upload: by the link's ``test_share``
        and ``seed``, and anew for each seed of the scoreboard.

    Returns
    -------
    dict of str to ndarray
        The CSV's columns, starting with ``round``. All have one entry for each round. A column that ends
        early, as when boosting stops, is padded with NaN.

    Raises
    ------
    ValueError
        If the link has an unknown page, setting or value, or if the view cannot use `data`.

    Examples
    --------
    >>> compute_metrics("/adaboost?rounds=20")["test_error"].shape
    (20,)
    """
    topic, params = parse_link(link)
    upload = None
    if data is not None:
        if not isinstance(data, Columns):
            _validate_dataset(data, topic)
        upload = _wrap_as_upload(data, params)
        params[DATASET.id] = "upload"
    validate_link(topic, params, upload)
    metrics = {
        name: np.asarray(values)
        for name, values in topic.build_view_from_params(params, upload).build_scene().metrics.items()
    }
    round_count = max(map(len, metrics.values()), default=0)
    return {"round": np.arange(1, round_count + 1)} | {
        name: values
        if len(values) == round_count
        else np.append(values, [np.nan] * (round_count - len(values)))
        for name, values in metrics.items()
    }


def parse_link(link: str) -> tuple[Topic, dict[str, str]]:
    """Return the link's topic and its query parameters. Raises ValueError if it names no topic."""
    url = urlsplit(link.strip())
    name = url.path.rstrip("/").rpartition("/")[2]
    # A whole URL that names no page is the first page, perhaps under a path prefix.
    page = name if name in PAGES or (name and not url.netloc) else "playground"
    if page not in TOPICS:
        reason = "needs the running app" if page in PAGES else "does not exist"
        raise ValueError(f"The page {quote_text(page)} {reason}. Python can open: {', '.join(TOPICS)}.")
    return TOPICS[page], dict(parse_qsl(url.query))


def format_link(topic: str, params: Mapping[str, str]) -> str:
    return f"/{topic.removeprefix('playground')}?{urlencode(params, safe=',:')}"


def validate_link(topic: Topic, params: Mapping[str, str], upload: Upload | None = None) -> None:
    """Raise ValueError for any invalid value or unknown key. A page would only show a notice."""
    topic.build_view(form := Form(params, upload))
    errors = [value.error_message for value in form.setting_values.values() if value.error_message]
    errors += validate_position(params)
    # A Dataset replaces the link's dataset, and so leaves that dataset's settings unread.
    known_keys = {
        *form.setting_values,
        *NON_SETTING_KEYS,
        *((*DATA_KEYS, USE_ID_COLUMNS.id, TRAINING_ROWS.id) if upload else ()),
    }
    if unknown_keys := [key for key in params if key not in known_keys]:
        errors.append(f"This view has no setting {', '.join(map(quote_text, unknown_keys))}.")
    if errors:
        raise ValueError(" ".join(errors))


def _wrap_as_upload(data: Dataset | Columns, params: Mapping[str, str]) -> Upload:
    """Return `data` as the upload that `params` names, so that a drawing on that upload still applies."""
    digest, link_id = hashlib.sha256(pickle.dumps(data)).hexdigest(), params.get(TABLE_ID.id, "")
    if isinstance(data, Columns):
        return Upload(digest, "data", data, link_id=link_id)
    columns = Columns(data.X, data.y, data.feature_names, data.target_name, data.class_names)
    return Upload(digest, "data", columns, dataset=data, link_id=link_id)


def _validate_dataset(data: Dataset, topic: Topic) -> None:
    if not isinstance(data, Dataset):
        raise TypeError(f"data must be a Dataset from ensemble_core.data, not a {type(data).__name__}.")
    if not 0 < len(data.y) <= MAX_POINTS or data.n_classes > MAX_CLASSES:
        raise ValueError(
            f"data must have 1 to {MAX_POINTS:,} training points, and at most {MAX_CLASSES} classes."
        )
    for suffix, X, y in (("", data.X, data.y), ("_test", data.X_test, data.y_test)):
        if (expected := (len(y), len(data.feature_names))) != X.shape:
            raise ValueError(f"data.X{suffix} must have the shape {expected}, not {X.shape}.")
        if data.n_classes and not np.isin(y, range(data.n_classes)).all():
            raise ValueError(
                f"data.y{suffix} must hold indices of class_names, from 0 to {data.n_classes - 1}."
            )
        if topic.id != "features" and not (X.shape[1] <= 2 and np.isfinite(X).all()):
            raise ValueError(
                f"The page {quote_text(topic.id)} needs one or two features in data.X{suffix}, all finite."
            )
