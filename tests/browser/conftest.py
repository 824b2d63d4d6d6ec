import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks import driver

expect.set_options(timeout=30_000)


def skip_or_fail(message):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


@pytest.fixture
def find_program():
    return lambda name, path=None: (
        shutil.which(name, path=path) or skip_or_fail(f"DID NOT RUN: {name} is not on PATH")
    )


@pytest.fixture(scope="session")
def browser():
    if not driver.find_chromium():
        skip_or_fail("BROWSER TESTS DID NOT RUN: put Chromium on PATH, or set CHROMIUM to its path")
    with driver.launch_chromium() as chromium_browser:
        yield chromium_browser


@pytest.fixture(scope="session")
def server(browser):
    with driver.run_server() as running_server:
        yield running_server
        assert not re.findall(
            r".*(?:Traceback|(?:Deprecation|Future|Resource)Warning).*", running_server.log_path.read_text()
        )


@pytest.fixture
def create_app_page(browser, server):
    """A factory of isolated pages. The test fails if one logs an error or requests an external host."""
    app_pages = []

    def create_page(url=server.url, **options):
        app_pages.append(driver.AppPage(browser, url, **options))
        return app_pages[-1]

    yield create_page
    for app_page in app_pages:
        app_page.page.context.close()
    assert [error for app_page in app_pages for error in app_page.errors] == []


@pytest.fixture(scope="session")
def shared_app_page(browser, server):
    return driver.AppPage(browser, server.url)


@pytest.fixture
def app_page(shared_app_page):
    """A page with empty storage and history. Tests share it, as a new page takes 2 s to compile scripts.

    A test that sets a viewport, adds a listener or adds an init script must use `create_app_page` instead.
    """
    yield shared_app_page
    page, url = shared_app_page.page, shared_app_page.url
    page.unroute_all()
    page.mouse.move(0, 0)
    page.goto(f"{url}/_stcore/health")
    page.evaluate("sessionStorage.clear()")
    page.goto("about:blank")
    cdp_session = page.context.new_cdp_session(page)
    cdp_session.send("Storage.clearDataForOrigin", {"origin": url, "storageTypes": "local_storage,indexeddb"})
    cdp_session.send("Page.resetNavigationHistory")
    cdp_session.detach()
    errors, shared_app_page.errors = shared_app_page.errors, []
    assert errors == []
