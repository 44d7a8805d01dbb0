import re
import shutil
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from tests.support import DEMO_TABLE, ROOT, logged, publish, serving, train, whytree
from tests.system.axe import serious_violations

pytestmark = pytest.mark.system
sync_api = pytest.importorskip("playwright.sync_api")  # only the `ci` group installs it
expect = sync_api.expect


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """A server under a root path, with a log, two versions of the demo and other kinds of model."""
    folder = tmp_path_factory.mktemp("office")
    models = folder / "models"
    shutil.copytree(ROOT / "models" / "credit", models / "credit")
    config = (ROOT / "training" / "demo" / "credit.toml").read_text()
    publish(models, "credit", train(DEMO_TABLE, "Status", config, max_depth=1))
    (models / "credit" / "live").write_text("1")
    rows = [{"Income": n, "kind": f"k{n % 250}", "y": f"c{n // 100}"} for n in range(2000)]
    publish(models, "many", train(rows))
    publish(models, "rents", train([{"x": n, "y": n * 1.5} for n in range(60)], max_depth=2))
    rows = [{"kind": f"k{n % 250}", "y": "yes" if n % 250 == 7 else "no"} for n in range(2500)]
    labelled = '[columns.kind]\nchange = "any"\nnames = { k7 = "lucky" }'
    publish(models, "typed", train(rows, config=labelled, max_depth=1))
    with serving(models, "--log-decisions", folder / "log", "--root-path", "/p") as server:
        server.folder = folder
        server.home = f"{server.base_url}/p/"
        yield server


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def field(page, name):
    return page.locator(f"[name='{name}']")


def decide_on_a_bad_risk(page, url):
    page.goto(url)
    field(page, "Job").select_option(label="temporary")
    field(page, "Income").fill("90")
    field(page, "Assets").fill("")
    field(page, "Amount").fill("1400")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1:visible")).to_have_text("bad risk")


def test_the_form_shows_the_reasons_the_changes_and_the_lit_path(any_page, demo, applicant):
    page = any_page
    decide_on_a_bad_risk(page, str(demo.base_url))
    row = applicant | {"Job": "partime", "Income": 90, "Amount": 1400, "Assets": None}
    (answer,) = demo.predict("credit", [row], "explain", towards="good").json()["explanations"]
    for part in ("reasons", "changes"):
        texts = [each["text"] for each in answer[part]]
        expect(page.locator(f"#{part} li > span:first-child")).to_have_text(texts)
    assert page.locator(".viewer .lit").count() == len(answer["path"]) + 1
    assert page.locator(".viewer .lit > .leaf").get_attribute("id") == f"rule-{answer['rule']}"
    page.locator(".source a").click()
    expect(page.locator(f"#rule-{answer['rule']}")).to_be_in_viewport()

    page.emulate_media(media="print")
    parts = ("#reasons", ".paper", ".viewer", "#details")
    assert [page.locator(part).is_visible() for part in parts] == [True, True, False, False]


def test_a_number_is_sent_as_it_was_typed(any_page, demo):
    page = any_page
    page.goto(str(demo.base_url))
    income = field(page, "Income")
    income.clear()
    income.press_sequentially("12O0")
    press(page, "Decide")
    expect(income).to_have_accessible_description(re.compile("Enter a number"))
    expect(income).to_have_value("12O0")
    expect(page.locator("#summary")).to_have_count(0)

    income.fill("٩٠")
    press(page, "Decide")
    expect(income).to_have_accessible_description("Read as 90.")
    income.click()
    page.mouse.wheel(0, 100)
    page.keyboard.press("ArrowUp")
    expect(income).to_have_value("٩٠")


def test_an_empty_form_gets_no_decision(any_page, demo):
    any_page.goto(str(demo.base_url))
    press(any_page, "Clear the form")
    expect(field(any_page, "Income")).to_have_value("")
    press(any_page, "Decide")
    expect(any_page.locator("#decision")).to_contain_text("Fill in at least one field.")
    expect(any_page.locator("#summary")).to_have_count(0)


def test_language_and_back_keep_the_applicant_and_log_nothing_more(any_page, office):
    page = any_page
    before = logged(office.folder / "log")
    page.goto(office.home)
    field(page, "whytree:lang").select_option("ko")
    press(page, "Show")
    expect(page.locator("#example")).to_contain_text("예시")

    decide_on_a_bad_risk(page, office.home + "?model=credit")
    expect(page.locator("#example")).to_have_count(0)
    reference = page.locator("#reference").inner_text()
    field(page, "whytree:lang").select_option("ar")
    press(page, "Show")
    expect(page.locator("html")).to_have_attribute("dir", "rtl")
    expect(field(page, "Income")).to_have_value("90")
    expect(page.locator("#reference")).to_have_text(reference)
    assert urlsplit(page.url).query == "model=credit&lang=ar"

    with page.expect_navigation():
        page.get_by_role("link", name="API").click()
    for direction in ("rtl", "ltr"):
        page.go_back()
        expect(page.locator("html")).to_have_attribute("dir", direction)
        expect(page.locator("#reference")).to_have_text(reference)
        expect(field(page, "Income")).to_have_value("90")
    page.emulate_media(media="print")
    expect(page.locator("#reference")).to_be_visible()
    added = [entry["id"] for entry in logged(office.folder / "log") if entry not in before]
    assert added == [reference]
    audit = whytree("audit", office.folder / "log", reference, "--models", office.folder / "models")
    assert page.locator("#summary").inner_text() in audit.stdout


