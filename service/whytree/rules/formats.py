"""The rule formats by name."""

from collections.abc import Callable
from typing import NamedTuple

from whytree.model.card import Card
from whytree.rules.picture import as_dot, as_svg
from whytree.rules.sql import as_sql
from whytree.rules.text import as_indented_tree, as_json_rules, as_text


class Format(NamedTuple):
    render: Callable[[Card], str]
    media_type: str


FORMATS: dict[str, Format] = {
    "text": Format(as_text, "text/plain"),
    "tree": Format(as_indented_tree, "text/plain"),
    "json": Format(as_json_rules, "application/json"),
    "sql": Format(as_sql, "text/plain"),
    "dot": Format(as_dot, "text/vnd.graphviz"),
    "svg": Format(as_svg, "image/svg+xml"),
}
