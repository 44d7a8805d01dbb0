"""The decision page's form, as a browser sends it."""

from dataclasses import dataclass, replace
from urllib.parse import parse_qs

import msgspec

from whytree.errors import LimitError, MalformedError
from whytree.explain.change_options import varied_columns
from whytree.model.columns import Column, NumberColumn
from whytree.model.description import ModelDescription
from whytree.model.values import Cell, as_text

MAX_FIELDS = 50_000
_OWN = "whytree:"  # starts the names of the page's own fields; the others are the columns'

Posted = dict[str, list[str]]


@dataclass(frozen=True)
class Form:
    """The form's fields, as typed."""

    values: dict[str, str]
    vary: list[str]
    towards: str = ""

    @classmethod
    def empty(cls, description: ModelDescription) -> "Form":
        """Returns a form with no values, in which the owner's columns may change."""
        marked = varied_columns(description, vary=())
        vary = [name for name in description.by_name if name in marked]
        return cls(dict.fromkeys(description.by_name, ""), vary)

    @classmethod
    def example(cls, description: ModelDescription) -> "Form":
        """Returns the form that a visitor first sees."""
        return cls.empty(description).with_values(field_texts(description, description.example()))

    @classmethod
    def posted(cls, description: ModelDescription, posted: Posted) -> "Form":
        """Returns the form that a browser sent."""
        values = {name: posted.get(name, [""])[0] for name in description.by_name}
        # Another version of the model may have had other columns.
        vary = [name for name in posted.get(f"{_OWN}vary", []) if name in values]
        return cls(values, vary, control(posted, "towards").strip())

    def with_values(self, texts: dict[str, str]) -> "Form":
        """Returns the form with new text in some of its fields."""
        values = {name: texts.get(name, old) for name, old in self.values.items()}
        return replace(self, values=values)


def read_posted(body: bytes) -> Posted:
    """Returns a posted form's values by field."""
    if body.count(b"&") > MAX_FIELDS:
        raise LimitError(f"A form may have at most {MAX_FIELDS:,} fields.")
    return parse_qs(body.decode("utf-8", "replace"), keep_blank_values=True)


def control(posted: Posted, name: str) -> str:
    """Returns one of the page's own fields."""
    return posted.get(_OWN + name, [""])[0]


def posted_values(posted: Posted) -> dict[str, str]:
    """Returns the columns' fields, whichever model they were made for."""
    return {name: texts[0] for name, texts in posted.items() if not name.startswith(_OWN)}


def applied_change(posted: Posted) -> dict[str, str]:
    """Returns the new texts of the change whose button was pressed, if one was."""
    try:
        return msgspec.json.decode(control(posted, "apply") or "{}", type=dict[str, str])
    except msgspec.DecodeError:
        raise MalformedError("whytree:apply must be a JSON object of texts by column.") from None


def field_texts(description: ModelDescription, cells: dict[str, Cell]) -> dict[str, str]:
    """Returns what to type for each of some columns' values."""
    return {name: field_text(description.by_name[name], cell) for name, cell in cells.items()}


def field_text(column: Column, cell: Cell) -> str:
    """Returns the text that a column reads as this value. With a decimal comma, 1.125 is 1125."""
    text = as_text(cell)
    return text.replace(".", column.mark) if isinstance(column, NumberColumn) else text
