"""A line of the log."""

from typing import Any

from msgspec import Struct

from whytree.model.description import Label


class Decision(Struct, omit_defaults=True, gc=False):
    """What one row was answered."""

    prediction: Label
    rule: int | None = None


class ExplainRequest(Struct, omit_defaults=True, gc=False):
    """The options of a request for explanations, as `/explain` names them."""

    lang: str | None = None
    towards: str | None = None
    vary: tuple[str, ...] = ()
    paths: bool = False
    contributions: bool = False


class Entry(Struct, omit_defaults=True, kw_only=True, gc=False):
    """One answered request."""

    id: str
    inference_id: str | None = None
    time: str
    model: str
    version: int
    sha256: str  # of the model's file
    explain: ExplainRequest | None = None
    instances: list[dict[str, Any]]  # with the model's columns only
    predictions: list[Decision]
