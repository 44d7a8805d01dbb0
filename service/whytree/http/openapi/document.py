"""The OpenAPI document: the server's routes, and each live model's."""

import re
from collections.abc import Sequence
from importlib.metadata import version as installed_version
from urllib.parse import quote

from whytree.http.access import PROBES
from whytree.http.openapi import schemas
from whytree.http.openapi.schemas import (
    BOOLEAN,
    INTEGER,
    OBJECT,
    STRING,
    Schema,
    list_of,
    object_of,
)
from whytree.http.query import OPTIONS
from whytree.render.rules.formats import DIALECTS, FORMATS
from whytree.results.types import Explanation, Prediction
from whytree.serving.served_model import ServedModel
from whytree.serving.service import Service
from whytree.tensors.datatypes import input_datatype

REFUSALS = {
    "400": "A malformed body",
    "401": "No key",
    "404": "No such model or version",
    "408": "A stalled upload",
    "413": "Past a limit",
    "415": "A body that is neither JSON nor CSV",
    "422": "A wrong or absent value",
    "503": "Overloaded, or the decision log cannot be written",
}
_JSON = "application/json"


def openapi_document(service: Service) -> Schema:
    """Returns the document for the models that are live now."""
    paths = _server_paths()
    for served in service.registry.live.values():
        paths |= _model_paths(served)
    _name_operations(paths)
    document: Schema = {
        "openapi": "3.1.0",
        "info": {"title": "whytree", "version": installed_version("whytree")},
        "paths": paths,
        "components": {"schemas": schemas.COMPONENTS},
    }
    if service.settings.root_path:
        document["servers"] = [{"url": quote(service.settings.root_path)}]
    if service.key:
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}]
        for probe in PROBES:
            paths[probe]["get"]["security"] = []
    return document


def _name_operations(paths: Schema) -> None:
    """Gives each operation the id that a generated client names its function after."""
    taken = set()
    for number, (path, methods) in enumerate(paths.items()):
        words = "_".join(re.findall(r"[a-z0-9]+", re.sub("%..", "", path.lower())))
        name = f"{words}_{number}" if words in taken else words
        taken.add(name)
        for method, operation in methods.items():
            operation["operationId"] = f"{method}_{name}"


def _server_paths() -> Schema:
    model = object_of(
        {"name": STRING, "task": STRING, "live": INTEGER, "versions": list_of(INTEGER)}
    )
    operations = {
        "/models": _operation(
            "Every model with its versions", object_of({"models": list_of(model)})
        ),
        "/v1/models": _operation("KServe V1: the models", object_of({"models": list_of(STRING)})),
        "/v2": _operation("Server metadata", object_of({"name": STRING, "version": STRING})),
        "/v2/health/live": _operation("Liveness probe", object_of({"live": BOOLEAN})),
        "/v2/health/ready": _operation("Readiness probe", object_of({"ready": BOOLEAN})),
        "/metrics": _operation("Prometheus metrics", STRING, ["text/plain"]),
    }
    return {path: {"get": {"tags": ["Server"]} | fields} for path, fields in operations.items()}


def _model_paths(served: ServedModel) -> Schema:
    description = served.description
    option_schemas = _option_schemas(served)

    def path_item(route: str, operation: Schema, body: Schema | None = None) -> Schema:
        parameters = [
            {"name": name, "in": "query", "schema": option_schemas[name]} for name in OPTIONS[route]
        ]
        operation = {"tags": [served.name]} | operation | {"parameters": parameters}
        return {"post": operation | {"requestBody": body}} if body else {"get": operation}

    example = description.example()
    inputs = [
        {"name": name, "shape": [1], "datatype": input_datatype(column), "data": [example[name]]}
        for name, column in description.by_name.items()
    ]
    rows = _request_body(schemas.rows_request(served), {"instances": [example]})
    tensors = _request_body(schemas.tensor_request(description), {"inputs": inputs})
    predictions = schemas.rows_answer(description, "predictions", Prediction)
    explanations = schemas.rows_answer(description, "explanations", Explanation)

    predict = _operation("A prediction for each row", predictions)
    explain = _operation("Each row's path and reasons", explanations)
    rules = _operation("The rules", {}, [format.media_type for format in FORMATS.values()])
    describe = _operation("Columns, classes, scores and an example", OBJECT)
    metadata = _operation("Open Inference Protocol: metadata", schemas.TENSOR_METADATA)
    ready = _operation("Open Inference Protocol: readiness", OBJECT)
    infer = _operation(
        "Open Inference Protocol: inference",
        schemas.TENSOR_RESPONSE,
        [_JSON, "application/octet-stream"],
    )
    labels = {"predictions": list_of(schemas.label(description))}
    v1_predict = _operation("KServe V1: a prediction for each row", object_of(labels))
    v1_explanations = labels | {"explanations": explanations["properties"]["explanations"]}
    v1_explain = _operation("KServe V1: explanations", object_of(v1_explanations))
    path = f"/models/{quote(served.name, safe='')}"
    return {
        f"{path}/predict": path_item("predict", predict, rows),
        f"{path}/explain": path_item("explain", explain, rows),
        f"{path}/rules": path_item("rules", rules),
        path: path_item("describe", describe),
        f"/v1{path}": path_item("describe", _operation("KServe V1: readiness", OBJECT)),
        f"/v1{path}:predict": path_item("predict", v1_predict, rows),
        f"/v1{path}:explain": path_item("explain", v1_explain, rows),
        f"/v2{path}": path_item("describe", metadata),
        f"/v2{path}/ready": path_item("describe", ready),
        f"/v2{path}/infer": path_item("infer", infer, tensors),
    }


def _option_schemas(served: ServedModel) -> dict[str, Schema]:
    """Returns the schema of each query option."""
    target = served.description.target
    column = STRING | {"enum": list(served.description.by_name)}
    a_range = {"description": "A range such as 10..20, ..20 or 10.."}
    return {
        "version": INTEGER | {"minimum": 1, "description": "The live one unless given."},
        "strict": BOOLEAN | {"description": "Refuse categories never seen in training."},
        "lang": STRING | {"enum": list(served.model.languages)},
        "towards": STRING | ({"enum": target.keys} if target.classes else a_range),
        "vary": list_of(column) | {"description": "The columns that may change."},
        "paths": BOOLEAN | {"description": "Add each tree's decision path."},
        "contributions": BOOLEAN | {"description": "Add them for a single tree too."},
        "tree": INTEGER | {"minimum": 0, "description": "One tree of an ensemble."},
        "format": STRING | {"enum": list(FORMATS)},
        "dialect": STRING | {"enum": list(DIALECTS)},
    }


def _operation(summary: str, answer: Schema, media_types: Sequence[str] = (_JSON,)) -> Schema:
    """Returns an operation's summary and responses."""
    content = {kind: {"schema": answer} if kind == _JSON else {} for kind in media_types}
    responses = {"200": {"description": "Success", "content": content}}
    for status, meaning in REFUSALS.items():
        responses[status] = {"description": meaning, "content": {_JSON: {"schema": schemas.ERROR}}}
    return {"summary": summary, "parameters": [], "responses": responses}


def _request_body(schema: Schema, example: object) -> Schema:
    return {"required": True, "content": {_JSON: {"schema": schema, "example": example}}}
