"""Writes values as SQL literals, and the small expressions that every dialect shares."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from whytree.model.description import Label

_LONGEST_CHAIN = 100  # each operator nests, and SQLite and DuckDB allow a depth of 1,000


def literal(value: Label) -> str:
    """Writes a text, a number or a boolean as an SQL literal."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    text = repr(value).upper()
    if isinstance(value, float) and "E" not in text:
        return text + "E0"  # without an exponent it is a decimal, which DuckDB may round
    return text


def value_list(values: Iterable[Label]) -> str:
    """Writes values, of which there is at least one, as the list after an IN."""
    return f"({', '.join(map(literal, values))})"


def if_else(test: str, then: str, otherwise: str) -> str:
    """Writes the expression that is `then` where the test is true, and `otherwise` elsewhere."""
    return f"CASE WHEN {test} THEN {then} ELSE {otherwise} END"


def only_if(test: str, then: str) -> str:
    """Writes the expression that is `then` where the test is true, and NULL elsewhere.

    Unlike an AND, this keeps a blank such as 'NA' from a cast that would fail on it.
    """
    return f"CASE WHEN {test} THEN {then} END"


def joined(terms: Sequence[str], operator: str) -> str:
    """Writes any number of terms with an operator between them."""
    return "".join(chained([[term] for term in terms], operator))


def chained(terms: Sequence[Iterable[str]], operator: str) -> Iterator[str]:
    """Yields the pieces of each term, with an operator between terms and brackets round groups."""
    if len(terms) > _LONGEST_CHAIN:
        starts = range(0, len(terms), _LONGEST_CHAIN)
        groups = [chained(terms[start : start + _LONGEST_CHAIN], operator) for start in starts]
        yield from chained([chain(["("], group, [")"]) for group in groups], operator)
        return
    for place, term in enumerate(terms):
        if place:
            yield operator
        yield from term
