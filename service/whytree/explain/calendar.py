"""Writes conditions on a date's weekday, month or hour in words."""

from whytree.explain.language import Language
from whytree.model.calendar import CalendarPart
from whytree.model.columns import DateColumn
from whytree.model.conditions import Calendar

_SHORTEST_SPAN = 3  # days or months in a row that are named by their ends


def calendar_limit(language: Language, condition: Calendar, column: DateColumn) -> str:
    """Writes the days, months or hours that a condition admits, such as "on Monday to Friday"."""
    items = []
    for run in _runs(condition.values):
        if condition.part == "hour":
            low = language.isolate(f"{run[0]:02}:00")
            high = language.isolate(f"{run[-1]:02}:59")
            items.append(language.say("span", low=low, high=high))
            continue
        names = [part_name(language, condition.part, value) for value in run]
        if len(run) >= _SHORTEST_SPAN:
            items.append(language.say("span", low=names[0], high=names[-1]))
        else:
            items += names

    *others, listed = items
    if others:
        listed = language.say("either", first=language.say("comma").join(others), last=listed)
    limit = language.say(f"in_{condition.part}s", values=listed)
    return language.say("in_utc", value=limit) if column.zoned else limit


def part_name(language: Language, part: CalendarPart, value: int) -> str:
    """Writes a weekday's or a month's name, or an hour's number."""
    return str(value) if part == "hour" else language.say(f"{part}_{value}")


def _runs(values: tuple[int, ...]) -> list[list[int]]:
    """Returns sorted whole numbers in runs of consecutive ones."""
    runs: list[list[int]] = []
    for value in values:
        if runs and value == runs[-1][-1] + 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    return runs
