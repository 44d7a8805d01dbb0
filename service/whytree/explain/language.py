"""The catalogues that every sentence comes from, one file for each language."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from whytree.errors import InputError, WhytreeError, quoted

_BUILT_IN = Path(__file__).parent / "languages"
_SLOT = re.compile(r"\{(\w+)\}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Language(Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    name: str
    phrases: dict[str, str]
    direction: Literal["ltr", "rtl"] = "ltr"
    machine_translated: bool = False

    def say(self, phrase: str, /, **slots: object) -> str:
        return _SLOT.sub(lambda slot: str(slots[slot[1]]), self.phrases[phrase])

    def isolate(self, text: str) -> str:
        """Fences off text that runs the other way, or it would reorder the numbers and signs beside it."""
        if self.direction == "rtl" or (not text.isascii() and _RIGHT_TO_LEFT.search(text)):
            return f"\u2068{text}\u2069"
        return text


class Languages(dict[str, Language]):
    """The built-in languages, and those in the model folder's `languages` folder."""

    def __init__(self, models: Path | None = None) -> None:
        own = sorted((models / "languages").glob("*.toml")) if models else []
        super().__init__(
            {_tag(path.stem): _read(path) for path in [*sorted(_BUILT_IN.glob("*.toml")), *own]}
        )

    def choose(self, code: str) -> Language:
        code = _tag(code)
        if language := self.get(code) or self.get(code.partition("-")[0]):
            return language
        raise InputError(f"There is no language {quoted(code)}. Use one of {', '.join(self)}.")


@cache
def english() -> Language:
    return _parse(_BUILT_IN / "en.toml")


def _tag(code: str) -> str:
    """One spelling for `pt_BR`, `pt-BR` and `pt-br`."""
    return code.lower().replace("_", "-")


def _read(path: Path) -> Language:
    language, model = _parse(path), english().phrases
    for key, phrase in language.phrases.items():
        if key not in model:
            raise WhytreeError(f"{path}: there is no phrase named {key}.")
        if set(_SLOT.findall(phrase)) != (slots := set(_SLOT.findall(model[key]))):
            raise WhytreeError(
                f"{path}: the phrase {key} must have exactly these slots: {sorted(slots)}."
            )
    return msgspec.structs.replace(language, phrases=model | language.phrases)


def _parse(path: Path) -> Language:
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Language)
    except ValueError as error:
        raise WhytreeError(f"{path} is not a language file: {error}.") from None
