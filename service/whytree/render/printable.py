"""Makes a user's text safe to print in a terminal or to put in a picture."""

from whytree.explain.language import ISOLATE_END, ISOLATE_START

# Not printable to Python, but needed: the zero-width non-joiner and joiner, and the isolates.
_HARMLESS_CONTROLS = "\u200c\u200d" + ISOLATE_START + ISOLATE_END


def printable(text: str) -> str:
    """Spells out control characters, which would act on a terminal and are not allowed in XML."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    """Returns a character itself, or its Python escape if it is a control character."""
    if character.isprintable() or character in _HARMLESS_CONTROLS:
        return character
    return ascii(character).strip("'")
