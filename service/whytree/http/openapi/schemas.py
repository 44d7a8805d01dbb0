"""The JSON schemas of one model's requests and answers."""

from typing import Any

import msgspec

from whytree.http.transport.failures import Error
from whytree.model.columns import CategoryColumn, Column, DateColumn, NumberColumn
from whytree.model.description import ModelDescription
from whytree.results.types import Explanation, Prediction
from whytree.serving.served_model import ServedModel

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}
OBJECT: Schema = {"type": "object"}
SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
EXAMPLE_CATEGORIES = 100

_LABEL_TYPES = {str: STRING, int: INTEGER, float: NUMBER, bool: BOOLEAN}


def _with_typed_enums(schema: Any) -> Any:
    """Returns a schema with a type on each enum, which msgspec leaves out. Ours are of strings."""
    if isinstance(schema, list):
        return list(map(_with_typed_enums, schema))
    if not isinstance(schema, dict):
        return schema
    typed = {key: _with_typed_enums(value) for key, value in schema.items()}
    return STRING | typed if "enum" in schema else typed


(ERROR, _, _), _UNTYPED = msgspec.json.schema_components(
    [Error, Prediction, Explanation], ref_template="#/components/schemas/{name}"
)
COMPONENTS: Schema = _with_typed_enums(_UNTYPED)


def object_of(required: Schema, **optional: Schema) -> Schema:
    """Returns the schema of an object with these properties."""
    return {"type": "object", "properties": required | optional, "required": list(required)}


def list_of(item: Schema) -> Schema:
    """Returns the schema of an array."""
    return {"type": "array", "items": item}


_TENSOR = {"name": STRING, "datatype": STRING, "shape": list_of(INTEGER)}
TENSOR_RESPONSE = object_of(
    {
        "model_name": STRING,
        "model_version": STRING,
        "outputs": list_of(object_of(_TENSOR, data=list_of(SCALAR))),
    }
)
TENSOR_METADATA = object_of(
    {"name": STRING, "inputs": list_of(object_of(_TENSOR)), "outputs": list_of(object_of(_TENSOR))}
)


def label(description: ModelDescription) -> Schema:
    """Returns the schema of a prediction: one of the classes, or a number."""
    classes = description.target.classes
    if not classes:
        return NUMBER
    kind = _LABEL_TYPES[type(classes[0])]
    # Generators of clients make enums only of strings and integers.
    return kind | {"enum": list(classes)} if kind in (STRING, INTEGER) else kind


def rows_request(served: ServedModel) -> Schema:
    """Returns the schema of {"instances": [...]}."""
    description = served.description
    row = {
        "type": "object",
        "properties": {column.name: _cell(description, column) for column in description.columns},
        "required": [column.name for column in description.columns if not column.optional],
    }
    return object_of({"instances": list_of(row) | {"maxItems": served.max_rows}})


def rows_answer(description: ModelDescription, field: str, result: type) -> Schema:
    """Returns the schema of an answer whose `field` lists results, narrowed to this model."""
    target = description.target
    general = COMPONENTS[result.__name__]
    properties = general["properties"].copy()
    required = general["required"].copy()
    properties["prediction"] = label(description)
    if target.classes:
        properties["probabilities"] = object_of(dict.fromkeys(target.keys, NUMBER))
        required.append("probabilities")
    else:
        del properties["probabilities"]
    always_given = ["rule", "samples", "path"] if description.has_rules else ["contributions"]
    required += [name for name in always_given if name in properties]
    narrowed = {"type": "object", "properties": properties, "required": required}
    return object_of({"model": STRING, "version": INTEGER, field: list_of(narrowed)})


def tensor_request(description: ModelDescription) -> Schema:
    """Returns the schema of the Open Inference Protocol's request."""
    fields = _TENSOR | {"name": STRING | {"examples": list(description.by_name)}}
    tensor = object_of(fields, data=list_of({}), parameters=OBJECT)
    outputs = list_of(object_of({"name": STRING}))
    return object_of({"inputs": list_of(tensor)}, id=STRING, outputs=outputs)


def _cell(description: ModelDescription, column: Column) -> Schema:
    cell: Schema = {"title": column.title, **SCALAR}
    if isinstance(column, NumberColumn):
        meaning = f"A number. {column.unit}".strip()
        return cell | {"type": ["number", "string", "null"], "description": meaning}
    if isinstance(column, DateColumn):
        types = ["string", "number", "null"] if column.form else ["string", "null"]
        return cell | {"type": types, "description": "An ISO date."}
    if isinstance(column, CategoryColumn):
        examples = description.public_categories[column.name][:EXAMPLE_CATEGORIES]
        return cell | {"description": "A category.", "examples": examples}
    return cell | {"description": "Text."}
