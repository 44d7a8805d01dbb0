"""Renders the HTML templates. Reports extend the same base as the service's pages."""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, package: str = "whytree", **values: Any) -> str:
    """Renders a template from the `templates` folder of a package, escaping the values."""
    return _environment(package).get_template(template).render(**values)


@cache
def _environment(package: str) -> "Environment":
    """Returns the Jinja environment that finds a package's templates, and then whytree's own."""
    # Imported here, because a server that shows no page never needs it.
    from jinja2 import ChoiceLoader, Environment, PackageLoader

    loader = ChoiceLoader([PackageLoader(package), PackageLoader("whytree")])
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
