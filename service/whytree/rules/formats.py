"""The rule formats by name."""

from collections.abc import Callable
from typing import NamedTuple

from whytree.errors import InputError, quoted
from whytree.model.card import Card
from whytree.rules.picture import as_dot, as_svg
from whytree.rules.sql.case import as_sql
from whytree.rules.sql.dialects import BY_NAME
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
DIALECTS = tuple(BY_NAME)


def render_rules(card: Card, format: str, dialect: str | None = None) -> str:
    """The model's rules in one of FORMATS. Only `sql` takes one of DIALECTS."""
    if format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}; got {quoted(format)}.")
    if dialect is None:
        return FORMATS[format].render(card)
    if format != "sql":
        raise InputError(f"Only the sql format has a dialect, not {format}. Ask for sql instead.")
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}; got {quoted(dialect)}.")
    return as_sql(card, BY_NAME[dialect])
