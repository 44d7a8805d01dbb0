"""A request's query string."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs

from whytree.errors import InputError, quoted
from whytree.serving.served_model import Question

OPTIONS = {
    "describe": ("version",),
    "rules": ("version", "format", "dialect"),
    "predict": ("version", "strict"),
    "infer": ("version", "strict"),
    "explain": ("version", "strict", "lang", "towards", "vary"),
}


class Query(NamedTuple):
    """The options of a request to one of a model's routes."""

    version: int | None
    question: Question
    format: str
    dialect: str | None


@lru_cache(256)
def read_query(query: bytes, route: str) -> Query:
    """Reads the options of a route in OPTIONS, and refuses any other."""
    fields = parse_qs(query.decode("utf-8", "replace"), keep_blank_values=True)
    for name, values in fields.items():
        if name not in OPTIONS[route]:
            raise _unknown_option(name, OPTIONS[route])
        if name != "vary" and len(set(values)) > 1:
            raise InputError(f"{name} is given twice, with different values.")
    given = {name: values[0] for name, values in fields.items()}
    if "vary" in given and "towards" not in given:
        raise InputError("vary needs towards, the outcome to look for.")
    strict = given.get("strict", "false").lower()
    if strict not in ("true", "false", "1", "0"):
        raise InputError(f"strict must be true or false, got {quoted(strict)}.")
    question = Question(
        explain=route == "explain",
        strict=strict in ("true", "1"),
        language=given.get("lang"),
        towards=given.get("towards"),
        vary=tuple(fields.get("vary", ())),
    )
    return Query(
        read_version(given.get("version")),
        question,
        given.get("format", "text"),
        given.get("dialect"),
    )


def read_version(text: str | None) -> int | None:
    if text is not None and not re.fullmatch(r"-?[0-9]{1,100}", text):
        raise InputError(f"version must be a whole number, got {quoted(text)}.")
    return None if text is None else int(text)


def _unknown_option(name: str, options: tuple[str, ...]) -> InputError:
    nearest = get_close_matches(name[:100].lower(), options, 1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]}? " if nearest else ""
    return InputError(
        f"This route has no option {quoted(name)}. {hint}It takes {', '.join(options)}."
    )
