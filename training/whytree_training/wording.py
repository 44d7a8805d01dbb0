"""Writes the numbers, counts and lists of names that messages and reports hold."""

MOST_CLASSES_LISTED = 10
UNDEFINED = "-"


def listed(names: list[str], most: int) -> str:
    """Returns the first few names with commas between them, and a count of the rest."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """Returns a count with its noun, such as "1 leaf" or "1,200 rows"."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"


def figure(number: float | None) -> str:
    """Writes a number to three digits, or whole if it is large."""
    if number is None:
        return UNDEFINED
    if 999.5 <= abs(number) < 1e15:
        return f"{number:,.0f}"
    return f"{number:#.3g}".rstrip(".")


def percent(part: float, whole: float = 1) -> str:
    """Writes a share. Only none is 0%, and only all is 100%."""
    if not whole:
        return UNDEFINED
    share = part / whole
    text = f"{share:.1%}"
    if text == "0.0%" and share > 0:
        return "<0.1%"
    if text == "100.0%" and share < 1:
        return ">99.9%"
    return text
