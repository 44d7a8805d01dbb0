"""The classes' colours, which are the same in every picture."""

_PALETTE = ["#d9730d", "#0f8b8d", "#6b5bd2", "#c2417a", "#5a8f29", "#2f6fdb", "#946b2d", "#607080"]


def class_colour(outcome: int) -> str:
    """Returns the colour of the class at this position."""
    return _PALETTE[outcome % len(_PALETTE)]
