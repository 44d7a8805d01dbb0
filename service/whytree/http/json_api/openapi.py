"""The API's schema, with each live model's real columns."""

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from whytree.http.v2.messages import input_type
from whytree.model.columns import CategoryColumn, Column, DateColumn, NumberColumn
from whytree.render.rules.formats import DIALECTS, FORMATS
from whytree.serving.live.registry import Registry
from whytree.serving.served_model import ServedModel

Schema = dict[str, Any]
STRING, NUMBER, INTEGER, BOOLEAN, OBJECT = (
    {"type": t} for t in ("string", "number", "integer", "boolean", "object")
)
SCALAR = {"type": ["string", "number", "boolean", "null"]}
REFUSALS = {
    "400": "A malformed body",
    "401": "No key",
    "404": "No such model or version",
    "408": "A stalled upload",
    "413": "Past a limit",
    "422": "A wrong or absent value",
    "503": "Overloaded",
}


def _object(required: Schema, **optional: Schema) -> Schema:
    return {"type": "object", "properties": required | optional, "required": list(required)}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


_BOUND = {"type": ["number", "string"]}
_TENSOR = {"name": STRING, "datatype": STRING, "shape": _list(INTEGER)}
COMPONENTS = {
    "Error": _object({"error": STRING}, row=INTEGER, column=STRING),
    "Condition": _object(
        {"kind": {"enum": ["range", "in", "not_in", "missing", "term"]}, "column": STRING},
        above=_BOUND, at_most=_BOUND, values=_list(STRING), term=STRING, or_missing=BOOLEAN,
    ),
    "Step": _object({"node": INTEGER, "condition": _named("Condition")}),
    "Reason": _object({"condition": _named("Condition"), "value": SCALAR, "text": STRING, "effect": NUMBER}),
    "Change": _object({"set": OBJECT, "prediction": SCALAR, "rule": INTEGER, "text": STRING}),
}  # fmt: skip


def schema(registry: Registry, guarded: bool) -> Schema:
    models = _object({"name": STRING, "task": STRING, "live": INTEGER, "versions": _list(INTEGER)})
    paths = {
        "/models": _operation(
            "Server", "Every model with its versions", _object({"models": _list(models)})
        ),
        "/v2": _operation(
            "Server", "Server metadata", _object({"name": STRING, "version": STRING})
        ),
        "/v2/health/live": _operation("Server", "Liveness probe", _object({"live": BOOLEAN})),
        "/v2/health/ready": _operation("Server", "Readiness probe", _object({"ready": BOOLEAN})),
        "/metrics": _operation("Server", "Prometheus metrics", STRING, media_types=["text/plain"]),
    }
    for served in registry.live.values():
        paths |= _model_paths(served, list(registry.languages))
    components: Schema = {"schemas": COMPONENTS}
    document = {
        "openapi": "3.1.0",
        "info": {"title": "whytree", "version": version("whytree")},
        "paths": paths,
    }
    if guarded:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for probe in ("live", "ready"):
            paths[f"/v2/health/{probe}"]["get"]["security"] = []
    return document | {"components": components} | ({"security": [{"key": []}]} if guarded else {})


