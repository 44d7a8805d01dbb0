"""The tree viewer that the page and the report share."""

from importlib.resources import files

import pytest

from tests.support import DEMO_TABLE, rules, train
from whytree.render import viewer
from whytree.render.viewer import tree_viewer

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def model():
    return train(DEMO_TABLE, "Status", max_leaves=250, prune="none").model


def show(page, folder, model, lit_rule=None, fragment=""):
    asset = files("whytree.templates").joinpath
    (path := folder / "viewer.html").write_text(
        f"<!doctype html><meta charset=utf-8><style>{asset('viewer.css').read_text()}</style>"
        f'<a href="#rule-{last_rule(model)}">link</a>'
        f"{tree_viewer(model.description, None, lit_rule)}"
        f"<script>{asset('viewer.js').read_text()}</script>"
    )
    page.goto(path.as_uri() + fragment)


def last_rule(model):
    """The deepest of the leaves, which starts folded."""
    tree = model.description.tree
    return max(tree.leaves, key=tree.depths.__getitem__)


def visible_leaves(page):
    return page.locator(".leaf:visible").count()


def test_it_folds_by_keyboard_and_prints_whole(page, tmp_path, model):
    show(page, tmp_path, model)
    assert visible_leaves(page) <= viewer.OPEN_LEAVES
    page.get_by_role("button", name="Unfold all").press("Enter")
    assert visible_leaves(page) == len(rules(model)) > 200
    page.locator("summary").first.press("Enter")
    assert page.locator(".node:visible").count() == 1
    page.emulate_media(media="print")
    assert visible_leaves(page) == len(rules(model))


def test_it_zooms(page, tmp_path, model):
    show(page, tmp_path, model)
    before = page.locator(".node").first.bounding_box()["width"]
    page.get_by_role("button", name="Zoom out").click()
    assert page.locator(".node").first.bounding_box()["width"] == pytest.approx(0.8 * before, 0.02)


def test_it_finds_a_column_or_a_rule(page, tmp_path, model):
    show(page, tmp_path, model)
    tests = sum(each.column == "Expenses" for each in model.description.tree.conditions())
    page.get_by_role("searchbox").fill("expen")
    assert page.locator(".match:visible").count() == tests > 2
    page.get_by_role("searchbox").press("Enter")
    assert page.locator("output").inner_text() == f"2 / {tests}"
    page.get_by_role("searchbox").fill(f"Rule {last_rule(model)}")
    assert [each.get_attribute("id") for each in page.locator(".match").all()] == [
        f"rule-{last_rule(model)}"
    ]


@pytest.mark.parametrize("has_script", [True, False])
def test_a_link_leads_to_a_folded_rule(browser, tmp_path, model, has_script):
    from playwright.sync_api import expect

    with browser.new_context(java_script_enabled=has_script) as context:
        page = context.new_page()
        show(page, tmp_path, model)
        rule = page.locator(f"#rule-{last_rule(model)}")
        expect(rule).to_be_hidden()
        page.get_by_role("link").click()
        expect(rule).to_be_in_viewport()
        assert page.get_by_role("searchbox").is_visible() == has_script


def test_a_huge_tree_keeps_the_lit_path_and_says_what_it_leaves_out(
    page, tmp_path, model, monkeypatch
):
    monkeypatch.setattr(viewer, "MOST_LEAVES", 20)
    show(page, tmp_path, model, lit_rule=last_rule(model))
    lit = [
        int(each.get_attribute("data-node"))
        for each in page.locator(".lit > .node, .lit > details > .node").all()
    ]
    assert lit == [
        *(node for node, _ in model.description.tree.path(last_rule(model))),
        last_rule(model),
    ]
    assert f"of {len(rules(model))} rules" in page.locator(".viewer > p").inner_text()
