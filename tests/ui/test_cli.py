import io
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from ensemble_ui import cli, startup
from ensemble_ui.export.site import SITE_PAGES, list_examples
from ensemble_ui.shell.network import CLASSROOM_HOST_VARIABLE, get_classroom_hosts, list_local_addresses
from ensemble_ui.topics import TOPICS
from ensemble_ui.workshop.library import LESSONS_DIRECTORY_VARIABLE


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


def mock_interfaces(monkeypatch, **addresses):
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in addresses.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "down") for name in entries}
    )


def test_streamlit_options_are_forwarded():
    assert cli.apply_options(["--server.port", "8600"]) == ["run", str(cli.APP_PATH), "--server.port", "8600"]
    assert CLASSROOM_HOST_VARIABLE not in os.environ


def test_local_addresses_rank_wireless_first_and_omit_inactive_interfaces(monkeypatch):
    mock_interfaces(
        monkeypatch,
        lo="127.0.0.1",
        docker0="172.17.0.1",
        down="10.0.0.9",
        eth0="169.254.3.3",
        wlan0="192.168.1.20",
    )
    assert list_local_addresses() == ["192.168.1.20", "172.17.0.1", "169.254.3.3"]


@pytest.mark.parametrize("virtual_name", ["VirtualBox Host-Only Network", "Ethernet 2", "vboxnet0"])
@pytest.mark.parametrize("physical_name", ["Wi-Fi", "Ethernet", "WLAN"])
def test_public_address_ranks_before_virtual_private_address(monkeypatch, virtual_name, physical_name):
    virtual_interfaces = {virtual_name: "192.168.56.1", "VMware Network Adapter VMnet8": "192.168.40.1"}
    mock_interfaces(monkeypatch, **virtual_interfaces, **{physical_name: "131.111.5.20"})
    assert list_local_addresses()[0] == "131.111.5.20"


def test_classroom_listens_on_the_network_without_opening_a_socket(monkeypatch):
    mock_interfaces(monkeypatch, lo="127.0.0.1", wlan0="192.168.1.20")
    monkeypatch.setattr(socket, "socket", None)
    assert cli.apply_options(["--classroom", "--server.port=9000"])[2:4] == ["--server.address", "0.0.0.0"]
    assert get_classroom_hosts() == ["192.168.1.20"]


def test_classroom_without_network_reports_error(monkeypatch, capsys):
    mock_interfaces(monkeypatch, lo="127.0.0.1")
    with pytest.raises(SystemExit):
        cli.apply_options(["--classroom"])
    assert "no network" in capsys.readouterr().err


def test_lessons_option_sets_the_environment_variable(tmp_path):
    cli.apply_options(["--lessons", str(tmp_path)])
    assert os.environ[LESSONS_DIRECTORY_VARIABLE] == str(tmp_path)


def test_missing_lessons_directory_is_reported(tmp_path, capsys):
    with pytest.raises(SystemExit):
        cli.apply_options(["--lessons", str(tmp_path / "nowhere")])
    assert "nowhere is not a folder" in capsys.readouterr().err


@pytest.mark.parametrize("code_page", ["cp1252", "cp437", "gbk"])
def test_join_qr_code_can_be_piped_under_any_code_page(monkeypatch, code_page):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), code_page))
    monkeypatch.setattr(sys, "argv", ["ensemble-playground", "--classroom", "192.168.1.20"])
    monkeypatch.setattr(cli.streamlit_cli, "main", lambda *arguments, **options: startup.print_join_urls())
    cli.main()
    assert pipe.buffer.getvalue().decode().count("█") > 100


def test_site_can_be_rewritten_beside_other_files(tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    monkeypatch.setattr(sys, "argv", ["ensemble-playground", "site", str(tmp_path), "--pages", "playground"])
    for _ in range(2):
        cli.main()
    assert 'href="playground/index.html"' in (tmp_path / "index.html").read_text("utf-8")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert capsys.readouterr().out.count("The site has") == 2


@pytest.mark.parametrize("name", ["index.html", "plotly.js", "playground/index.html"])
def test_site_does_not_overwrite_user_files(tmp_path, capsys, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(SystemExit):
        cli.run_site_command([str(tmp_path)])
    assert "would be replaced" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_site_example_paths_are_unique():
    paths = [example.path for id in SITE_PAGES for example in list_examples(TOPICS[id])]
    assert len(set(paths)) == len(paths)


def test_help_imports_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "ensemble_ui.cli", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "--classroom" in process.stdout
    assert "argparse" in imported
    assert not imported & {"streamlit", "sklearn", "numpy"}
