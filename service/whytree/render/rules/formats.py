"""The rule formats by name."""

from collections.abc import Callable
from typing import NamedTuple

from whytree.errors import InputError, quoted
from whytree.model.description import ModelDescription
from whytree.render.rules.picture import as_dot, as_svg
from whytree.render.rules.sql.case import as_sql
from whytree.render.rules.sql.dialects import BY_NAME
from whytree.render.rules.text import as_indented_tree, as_json_rules, as_text


class Format(NamedTuple):
    render: Callable[[ModelDescription], str]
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


def render_rules(description: ModelDescription, format: str, dialect: str | None = None) -> str:
    """The model's rules in one of FORMATS. Only `sql` takes one of DIALECTS."""
    if format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}; got {quoted(format)}.")
    if dialect is None:
        return FORMATS[format].render(description)
    if format != "sql":
        raise InputError(f"Only the sql format has a dialect, not {format}. Ask for sql instead.")
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}; got {quoted(dialect)}.")
    return as_sql(description, BY_NAME[dialect])
