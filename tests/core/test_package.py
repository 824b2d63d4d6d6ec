import subprocess
import sys
from pathlib import Path

import pytest

import ensemble_core

READER_MODULES = {"ensemble_tables", "chardet", "python_calamine"}
SCRIPT = """
import sys
import ensemble_core as core
print(*sys.modules)
print(core.data.load_table.__name__, core.analysis.bias_variance.__name__, *sys.modules)
"""


def test_package_exposes_subpackages_and_imports_table_reader_lazily():
    # This needs a new interpreter, because other tests have loaded the reader into this one.
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=Path(__file__).parents[2], text=True)
    before, after = (set(line.split()) for line in output.splitlines())
    assert not READER_MODULES & before
    assert READER_MODULES | {"load_table", "bias_variance"} <= after


def test_data_package_resolves_public_names_and_rejects_unknown_names():
    for name in ensemble_core.data.__all__:
        assert hasattr(ensemble_core.data, name)
    with pytest.raises(AttributeError, match="load_tabel"):
        _ = ensemble_core.data.load_tabel