def _model_paths(served: ServedModel, languages: list[str]) -> Schema:
    description, name, path = served.description, served.name, quote(served.name, safe="")
    classes, example = description.target.classes, description.example()
    row = {
        "type": "object",
        "properties": {column.name: _cell(served, column) for column in description.columns},
        "required": [column.name for column in description.columns if not column.optional],
    }
    rows = (
        _object({"instances": _list(row) | {"maxItems": served.max_rows}}),
        {"instances": [example]},
    )
    prediction: Schema = {
        "prediction": {"enum": list(classes)} if classes else NUMBER,
        "rule": INTEGER,
    }
    if classes:
        prediction["probabilities"] = _object(dict.fromkeys(description.target.keys, NUMBER))
    why = {
        "samples": INTEGER,
        "path": _list(_named("Step")),
        "reasons": _list(_named("Reason")),
        "summary": STRING,
    }
    explanation = _object(
        prediction | why, unseen=_list(STRING), range=_list(NUMBER), changes=_list(_named("Change"))
    )
    head = {"model": STRING, "version": INTEGER}

    tensor = _object(
        _TENSOR | {"name": {"enum": list(description.by_name)}}, data=_list({}), parameters=OBJECT
    )
    inputs = [
        {"name": c.name, "shape": [1], "datatype": input_type(c), "data": [example[c.name]]}
        for c in description.columns
    ]
    tensors = (
        _object({"inputs": _list(tensor)}, id=STRING, outputs=_list(_object({"name": STRING}))),
        {"inputs": inputs},
    )
    outputs = _object(
        {
            "model_name": STRING,
            "model_version": STRING,
            "outputs": _list(_object(_TENSOR, data=_list(SCALAR))),
        }
    )
    metadata = _object(
        {"name": STRING, "inputs": _list(_object(_TENSOR)), "outputs": _list(_object(_TENSOR))}
    )

    which = {"version": INTEGER | {"minimum": 1, "description": "The live one unless given."}}
    reading = which | {
        "strict": BOOLEAN | {"description": "Refuse categories never seen in training."}
    }
    towards = (
        {"enum": description.target.keys}
        if classes
        else {"description": "A range such as 10..20, ..20 or 10.."}
    )
    explaining = reading | {
        "lang": STRING | {"enum": languages},
        "towards": STRING | towards,
        "vary": _list(STRING | {"enum": list(description.by_name)})
        | {"description": "The columns that may change."},
    }
    predictions = _object(head | {"predictions": _list(_object(prediction, unseen=_list(STRING)))})
    explanations = _object(head | {"explanations": _list(explanation)})
    formats = which | {
        "format": STRING | {"enum": list(FORMATS)},
        "dialect": STRING | {"enum": list(DIALECTS)},
    }
    media_types = [format.media_type for format in FORMATS.values()]
    either = ["application/json", "application/octet-stream"]
    return {
        f"/models/{path}/predict": _operation(
            name, "A prediction for each row", predictions, reading, rows
        ),
        f"/models/{path}/explain": _operation(
            name, "Each row's path and reasons", explanations, explaining, rows
        ),
        f"/models/{path}/rules": _operation(
            name, "The rules", {}, formats, media_types=media_types
        ),
        f"/models/{path}": _operation(
            name, "Columns, classes, scores and an example", OBJECT, which
        ),
        f"/v2/models/{path}": _operation(
            name, "Open Inference Protocol: metadata", metadata, which
        ),
        f"/v2/models/{path}/ready": _operation(
            name, "Open Inference Protocol: readiness", OBJECT, which
        ),
        f"/v2/models/{path}/infer": _operation(
            name, "Open Inference Protocol: inference", outputs, reading, tensors, either
        ),
    }


def _cell(served: ServedModel, column: Column) -> Schema:
    cell: Schema = {"title": column.title, **SCALAR}
    if isinstance(column, NumberColumn):
        return cell | {
            "type": ["number", "string", "null"],
            "description": f"A number. {column.unit}".strip(),
        }
    if isinstance(column, DateColumn):
        return cell | {"type": ["string", "null"], "description": "An ISO date."}
    if isinstance(column, CategoryColumn):
        return cell | {
            "description": "A category.",
            "examples": served.description.public_categories[column.name][:100],
        }
    return cell | {"description": "Text."}


def _operation(
    tag: str,
    summary: str,
    answer: Schema,
    query: Schema | None = None,
    body: tuple[Schema, Any] | None = None,
    media_types: list[str] | None = None,
) -> Schema:
    error = {"application/json": {"schema": _named("Error")}}
    content = {
        kind: {"schema": answer} if "json" in kind else {}
        for kind in media_types or ["application/json"]
    }
    operation: Schema = {
        "tags": [tag],
        "summary": summary,
        "parameters": [
            {"name": name, "in": "query", "schema": kind} for name, kind in (query or {}).items()
        ],
        "responses": {"200": {"description": "Success", "content": content}}
        | {
            status: {"description": meaning, "content": error}
            for status, meaning in REFUSALS.items()
        },
    }
    if body is None:
        return {"get": operation}
    request = {
        "required": True,
        "content": {"application/json": {"schema": body[0], "example": body[1]}},
    }
    return {"post": operation | {"requestBody": request}}
