import shutil
from contextlib import contextmanager

import pytest

OWN_URLS = ("http://127.0.0.1:", "file:")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, **options):
    """A tab that fails the test if it asks for anything outside, or has an error."""
    problems = []
    context = browser.new_context(**options)
    context.set_default_timeout(10_000)
    page = context.new_page()
    page.on("request", lambda sent: sent.url.startswith(OWN_URLS) or problems.append(sent.url))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def page(browser):
    with opened(browser) as page:
        yield page


@pytest.fixture(params=[True, False], ids=["script", "no script"])
def any_page(browser, request):
    with opened(browser, java_script_enabled=request.param) as page:
        yield page
