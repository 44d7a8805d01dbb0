"""Writes cells as text, so that a value reads the same whatever type it arrived in."""

Cell = str | int | float | bool | None

_LARGEST_EXACT_INTEGER = 2**53  # beyond this, a float cannot hold every whole number


def plain(number: float) -> int | float:
    """Returns a whole number as an int, so that 900.0 prints as 900."""
    if number.is_integer() and abs(number) < _LARGEST_EXACT_INTEGER:
        return int(number)
    return number


def as_text(value: Cell) -> str:
    """Returns a cell as a CSV file would spell it. None and NaN are the empty text."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or value != value:  # only NaN differs from itself
        return ""
    if isinstance(value, float):
        return str(plain(value))
    return str(value)
