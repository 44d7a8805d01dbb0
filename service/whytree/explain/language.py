"""Loads the catalogues that every sentence comes from, one file for each language."""

import re
import tomllib
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from whytree.errors import InputError, WhytreeError, quoted

# Unicode lays out the text between these two by itself, in its own direction.
ISOLATE_START = "\u2068"
ISOLATE_END = "\u2069"

_BUILT_IN_FOLDER = Path(__file__).parent / "languages"
_SLOT = re.compile(r"\{(\w+)\}")  # such as {column}
_SLOT_OR_BRACE = re.compile(r"(\{\w+\})|[{}]")
_RIGHT_TO_LEFT_LETTER = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Language(Struct, frozen=True, eq=False, forbid_unknown_fields=True, dict=True):
    """One language's catalogue of phrases, each with slots to fill in."""

    name: str
    phrases: dict[str, str]
    direction: Literal["ltr", "rtl"] = "ltr"
    machine_translated: bool = False

    def say(self, phrase: str, /, **slots: object) -> str:
        """Returns the phrase of this name, with its slots filled in."""
        return self._formats[phrase].format_map(slots)

    @cached_property
    def _formats(self) -> dict[str, str]:
        """The phrases as format strings, in which any brace that is not a slot's is doubled."""
        return {
            name: _SLOT_OR_BRACE.sub(lambda found: found[1] or 2 * found[0], phrase)
            for name, phrase in self.phrases.items()
        }

    def isolate(self, text: str) -> str:
        """Wraps text in Unicode isolates if it, or the sentence around it, runs right to left.

        Without them, it would reorder the numbers and signs beside it.
        """
        if self.direction == "rtl" or (not text.isascii() and _RIGHT_TO_LEFT_LETTER.search(text)):
            return f"{ISOLATE_START}{text}{ISOLATE_END}"
        return text


class Languages(dict[str, Language]):
    """The languages by code: the built-in ones, and those in the model folder's `languages`."""

    def __init__(self, models: Path | None = None) -> None:
        super().__init__()
        folders = [_BUILT_IN_FOLDER]
        if models:
            folders.append(models / "languages")
        for folder in folders:
            for path in sorted(folder.glob("*.toml")):
                self[_normalised_code(path.stem)] = _load_language(path)

    def choose(self, code: str) -> Language:
        """Returns the language with this code. A regional one, pt-BR, falls back on pt."""
        code = _normalised_code(code)
        without_region, _, _ = code.partition("-")
        language = self.get(code) or self.get(without_region)
        if language is None:
            raise InputError(f"There is no language {quoted(code)}. Use one of {', '.join(self)}.")
        return language


@cache
def english() -> Language:
    """Returns the built-in English catalogue, which defines the phrases and their slots."""
    return _parse_file(_BUILT_IN_FOLDER / "en.toml")


def _normalised_code(code: str) -> str:
    """Returns one spelling for `pt_BR`, `pt-BR` and `pt-br`."""
    return code.lower().replace("_", "-")


def _load_language(path: Path) -> Language:
    """Reads a catalogue and checks it against English, which supplies the phrases it lacks."""
    language = _parse_file(path)
    english_phrases = english().phrases
    for name, phrase in language.phrases.items():
        if name not in english_phrases:
            raise WhytreeError(f"{path}: there is no phrase named {name}.")
        slots = _slots_of(english_phrases[name])
        if _slots_of(phrase) != slots:
            raise WhytreeError(f"{path}: the phrase {name} must have exactly these slots: {slots}.")
    return msgspec.structs.replace(language, phrases=english_phrases | language.phrases)


def _slots_of(phrase: str) -> list[str]:
    """Returns the names of a phrase's slots, sorted and without repeats."""
    return sorted(set(_SLOT.findall(phrase)))


def _parse_file(path: Path) -> Language:
    """Parses a catalogue's TOML file."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert(fields, Language)
    except ValueError as error:
        raise WhytreeError(f"{path} is not a language file: {error}.") from None
