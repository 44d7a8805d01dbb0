"""The nearest changes to a row that lead to another outcome, found exactly from the tree."""

import heapq
import math
from collections.abc import Callable, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import lru_cache
from typing import Any

from whytree.errors import InputError, quoted
from whytree.explain.wording import Wording
from whytree.model.columns import UNSEEN, CategoryColumn, OrderedColumn, TextColumn
from whytree.model.conditions import Condition, In, NotIn, Range, both, holds, subject
from whytree.model.description import ModelDescription
from whytree.model.tree import Node
from whytree.model.values import fold, read_number

MOST_CHANGES = 3
_FLOOR = Context(prec=700, rounding=ROUND_FLOOR)

Move = tuple[float, float]  # how far, and to which encoded value


class Changes:
    """Searches best first. Going deeper only narrows conditions, so leaves turn up nearest first."""

    def __init__(self, description: ModelDescription, towards: str, vary: Sequence[str]) -> None:
        self._description = description
        for name in vary:
            if name not in description.by_name:
                raise InputError(
                    f"vary names {quoted(name)}, which is not a column of this model.", column=name
                )
            if isinstance(description.by_name[name], TextColumn):
                raise InputError(
                    f"vary names {name}, but a text column cannot be varied.", column=name
                )
        self._vary = set(vary) or {column.name for column in description.columns if column.change}
        wanted, nodes = _wanted(description, towards), description.tree.nodes
        self._leads_there = leads = [False] * len(nodes)
        for number in reversed(range(len(nodes))):
            branches = nodes[number].branches
            leads[number] = (
                any(leads[b.child] for b in branches) if branches else wanted(nodes[number])
            )
        self._ends = lru_cache(4096)(self._find_ends)

    def describe(
        self, row: Sequence[float], leaf: int, unseen: dict[str, str], wording: Wording
    ) -> list[Any]:
        description, changes = self._description, []
        for reached, values in [] if self._leads_there[leaf] else self._search(row):
            moves, settings = [], {}
            for name in sorted(values, key=lambda name: description.features[name, None]):
                column, old = description.by_name[name], row[description.features[name, None]]
                assert not isinstance(column, TextColumn)
                settings[name] = column.write(values[name])
                slots = {
                    "column": wording.title(column),
                    "new": wording.value(column, values[name]),
                }
                if old == old:
                    slots["old"] = (
                        wording.isolate(unseen[name])
                        if name in unseen
                        else wording.value(column, old)
                    )
                moves.append(wording.say("move" if old == old else "fill", **slots))
            node = description.tree.nodes[reached]
            text = wording.say(
                "change", outcome=wording.outcome(node), moves=wording.say("semicolon").join(moves)
            )
            changes.append(
                {
                    "set": settings,
                    "prediction": description.target.prediction(node),
                    "rule": reached,
                    "text": text,
                }
            )
        return changes

    def _search(self, row: Sequence[float]) -> list[tuple[int, dict[str, float]]]:
        """The nearest leaf for each set of columns, leaving out sets that include an earlier one."""
        description = self._description
        found: list[tuple[int, dict[str, float]]] = []
        waiting: list[tuple[int, float, int, dict[str, Condition], dict[str, Move]]] = [
            (0, 0.0, 0, {}, {})
        ]
        while waiting and len(found) < MOST_CHANGES:
            size, distance, number, limits, moves = heapq.heappop(waiting)
            if any(earlier.keys() <= moves.keys() for _, earlier in found):
                continue
            if not (branches := description.tree.nodes[number].branches):
                found.append((number, {name: new for name, (_, new) in moves.items()}))
                continue
            name, value = (
                branches[0].condition.column,
                description.value(row, subject(branches[0].condition)),
            )
            for branch in branches:
                if not self._leads_there[branch.child]:
                    continue
                limit = branch.condition
                if name in limits:
                    limit = both(limits[name], limit)
                narrowed = limits | {name: limit} if name in self._vary else limits
                if holds(limit, value):
                    heapq.heappush(waiting, (size, distance, branch.child, narrowed, moves))
                elif name in self._vary and (
                    move := self._move(limit, row[description.features[name, None]])
                ):
                    moved = moves | {name: move}
                    total = sum(far for far, _ in moved.values())
                    heapq.heappush(waiting, (len(moved), total, branch.child, narrowed, moved))
        return found

    def _move(self, limit: Condition, old: float) -> Move | None:
        """The nearest allowed value that meets the limit. Distance is a share of the column's range."""
        column = self._description.by_name[limit.column]
        assert not isinstance(column, TextColumn)
        options = self._ends(limit)
        category = isinstance(column, CategoryColumn)
        if old != old or (
            isinstance(column, CategoryColumn) and (old == UNSEEN or not column.ordered)
        ):
            if not options or column.change in (
                "up",
                "down",
            ):  # there is no telling which way that would be
                return None
            if isinstance(column, CategoryColumn):
                usual = column.codes[
                    column.typical or ""
                ]  # a blank, which is no option, if all are rare
                return 1.0, usual if usual in options else options[0]
            return 1.0, min(max(column.typical, options[0]), options[-1])
        if column.change in ("up", "down"):
            options = [new for new in options if (new > old) == (column.change == "up")]
        if not options:
            return None
        new = (
            min(options, key=lambda new: abs(new - old))
            if category
            else options[0 if old < options[0] else -1]
        )
        span = (
            len(column.categories) - 1
            if isinstance(column, CategoryColumn)
            else column.high - column.low
        )
        return abs(new - old) / (span or 1), new

    def _find_ends(self, limit: Condition) -> list[float]:
        """The categories that meet the limit, or the least and greatest number that could be written."""
        column = self._description.by_name[limit.column]
        if isinstance(limit, In | NotIn) and isinstance(column, CategoryColumn):
            listed, public = set(limit.values), self._description.public_categories[column.name]
            return [
                column.codes[name] for name in public if (name in listed) == isinstance(limit, In)
            ]
        if not (isinstance(limit, Range) and isinstance(column, OrderedColumn)):
            return []
        least, greatest = column.low, column.high
        if limit.above is not None and limit.above >= least:
            least = max(
                _on_grid(limit.above, column.decimals, 1), math.nextafter(limit.above, math.inf)
            )
        if limit.at_most is not None and limit.at_most < greatest:
            greatest = _on_grid(limit.at_most, column.decimals, 0)
        return [least, greatest] if least <= greatest else []


def _on_grid(number: float, decimals: int, steps_up: int) -> float:
    step = Decimal(1).scaleb(-decimals)
    return float(_FLOOR.add(_FLOOR.quantize(Decimal(repr(number)), step), steps_up * step)) + 0.0


def _wanted(description: ModelDescription, towards: str) -> Callable[[Node], bool]:
    target = description.target
    if target.classes:
        shown = [target.display(outcome) for outcome in range(len(target.keys))]
        for names, name in (
            (target.keys, towards),
            *((list(map(fold, n)), fold(towards)) for n in (target.keys, shown)),
        ):
            if name in names:
                outcome = names.index(name)
                return lambda node: node.outcome == outcome
        raise InputError(f"towards must be one of {', '.join(target.keys)}; got {quoted(towards)}.")
    start, dots, end = towards.partition("..")
    low, high = read_number(start), read_number(end)
    if not dots or low is None or high is None or low > high or (low != low and high != high):
        raise InputError(
            f"towards must be a range such as 10..20, ..20 or 10..; got {quoted(towards)}."
        )
    return lambda node: not (node.value[0] < low or node.value[0] > high)  # an open end is NaN