def test_an_edit_withdraws_the_decision_from_screen_and_paper(any_page, demo):
    page = any_page
    decide_on_a_bad_risk(page, str(demo.base_url))
    field(page, "Income").press_sequentially("0")
    page.keyboard.press("Tab")
    for media in ("screen", "print"):
        page.emulate_media(media=media)
        expect(page.get_by_text("The details have changed.")).to_be_visible()
        for part in ("#summary", "#reasons", ".paper", ".viewer"):
            expect(page.locator(part)).to_be_hidden()


def test_back_never_puts_edited_values_beside_an_older_decision(any_page, demo):
    page = any_page
    decide_on_a_bad_risk(page, str(demo.base_url))
    field(page, "Income").fill("300")
    press(page, "Decide")
    expect(page.locator("h1:visible")).to_have_text("good risk")
    page.go_back()
    expect(page.locator("h1:visible")).to_have_text("bad risk")
    expect(field(page, "Income")).to_have_value("90")


def test_a_change_works_by_one_click_or_typed_by_its_label(any_page, office):
    page = any_page
    page.goto(office.home + "?model=typed")
    expect(page.locator("#changes")).to_contain_text("lucky")
    press(page, "Apply")
    expect(page.locator("h1:visible")).to_have_text("yes")
    expect(page.locator("#example")).to_be_visible()
    field(page, "kind").fill("lucky")
    press(page, "Decide")
    expect(page.locator("#reference")).to_be_visible()
    expect(page.locator("h1:visible")).to_have_text("yes")


def test_another_version_or_model_keeps_what_was_typed(any_page, office):
    page = any_page
    decide_on_a_bad_risk(page, office.home)
    field(page, "whytree:version").select_option("2")
    press(page, "Show")
    expect(page.locator("#decision")).to_contain_text("This is version 2. The live one is 1.")
    field(page, "whytree:model").select_option("many")
    press(page, "Show")
    expect(page.locator("#decision")).to_contain_text("Fill in the details")
    expect(field(page, "Income")).to_have_value("90")


def test_a_link_to_a_removed_model_leads_to_the_others(page, office):
    page.goto(office.home + "?model=gone")
    assert serious_violations(page) == []
    page.get_by_role("link", name="rents").click()
    expect(page.locator("#range")).to_contain_text("Usual range")


def test_one_row_is_singular(page, tmp_path):
    publish(tmp_path, "m", train([{"x": 1, "y": "a"}, {"x": 2, "y": "b"}], max_depth=1))
    with serving(tmp_path) as server:
        page.goto(str(server.base_url))
        expect(page.locator(".viewer")).to_contain_text("1 row")
        expect(page.locator("main")).not_to_contain_text("1 rows")


def test_the_keyboard_alone_decides_applies_a_change_and_reaches_the_rule(page, demo):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(str(demo.base_url))
    for name, typed in {"Job": "temp", "Income": "9O", "Assets": " ", "Amount": "1400"}.items():
        tab_to(f"[name={name}]")
        page.keyboard.type(typed)
    page.keyboard.press("Enter")
    expect(field(page, "Income")).to_be_focused()
    page.keyboard.press("Control+A")
    page.keyboard.type("90\n")
    expect(page.locator("#decision")).to_be_focused()
    tab_to("[name='whytree:apply']")
    page.keyboard.press("Enter")
    expect(page.locator("h1:visible")).to_have_text("good risk")
    tab_to(".source a")
    page.keyboard.press("Enter")
    expect(page.locator(".viewer .current")).to_be_focused()


@pytest.mark.parametrize("path", ["", "?lang=ar", "?model=many", "?model=rents", "docs"])
def test_axe_finds_nothing_serious(page, office, path):
    page.goto(office.home + path)
    assert serious_violations(page) == []
    if path != "docs":
        page.locator("#c1").fill("12O0")
        page.keyboard.press("Enter")
        expect(page.locator(".error")).to_be_visible()
        assert serious_violations(page) == []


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
        press(page, "Decide")
        expect(page.locator("#example")).to_have_count(0)
        assert page.locator("#reasons li > span").first.inner_text() == f"{name} is {category}."
        assert page.locator("img").count() == 0
        page.goto(f"{server.base_url}/docs")
        assert page.locator("img").count() == 0


def test_signing_in_leads_where_the_user_was_going_and_signing_out_ends_it(any_page):
    page = any_page
    with serving(ROOT / "models", env={"WHYTREE_API_KEY": "sesame"}) as server:
        url = f"{server.base_url}/?model=credit&version=1"
        page.goto(url)
        page.get_by_label("API key").fill("sesame")
        press(page, "Sign in")
        assert page.url == url
        decide_on_a_bad_risk(page, url)
        press(page, "Sign out")
        expect(page.get_by_label("API key")).to_be_visible()
        with suppress(sync_api.Error):  # without the script, the browser has nothing left to show
            page.go_back()
        expect(page.locator("#summary")).to_have_count(0)


def test_a_session_that_ends_keeps_the_form_and_the_api_browser_works(page):
    with serving(ROOT / "models", env={"WHYTREE_API_KEY": "sesame"}) as server:
        page.goto(f"{server.base_url}/docs")
        assert serious_violations(page) == []
        page.get_by_label("API key").fill("sesame")
        page.keyboard.press("Enter")
        page.get_by_text("A prediction for each row", exact=True).click()
        page.get_by_role("button", name="Send").click()
        assert page.locator("pre:has-text('probabilities')").inner_text().startswith("200")

        page.goto(str(server.base_url))
        page.context.clear_cookies()
        field(page, "Income").fill("90")
        page.keyboard.press("Enter")
        with page.expect_popup() as popup:
            page.get_by_text("You are signed out.").click()
        expect(popup.value.get_by_label("API key")).to_be_visible()
        expect(field(page, "Income")).to_have_value("90")
