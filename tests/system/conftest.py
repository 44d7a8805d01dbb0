import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Fails the test if the page asks for anything outside, or has an error."""
    page, problems = browser.new_page(), []
    page.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "file:")),
        lambda route: (problems.append(route), route.abort()),
    )
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "console",
        lambda message: "Content Security" in message.text and problems.append(message.text),
    )
    yield page
    page.close()
    assert problems == []
