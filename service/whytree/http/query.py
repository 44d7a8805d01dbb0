"""A request's query string."""

from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs

from whytree.errors import InputError, quoted
from whytree.http.transport.request import AnyRequest
from whytree.inference.predictor import ExplainOptions
from whytree.serving.call import RequestOptions, read_whole_number
from whytree.serving.live.registry import Registry
from whytree.serving.served_model import ServedModel

OPTIONS = {
    "describe": ("version",),
    "rules": ("version", "format", "dialect", "tree"),
    "predict": ("version", "strict"),
    "infer": ("version", "strict"),
    "explain": ("version", "strict", "lang", "towards", "vary", "paths", "contributions"),
    "page": ("version", "model", "lang"),
}


class Query(NamedTuple):
    """The options of a request to one of a model's routes."""

    version: int | None
    options: RequestOptions
    format: str
    dialect: str | None
    tree: int | None


@lru_cache(256)
def read_query(query: bytes, route: str) -> Query:
    """Reads the options of a route in OPTIONS, and refuses any other."""
    fields = parse_qs(query.decode("utf-8", "replace"), keep_blank_values=True)
    for name, values in fields.items():
        if name not in OPTIONS[route]:
            _check_unknown_option(name, route)
        elif name != "vary" and len(set(values)) > 1:
            raise InputError(f"{name} is given twice, with different values.")
    given = {name: values[0] for name, values in fields.items()}
    extras = ExplainOptions(
        towards=given.get("towards"),
        vary=tuple(fields.get("vary", ())),
        paths=_read_flag(given, "paths"),
        contributions=_read_flag(given, "contributions"),
    )
    strict = _read_flag(given, "strict")
    return Query(
        version=read_whole_number("version", given.get("version")),
        options=RequestOptions(route == "explain", strict, given.get("lang"), extras),
        format=given.get("format", "text"),
        dialect=given.get("dialect"),
        tree=read_whole_number("tree", given.get("tree")),
    )


def _read_flag(given: dict[str, str], name: str) -> bool:
    text = given.get(name, "false").lower()
    if text not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, got {quoted(text)}.")
    return text in ("true", "1")


async def find_model(
    registry: Registry, request: AnyRequest, route: str = "describe"
) -> ServedModel:
    """Returns the model and version that a request's path and query name."""
    version = read_query(request.scope["query_string"], route).version
    if "version" in request.path_params:
        version = read_whole_number("version", request.path_params["version"])
    return await registry.find(request.path_params["name"], version)


def _check_unknown_option(name: str, route: str) -> None:
    """Refuses an option that a route lacks, naming the nearest. The page refuses only a typo."""
    options = OPTIONS[route]
    is_page = route == "page"
    likeness = 0.75 if is_page else 0.5
    nearest = get_close_matches(name[:100].lower(), options, 1, cutoff=likeness)
    if is_page and not nearest:  # mail and chat programs add their own to a link
        return
    hint = f"Did you mean {nearest[0]}? " if nearest else ""
    listed = ", ".join(options)
    raise InputError(f"This route has no option {quoted(name)}. {hint}It takes {listed}.")
