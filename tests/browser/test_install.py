import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks import driver

DOCKERFILE = [line.split(" ", 1) for line in (driver.ROOT / "Dockerfile").read_text().splitlines() if line]
# Only the Dockerfile's COPY sources are used, so these installs also verify that the image is complete.
SOURCES = [
    name for instruction, arguments in DOCKERFILE if instruction == "COPY" for name in arguments.split()[:-1]
] + [".gitignore"]
COMMAND, *IMAGE_OPTIONS = json.loads(dict(DOCKERFILE)["ENTRYPOINT"])


def run_command(*command, cwd=None):
    subprocess.run([str(part) for part in command], cwd=cwd, check=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    directory = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (directory / name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (driver.ROOT / name).is_dir() else shutil.copy)(
            driver.ROOT / name, directory / name
        )
    run_command("git", "init", "-q", cwd=directory)
    run_command("git", "add", ".", cwd=directory)
    run_command(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-qm",
        "Copy",
        cwd=directory,
    )
    return directory


@pytest.mark.parametrize("install_method", ["wheel", "git"])
def test_installed_command_runs_outside_checkout(
    install_method, repository, create_app_page, tmp_path, monkeypatch
):
    """The wheel install runs with desktop options, and the git install with the Dockerfile's options."""
    source = f"git+{repository.as_uri()}"
    if install_method == "wheel":
        run_command(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
        (source,) = tmp_path.glob("*.whl")
        top_directories = {name.split("/")[0] for name in zipfile.ZipFile(source).namelist()}
        assert {directory for directory in top_directories if "dist-info" not in directory} == {
            "ensemble_core",
            "ensemble_tables",
            "ensemble_ui",
        }

    # A new environment that shares this one's libraries, but not its editable install of the checkout.
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    run_command(
        sys.executable, "-m", "pip", "--python", tmp_path / "env", "install", "-q", "--no-deps", source
    )
    Path(paths["purelib"], "shared_libraries.pth").write_text("\n".join(site.getsitepackages()))

    monkeypatch.delenv("PYTHONPATH", raising=False)
    # Stubs for the programs that open a browser on Linux and macOS.
    for name in ("xdg-open", "open"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    options = ["--server.headless", "false"] if install_method == "wheel" else IMAGE_OPTIONS
    command = [str(Path(paths["scripts"], COMMAND))]
    with driver.run_server(
        *options, "--server.address", "127.0.0.1", command=command, working_directory=tmp_path
    ) as server:
        app_page = create_app_page(server.url)
        app_page.open_link("/workshop?lesson=adaboost")
        expect(app_page.page.get_by_role("button", name="Deploy")).to_have_count(0)
        app_page.change_scene(lambda: app_page.navigate_to_page("Playground"))
        expect(app_page.player).to_contain_text("Random forest")
        assert app_page.download_file("Player that works offline").path().stat().st_size > 1e6
        app_page.page.goto("about:blank")
    opened_urls = [path.read_text().strip() for path in tmp_path.glob("opened")]
    assert opened_urls == ([f"http://localhost:{server.port}"] if install_method == "wheel" else [])
