"""Reads what a search for changes is asked: `towards` an outcome, and which columns to `vary`."""

import math
from collections.abc import Sequence

from whytree.errors import InputError, quoted
from whytree.model.columns import TextColumn
from whytree.model.description import ModelDescription, Target
from whytree.model.values import fold, read_number


def varied_columns(description: ModelDescription, vary: Sequence[str]) -> set[str]:
    """Returns the columns that may change: those named, or else those that the owner marked."""
    for name in vary:
        if name not in description.by_name:
            problem = f"vary names {quoted(name)}, which is not a column of this model."
            raise InputError(problem, column=name)
        if isinstance(description.by_name[name], TextColumn):
            raise InputError(f"vary names {name}, but a text column cannot be varied.", column=name)
        if name in description.protected:  # an imported model may have learned from it
            raise InputError(f"vary names {name}, which is protected. Leave it out.", column=name)
    marked = {column.name for column in description.columns if column.change}
    return set(vary) or marked.difference(description.protected)


def named_class(target: Target, name: str) -> int:
    """Returns the position of a class, given exactly, in another case, or by its label."""
    if name in target.keys:
        return target.keys.index(name)
    labels = [target.display(outcome) for outcome in range(len(target.keys))]
    for names in (target.keys, labels):
        folded = list(map(fold, names))
        if fold(name) in folded:
            return folded.index(fold(name))
    raise InputError(f"towards must be one of {', '.join(target.keys)}; got {quoted(name)}.")


def named_range(text: str) -> tuple[float, float]:
    """Returns the ends of a range such as 10..20, one of which may be left open."""
    start, dots, end = text.partition("..")
    low = read_number(start)
    high = read_number(end)
    if dots and low is not None and high is not None:
        low = -math.inf if math.isnan(low) else low
        high = math.inf if math.isnan(high) else high
        if low <= high and (math.isfinite(low) or math.isfinite(high)):
            return low, high
    raise InputError(f"towards must be a range such as 10..20, ..20 or 10..; got {quoted(text)}.")
