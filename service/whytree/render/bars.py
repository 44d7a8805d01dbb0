"""Bar pictures of an ensemble: one row's contributions, and the columns' importance."""

from whytree.explain.language import Language
from whytree.explain.wording import Wording
from whytree.model.description import Description
from whytree.results.types import Contributions


def waterfall_svg(wording: Wording, contributions: Contributions) -> str:
    """Draws the way from the base to a row's raw output."""
    raise NotImplementedError


def importance_svg(description: Description, language: Language) -> str:
    """Draws the most important columns."""
    raise NotImplementedError
