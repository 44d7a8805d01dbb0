import shutil

import pytest

from tests.support import ROOT, publish, serving, train

pytestmark = pytest.mark.system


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
        lambda url: not url.startswith("http://127.0.0.1:"),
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


def test_the_form_shows_the_reasons_the_changes_and_the_lit_path(page, demo, applicant):
    page.goto(str(demo.base_url))
    page.get_by_role("combobox", name="Job", exact=True).select_option(label="temporary")
    page.get_by_role("spinbutton", name="Income").fill("90")
    page.get_by_role("spinbutton", name="Amount requested").fill("1400")
    page.get_by_role("spinbutton", name="Value of assets").fill("")
    with page.expect_navigation():
        page.keyboard.press("Enter")

    row = applicant | {"Job": "partime", "Income": 90, "Amount": 1400, "Assets": None}
    (answer,) = demo.predict("credit", [row], "explain", towards="good").json()["explanations"]
    assert page.locator("#reasons li > span:first-child").all_inner_texts() == [
        r["text"] for r in answer["reasons"]
    ]
    assert (
        page.locator("#changes li").all_inner_texts()
        == [change["text"] for change in answer["changes"]]
        != []
    )
    lit = [int(node.get_attribute("data-node")) for node in page.locator(".lit").all()]
    assert lit == [*(step["node"] for step in answer["path"]), answer["rule"]]

    page.emulate_media(media="print")
    assert [
        page.locator(part).is_visible() for part in ("#reasons", ".paper", ".tree", "#details")
    ] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(("language", "direction"), [("en", "ltr"), ("ar", "rtl")])
def test_it_fits_a_phone(page, demo, language, direction):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{demo.base_url}/?lang={language}")
    assert page.evaluate("[document.dir, document.documentElement.scrollWidth]") == [direction, 360]


def test_markup_stays_text(page, tmp_path):
    name, category = '"><img src=x>', "</option><img src=y>'"
    publish(
        tmp_path,
        "<m>",
        train([{name: category, "y": "<img src=z>"}, {name: "b", "y": "ok"}] * 5, max_depth=1),
    )
    with serving(tmp_path) as server:
        page.goto(str(server.base_url))
        page.locator("#c1").select_option(category)
        page.get_by_role("button", name="Decide").click()
        assert page.locator("#reasons li > span").first.inner_text() == f"{name} is {category}."
        assert page.locator("img").count() == 0
        page.goto(f"{server.base_url}/docs")
        assert page.locator("img").count() == 0


def test_signing_in_opens_the_page_and_the_api_browser(page):
    with serving(ROOT / "models", env={"WHYTREE_API_KEY": "sesame"}) as server:
        page.goto(str(server.base_url))
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="API").click()
        page.get_by_text("A prediction for each row").click()
        page.get_by_role("button", name="Send").click()
        assert page.locator("pre:has-text('probabilities')").inner_text().startswith("200")
