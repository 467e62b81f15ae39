import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.chromium import launch
from tests.browser.showcase import save_showcase
from tests.conftest import Cli

NO_BROWSER = "NO BROWSER: install Chromium, Chrome or Edge, or run `python -m playwright install chromium`"
FIREFOX = os.environ.get("TRACEFOLIO_TEST_BROWSER") == "firefox"
# Options that its driver ignores, each with the value that it keeps.
NOT_IN_FIREFOX = {"java_script_enabled": True, "reduced_motion": None}


def launch_firefox(playwright):
    """The machine's own Firefox, which Playwright drives over WebDriver BiDi."""
    path = shutil.which("firefox") or shutil.which("firefox-esr")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        found = launch_firefox(playwright) if FIREFOX else launch(playwright)
        if found is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(NO_BROWSER)
        yield found
        found.close()


@pytest.fixture
def visit(browser):
    """Opens a file in a fresh context. The page has `requests` and `errors`; an uncaught error fails the test."""
    pages = []

    def open_file(path, fragment="", init_script="", **context_options):
        for name, fixed in NOT_IN_FIREFOX.items():
            if FIREFOX and context_options.get(name, fixed) != fixed:
                pytest.skip(f"Firefox's driver ignores {name}")
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | context_options)
        context.set_default_timeout(15_000)
        if init_script:
            context.add_init_script(init_script)
        page = context.new_page()
        if FIREFOX:
            page.emulate_media = lambda **_: pytest.skip("Firefox's driver ignores emulate_media")
        page.requests, page.errors = [], []
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        pages.append(page)
        page.goto(Path(path).as_uri() + fragment)
        return page

    yield open_file
    for page in pages:
        page.context.close()
    assert [error for page in pages for error in page.errors] == []


@pytest.fixture(scope="session")
def showcase(tmp_path_factory):
    """A site built from `showcase.py`. Its `cli` has that store in the folder `store`."""
    cli = Cli(tmp_path_factory.mktemp("showcase"))
    site = cli.build(save_showcase(cli.folder / "store"))
    site.cli = cli
    return site


@pytest.fixture
def show(visit, showcase):
    """Opens the showcase's page."""
    return partial(visit, showcase.page_path("showcase"))
