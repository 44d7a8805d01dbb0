"""The report, the study and the evaluation in a browser: on a desk, on a phone and on paper."""

import re
import subprocess

import pytest

import whytree_training
from tests.reports import records
from tests.support import as_csv, whytree
from tests.system.axe import serious_violations

pytestmark = pytest.mark.system

DESK = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 700}
PAPER = {"width": 718, "height": 1000}  # A4 inside its margins
MARKUP = "<img src=x onerror=alert(1)>"
ARABIC = {"a": "الدخل", "b": MARKUP, "job": "العمل", "sex": "الجنس", "y": "y"}
CASES = {
    "rare": ("rare", {"max_leaves": 12, "threshold": 0.2, "protected": ["sex"]}),
    "number": ("number", {"max_leaves": 12}),
    "classes": ("classes", {"max_leaves": 30}),
    "text": ("text", {"max_leaves": 4, "text": ["note"]}),
    "large": ("noise", {"max_leaves": 250}),
    "ensemble": ("rare", {"algorithm": "boosted"}),
}
PAGES = [*CASES, "arabic", "study", "evaluation"]
CUT_OFF = """() => [...document.querySelectorAll("tbody th, td, .plot, .tiles > *")]
.filter((each) => {
  const box = each.getBoundingClientRect();
  const spills = each.scrollWidth > each.clientWidth + 1 && !each.matches(".plot");
  return spills || box.left < 0 || box.right > document.documentElement.clientWidth;
}).map((each) => each.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")

    def report(name, rows, options):
        options = {"algorithm": "cart"} | options
        path = whytree_training.train(rows, "y", name=name, models=folder, **options)
        return path.with_name("report.html")

    found = {name: report(name, records(kind), each) for name, (kind, each) in CASES.items()}
    arabic = [{ARABIC[key]: value for key, value in row.items()} for row in records("rare")]
    found["arabic"] = report("arabic", arabic, {"max_leaves": 12, "protected": ["الجنس"]})
    (table := folder / "t.csv").write_text(as_csv(records("rare", 200, seed=1)))
    for name, command in {
        "study": ["study", table, "--target", "y", "--algorithm", "cart"],
        "evaluation": ["evaluate", folder / "rare", table],
    }.items():
        found[name] = folder / f"{name}.html"
        result = whytree(*command, "--output", found[name])
        assert result.returncode == 0, result.stderr
    return {name: path.as_uri() for name, path in found.items()}


def test_the_first_screen_says_whether_to_ship(page, pages):
    from playwright.sync_api import expect

    page.set_viewport_size(DESK)
    page.goto(pages["rare"])
    tops = []
    for text in ("AUC on 240 held-out rows", "95% interval:", "Warnings", "Provenance"):
        expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)
        tops.append(page.get_by_text(text).first.bounding_box()["y"])
    assert tops == sorted(tops)
    names = page.locator(".tiles dt").all_inner_texts()
    assert names == ["This model", "Constant", "Linear model", "Boosted model"]


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        (
            "rare",
            {"ROC curve", "Precision and recall", "Calibration", "Cut-offs", "Results by sex"},
        ),
        ("number", {"Predicted against actual"}),
        ("classes", {"Commonest confusions", "Results by class"}),
        ("text", {"The words that matter"}),
        ("ensemble", {"The effect of each main column", "a", "job"}),
        ("study", {"How many rules do I need?"}),
    ],
)
def test_each_kind_of_model_has_its_sections(page, pages, name, headings):
    page.goto(pages[name])
    assert headings <= set(page.get_by_role("heading").all_inner_texts())
    assert not re.search(r"\d\.\d{7}|\bnan\b", page.locator("main").inner_text())


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_off_and_axe_finds_nothing_serious(page, pages, name):
    page.goto(pages[name])
    for size in (DESK, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        assert page.evaluate(CUT_OFF) == []
        if name != "large":  # which has the same parts, and takes axe a minute
            assert serious_violations(page) == []
    page.set_viewport_size(PAPER)
    page.emulate_media(media="print")
    assert page.evaluate(CUT_OFF) == []


def test_print_has_every_leaf_of_a_large_tree_and_the_matrix(page, pages, tmp_path):
    page.goto(pages["large"])
    rules = page.locator("#rules tbody a").all_inner_texts()
    assert len(rules) == 250
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.check_output(
        ["pdftotext", "-raw", tmp_path / "report.pdf", "-"], text=True
    )
    before, _, tree = printed.partition("The rules")[0].partition("The tree\n")
    assert {f"Rule {number}" for number in re.findall(r"Rule\s+(\d+)", tree)} == set(rules)
    assert re.search(r"Confusion matrix.*bad \d+ \d+\s+good \d+ \d+", before, re.S)


def test_the_keyboard_leads_from_a_rule_to_its_place_in_the_tree(page, pages):
    from playwright.sync_api import expect

    page.goto(pages["large"])
    for key in ("Tab", "Enter", "Tab"):  # the link to the rules, and the first of them
        page.keyboard.press(key)
    link = page.locator("#rules tbody a").first
    expect(link).to_be_focused()
    page.keyboard.press("Enter")
    leaf = page.locator(link.get_attribute("href"))
    expect(leaf).to_be_focused()
    expect(leaf).to_be_in_viewport()


def test_names_stay_text(page, pages):
    page.goto(pages["arabic"])
    assert page.locator("img").count() == 0
    columns = page.get_by_role("table", name="Importance").get_by_role("rowheader")
    assert {MARKUP, "الدخل"} <= set(columns.all_inner_texts())
