"""The HTML templates' environment. Reports extend the same base as the pages."""

from functools import cache
from typing import Any


def render(template: str, /, package: str = "whytree", **values: Any) -> str:
    return str(_environment(package).get_template(template).render(**values))


@cache
def _environment(package: str) -> Any:
    from jinja2 import (
        ChoiceLoader,
        Environment,
        PackageLoader,
    )  # a server that shows no page never needs it

    loader = ChoiceLoader([PackageLoader(package), PackageLoader("whytree")])
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
