"""Writes what the leaves of one tree of an ensemble add, in rules and in pictures."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.json import encode

from whytree.explain.language import english
from whytree.model.description import Label
from whytree.model.member_tree import MemberTree
from whytree.model.values import as_text, plain
from whytree.render.rules.captions import Captions
from whytree.render.rules.text import RuleWriter, shown


class MemberWriter(RuleWriter):
    """Writes the rules of one tree of an ensemble, whose leaves add to a score."""

    def __init__(self, member: MemberTree) -> None:
        super().__init__(member.description, member.tree)
        self._member = member
        self._classes = member.classes

    def json(self) -> Iterator[str]:
        """Yields the tree as a JSON object, one rule at a time."""
        fields: dict[str, object] = {"tree": self._member.number}
        if len(self._classes) == 1:
            fields["of"] = self._classes[0]
        yield open_json_list(fields, "rules")
        yield from self.json_items()
        yield "]}"

    def _rule_number(self, leaf: int) -> int:
        return self._member.rule_number(leaf)

    def _conclusion(self, leaf: int) -> str:
        """Writes a leaf's values and its evidence, such as "add 0.25 for bad (cover 12)"."""
        added = self._member.added(self._tree.nodes[leaf])
        return f"add {scores_text(added, self._classes)} ({_cover_text(self._member, leaf)})"

    def _fields(self, leaf: int) -> dict[str, object]:
        added = self._member.added(self._tree.nodes[leaf])
        cover = plain(self._member.cover(leaf))
        return {"value": scores_json(added, self._classes), "cover": cover}


class MemberCaptions(Captions):
    """The captions of one tree of an ensemble. Only its leaves have an outcome."""

    def __init__(self, member: MemberTree) -> None:
        super().__init__(member.description, member.tree, english())
        self._member = member
        target = member.description.target
        keys = map(as_text, member.classes)
        self._classes = [target.display(target.keys.index(key)) for key in keys]

    def outcome(self, number: int) -> str:
        node = self.tree.nodes[number]
        if node.branches:
            return ""
        return f"add {scores_text(self._member.added(node), self._classes)}"

    def notes(self, number: int) -> list[str]:
        if self.tree.nodes[number].branches:
            return []
        rule = self._say("rule", rule=self._member.rule_number(number))
        return [f"{_cover_text(self._member, number)} · {rule}"]


def scores_text(scores: Sequence[float], classes: Sequence[Label]) -> str:
    """Writes scores with every digit, each with its class if there are classes."""
    if not classes:
        return str(plain(scores[0]))
    pairs = zip(scores, classes, strict=True)
    return ", ".join(f"{plain(score)} for {shown(label)}" for score, label in pairs)


def scores_json(scores: Sequence[float], classes: Sequence[Label]) -> float | dict[str, float]:
    """Returns one score alone, or several by their classes."""
    if len(scores) == 1:
        return scores[0]
    return dict(zip(map(as_text, classes), scores, strict=True))


def open_json_list(fields: Mapping[str, object], name: str) -> str:
    """Writes a JSON object as far as the first item of a list that is its last field."""
    return encode({**fields, name: []}).decode().removesuffix("]}")


def _cover_text(member: MemberTree, leaf: int) -> str:
    return f"cover {member.cover(leaf):.7g}"
