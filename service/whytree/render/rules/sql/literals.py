"""Values as SQL literals."""

from collections.abc import Iterable

from whytree.model.description import Label


def literal(value: Label) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    text = repr(value).upper()
    if isinstance(value, float) and "E" not in text:
        return text + "E0"  # without an exponent it is a decimal, which DuckDB may round
    return text


def is_in(expression: str, texts: Iterable[str]) -> str:
    """The test that an expression is one of these texts, of which there is at least one."""
    return f"{expression} IN ({', '.join(map(literal, dict.fromkeys(texts)))})"
