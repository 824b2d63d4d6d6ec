import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_unsupported_python_gets_one_sentence_and_keeps_the_environment(tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    required_version = f"3.{sys.version_info.minor + 1}"
    (tmp_path / ".python-version").write_text(required_version)
    (tmp_path / ".venv" / "bin").mkdir(parents=True)
    command = ["make", "--no-print-directory", "run", f"PYTHON={sys.executable}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    (message,) = (run.stdout + run.stderr).splitlines()
    assert f"needs Python {required_version} or later" in message
    assert run.returncode != 0
    assert (tmp_path / ".venv" / "bin").is_dir()
