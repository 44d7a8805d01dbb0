"""Writes the counts and the lists of names that messages hold."""

MOST_CLASSES_LISTED = 10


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
