"""Writes an ensemble's trees as rules."""

from collections.abc import Iterator

from whytree.model.ensemble import EnsembleDescription


def stream_ensemble_rules(
    description: EnsembleDescription, format: str, dialect: str | None, tree: int | None
) -> Iterator[str]:
    """Returns every tree as text, json or sql, or one tree in any format."""
    raise NotImplementedError
