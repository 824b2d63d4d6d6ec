"""The documented nginx set-ups, on loopback."""

import os
import re
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks import driver

TEMP_PATH_NAMES = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
LONG_DRAWING = "drawing=" + "A" * 7000
HAS_IPV6_LOOPBACK = any(
    (entry.family, entry.address) == (socket.AF_INET6, "::1")
    for entries in psutil.net_if_addrs().values()
    for entry in entries
)


def listen_on_ipv6_loopback(arguments):
    return f"listen [::1]:{arguments}" if HAS_IPV6_LOOPBACK else ""


@pytest.fixture
def run_nginx(find_program, tmp_path):
    """A context manager that runs nginx with the config docs/`name`, after applying `replacements` to it."""
    executable = find_program("nginx", f"{os.environ['PATH']}:/usr/sbin")

    @contextmanager
    def run_proxy(name, replacements, port, log_directives="access_log off;"):
        config = (driver.ROOT / "docs" / name).read_text()
        for old, new in replacements.items():
            assert old in config
            config = config.replace(old, new)
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http {"
            + "".join(f"{name}_temp_path {name};" for name in TEMP_PATH_NAMES)
            + f"{log_directives}\n{config}}}"
        )
        with subprocess.Popen([executable, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                driver.wait_for_port(port, proxy)
                yield
            finally:
                proxy.terminate()

    return run_proxy


def test_https_with_self_signed_certificate(run_nginx, find_program, server, create_app_page, tmp_path):
    port, http_port, hostname = driver.find_free_port(), driver.find_free_port(), "course.localhost"
    output_options = ["-keyout", tmp_path / "privkey.pem", "-out", tmp_path / "fullchain.pem"]
    request_arguments = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        f"/CN={hostname}",
        *output_options,
    ]
    subprocess.run([find_program("openssl"), *request_arguments], check=True, capture_output=True)
    replacements = {
        "listen 80;": f"listen 127.0.0.1:{http_port};",
        "listen [::]:80;": listen_on_ipv6_loopback(f"{http_port};"),
        "listen [::]:443 ssl;": listen_on_ipv6_loopback(f"{port} ssl;"),
        "listen 443": f"listen 127.0.0.1:{port}",
        ":8501;": f":{server.port};",
        "/etc/letsencrypt/live/ensemble.example.org": str(tmp_path),
        "ensemble.example.org": hostname,
    }
    with run_nginx("nginx-https.conf", replacements, port):
        app_page = create_app_page(f"https://{hostname}:{port}", ignore_https_errors=True)
        page = app_page.page
        app_page.open_link("/adaboost/?rounds=5")
        assert page.url.startswith(f"{app_page.url}/adaboost?")
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-connection-state", "CONNECTED")
        app_page.step_slider("noise")
        assert app_page.download_file("Player that works offline").path().stat().st_size > 1e6
        page.get_by_role("button", name="Share this view").click()
        assert (
            f'src="{app_page.url}/adaboost?' in page.get_by_role("textbox", name="Embed code").input_value()
        )
        assert page.request.get(f"https://127.0.0.1:{port}/data/?{LONG_DRAWING}").ok
        redirect = page.request.get(
            f"http://127.0.0.1:{http_port}/data", headers={"Host": hostname}, max_redirects=0
        )
        assert redirect.headers["location"] == f"https://{hostname}/data"
        page.goto("about:blank")
    app_page.errors[:] = [
        error for error in app_page.errors if not error.startswith(f"Request to {app_page.url}/")
    ]


def test_two_replicas_behind_nginx_under_path_prefix(create_app_page, run_nginx, tmp_path):
    port = driver.find_free_port()
    with ExitStack() as exit_stack:
        replicas = [
            exit_stack.enter_context(driver.run_server("--server.baseUrlPath", "ensemble")) for _ in range(2)
        ]
        replacements = {
            "listen 8080": f"listen 127.0.0.1:{port}",
            "listen [::]:8080;": listen_on_ipv6_loopback(f"{port};"),
            ":8601;": f":{replicas[0].port};",
            ":8602;": f":{replicas[1].port};",
        }
        log_directives = "log_format route '$ensemble_route $upstream_addr'; access_log routes.log route;"
        exit_stack.enter_context(run_nginx("nginx.conf", replacements, port, log_directives))

        app_page = create_app_page(f"http://127.0.0.1:{port}/ensemble")
        page = app_page.page
        app_page.open_link("/data?method=adaboost")
        table = "u,v,kind\n" + "".join(f"{i % 7},{i % 11},{'ab'[i % 7 > 3]}\n" for i in range(50))
        file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": table.encode()}
        app_page.change_scene(lambda: page.locator("input[type=file]").set_input_files(file))
        assert len(app_page.download_file("The points").path().read_text().splitlines()) == 51
        page.keyboard.press("Escape")
        app_page.change_scene(lambda: app_page.navigate_to_page("Playground"))
        expect(app_page.player).to_contain_text("Your file")
        page.wait_for_function("document.querySelector('.chosen-picture img').naturalWidth")

        app_page.step_slider("rounds")
        assert page.request.get(f"{app_page.url}/data/?{LONG_DRAWING}").ok
        assert page.request.get(f"{app_page.url}/playground?rounds=3").url == f"{app_page.url}/?rounds=3"

        for _ in range(30):
            page.context.clear_cookies()
            assert page.context.request.get(f"{app_page.url}/_stcore/health").ok
        page.goto("about:blank")

    routes = {tuple(line.split()) for line in (tmp_path / "routes.log").read_text().splitlines()}
    assert len(routes) == len(dict(routes)), "a browser moved between replicas"
    assert {upstream for _, upstream in routes} == {f"127.0.0.1:{replica.port}" for replica in replicas}


def test_documented_commands_raise_nginx_connection_limit(find_program, tmp_path):
    """Both recipes run on one file, which shows that repeating the command is harmless."""
    path = tmp_path / "nginx.conf"
    path.write_text("worker_processes auto;\npid nginx.pid;\nevents {\n\tworker_connections 768;\n}\n")
    manual = (driver.ROOT / "docs" / "hosting.md").read_text()
    commands = re.findall(r"(?s)sudo (sed -i .*?)/etc/nginx/nginx\.conf", manual)
    assert len(commands) == 2
    for command in commands:
        subprocess.run(["sh", "-c", f"{command} nginx.conf"], cwd=tmp_path, check=True)
    nginx = find_program("nginx", f"{os.environ['PATH']}:/usr/sbin")
    arguments = [nginx, "-p", tmp_path, "-c", path, "-e", "stderr", "-T"]
    config = subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    assert "worker_connections 8192;" in config and "worker_rlimit_nofile 16384;" in config
