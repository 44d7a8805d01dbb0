"""What anyone may be told about a model: its columns, classes and scores, but no rare value."""

from typing import Any

from whytree.model.columns import CategoryColumn, Column, NumberColumn, TextColumn
from whytree.model.description import ModelDescription


def overview(description: ModelDescription, shape: dict[str, object]) -> dict[str, Any]:
    """Returns the fields of `GET /models/{name}` that come from the model's file."""
    target = description.target
    fields: dict[str, Any] = {"task": target.task, "target": target.name}
    if target.classes:
        fields["classes"] = target.classes
    return fields | {
        "positive": None if target.positive is None else target.classes[target.positive],
        "threshold": target.threshold,
        "algorithm": description.algorithm,
        "language": description.language,
        **shape,
        "columns": [_column_overview(description, column) for column in description.columns],
        "scores": description.scores,
        "intervals": description.intervals,
        "importance": description.importance,
        "protected": description.protected,
        "provenance": description.provenance,
        "example": {"instances": [description.example()]},
    }


def _column_overview(description: ModelDescription, column: Column) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "name": column.name,
        "type": column.kind,
        "required": not column.optional,
    }
    if isinstance(column, CategoryColumn):
        public = description.public_categories[column.name]
        fields["categories"] = public
        fields["names"] = {name: column.names[name] for name in public if name in column.names}
        fields["ordered"] = column.ordered
    elif isinstance(column, TextColumn):
        fields["terms"] = column.terms
        fields["weights"] = column.weights
    else:
        fields["range"] = [column.write(column.low), column.write(column.high)]
    return fields | _owner_settings(column)


def _owner_settings(column: Column) -> dict[str, Any]:
    """Returns the config's entries for a column, where they were given."""
    settings: dict[str, Any] = {
        "label": column.label,
        "change": column.change,
        "monotone": column.monotone,
        "code": column.code,
    }
    if isinstance(column, NumberColumn):
        settings |= {"unit": column.unit, "min": column.minimum, "max": column.maximum}
    return {name: value for name, value in settings.items() if value not in (None, "")}
