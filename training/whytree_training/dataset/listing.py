"""Lists names in a message, without letting it grow long."""

MOST_CLASSES_LISTED = 10


def listed(names: list[str], most: int) -> str:
    """Returns the first few names with commas between them, and a count of the rest."""
    shown = ", ".join(names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most} more"
