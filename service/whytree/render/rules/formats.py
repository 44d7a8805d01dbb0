"""Writes a model's rules in the format that is asked for by name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from whytree.errors import InputError, quoted
from whytree.model.description import TreeDescription
from whytree.render.rules.dot import stream_dot
from whytree.render.rules.picture import stream_svg
from whytree.render.rules.sql.case import stream_sql
from whytree.render.rules.sql.dialects import BY_NAME, STANDARD, Dialect
from whytree.render.rules.text import stream_indented_tree, stream_json, stream_text


class Format(NamedTuple):
    """A way of writing rules. `stream` yields the text in pieces of about one rule or node."""

    stream: Callable[[TreeDescription], Iterator[str]]
    media_type: str


FORMATS: dict[str, Format] = {
    "text": Format(stream_text, "text/plain"),
    "tree": Format(stream_indented_tree, "text/plain"),
    "json": Format(stream_json, "application/json"),
    "sql": Format(stream_sql, "text/plain"),
    "dot": Format(stream_dot, "text/vnd.graphviz"),
    "svg": Format(stream_svg, "image/svg+xml"),
}
DIALECTS = tuple(BY_NAME)


def stream_rules(
    description: TreeDescription, format: str, dialect: str | None = None
) -> Iterator[str]:
    """Returns a model's rules in one of FORMATS, in small pieces. Only `sql` takes a dialect.

    Any InputError is raised by this call and not by the iterator, so that a server can still
    choose the status of its answer.
    """
    chosen = choose_dialect(format, dialect)
    if format == "sql":
        return stream_sql(description, chosen)
    return FORMATS[format].stream(description)


def choose_dialect(format: str, dialect: str | None) -> Dialect:
    """Returns the dialect of that name. Raises InputError unless it and the format go together."""
    if format not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}; got {quoted(format)}.")
    if dialect is None:
        return STANDARD
    if format != "sql":
        raise InputError(f"Only the sql format has a dialect, not {format}. Ask for sql instead.")
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}; got {quoted(dialect)}.")
    return BY_NAME[dialect]
