"""Each column's field: how to fill it in, and what the model made of its text."""

import math
from collections import Counter
from dataclasses import dataclass

from whytree.errors import InputError
from whytree.explain.wording import Wording
from whytree.http.pages.form import field_text
from whytree.model.columns import UNSEEN, CategoryColumn, Column, DateColumn, NumberColumn

LONGEST_MENU = 200  # a column with more categories is typed
MOST_SUGGESTIONS = 1000
_DATE_IN_ORDER = {"dmy": "31/12/2024", "mdy": "12/31/2024", "ymd": "24/12/31"}


@dataclass
class Field:
    """A column's field. Its text is read as a request's would be."""

    column: Column
    text: str
    shown: str = ""  # the value as the model read it, for printing
    hint: str = ""  # how to write a value
    note: str = ""  # what the reader should know of this value
    error: str = ""
    is_blank: bool = False
    choices: dict[str, str] | None = None  # each category's label
    is_menu: bool = False

    @property
    def is_plain_number(self) -> bool:
        """Whether a phone's keypad will do. It has no minus, and only its own decimal mark."""
        column = self.column
        if not isinstance(column, NumberColumn):
            return False
        return column.low >= 0 and not column.decimals and not column.duration


def read_field(wording: Wording, column: Column, text: str) -> Field:
    """Returns a column's field with this text in it."""
    if isinstance(column, CategoryColumn):
        return _category_field(wording, column, text)
    if isinstance(column, NumberColumn | DateColumn):
        return _ordered_field(wording, column, text)
    return Field(column, text, shown=text, is_blank=not text.strip())


def _category_field(wording: Wording, column: CategoryColumn, text: str) -> Field:
    choices = _labels(column, wording.description.public_categories[column.name])
    is_menu = len(choices) <= LONGEST_MENU and not column.rare
    field = Field(column, text, choices=choices, is_menu=is_menu)
    code = column.read(text)
    if math.isnan(code):
        field.is_blank = True
    elif code == UNSEEN:
        field.shown = text
        field.note = wording.say("never_seen")
    else:
        category = column.categories[int(code)]
        field.shown = wording.value(column, code)
        if is_menu:
            field.text = category
        elif text != column.display(category):
            field.note = wording.say("read_as", value=field.shown)
    return field


def _labels(column: CategoryColumn, categories: list[str]) -> dict[str, str]:
    """Returns the first categories' labels. One that is shared is followed by the category."""
    labels = {category: column.display(category) for category in categories[:MOST_SUGGESTIONS]}
    uses = Counter(labels.values())
    return {
        category: label if uses[label] == 1 else f"{label} ({category})"
        for category, label in labels.items()
    }


def _ordered_field(wording: Wording, column: NumberColumn | DateColumn, text: str) -> Field:
    field = Field(column, text, hint=_hint(wording, column))
    try:
        value = column.read(text)
    except InputError:
        phrase = "need_number" if isinstance(column, NumberColumn) else "need_date"
        example = field_text(column, column.write(column.typical))
        field.error = wording.say(phrase, example=wording.isolate(example))
        return field

    if math.isnan(value):
        field.is_blank = True
        field.note = wording.say("read_as_blank") if text.strip() else ""
        return field

    field.shown = wording.value(column, value)
    plain_text = field_text(column, column.write(value))
    if text.strip() != plain_text:
        field.note = wording.say("read_as", value=wording.isolate(plain_text))
    if isinstance(column, NumberColumn):
        field.error = _broken_limit(wording, column, value)
    return field


def _broken_limit(wording: Wording, column: NumberColumn, value: float) -> str:
    """Writes which of the owner's limits a number breaks, if any."""
    if column.minimum is not None and value < column.minimum:
        phrase = "need_at_least"
        limit = column.minimum
    elif column.maximum is not None and value > column.maximum:
        phrase = "need_at_most"
        limit = column.maximum
    else:
        return ""
    return wording.say(phrase, limit=wording.isolate(field_text(column, limit)))


def _hint(wording: Wording, column: NumberColumn | DateColumn) -> str:
    """Writes how to type a value, unless it is a plain number."""
    if isinstance(column, DateColumn):
        dates = ["2024-12-31"]
        if column.order:
            dates.append(_DATE_IN_ORDER[column.order])
        examples = [f"{date} 14:30" if column.timed else date for date in dates]
    elif column.duration:
        examples = ["5400", "1:30:00", "1h 30m"]
    elif column.mark == ",":
        examples = ["1234,5"]
    else:
        return ""
    listed = wording.say("semicolon").join(map(wording.isolate, examples))
    return wording.say("written_as", examples=listed)
