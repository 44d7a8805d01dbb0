"""A request's query string."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs

from whytree.errors import InputError, quoted
from whytree.http.served import Question


class Query(NamedTuple):
    version: int | None
    question: Question


@lru_cache(256)
def read_query(query: bytes, explain: bool = False) -> Query:
    fields = parse_qs(query.decode("utf-8", "replace"), keep_blank_values=True)
    last = {name: values[-1] for name, values in fields.items()}
    if (strict := last.get("strict", "false").lower()) not in ("true", "false", "1", "0"):
        raise InputError(f"strict must be true or false, got {quoted(strict)}.")
    question = Question(explain, strict in ("true", "1"))
    if explain:
        if "vary" in fields and "towards" not in fields:
            raise InputError("vary needs towards, the outcome to look for.")
        question = Question(True, question.strict, last.get("lang"), last.get("towards"), tuple(fields.get("vary", ())))
    return Query(read_version(last.get("version")), question)


def read_version(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"-?[0-9]{1,100}", text):
        raise InputError(f"version must be a whole number, got {quoted(text)}.")
    return None if text is None else int(text)
