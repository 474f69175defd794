"""The OpenAPI schema of the worlds' routes, from the table of operations."""

import copy
import json
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter
from starlette.routing import compile_path

from hitgrid.api.access import Right, right_for
from hitgrid.api.problems import PROBLEM_SCHEMA, PROBLEM_TYPE
from hitgrid.api.worlds import DELETE_WORLD
from hitgrid.schema.batches import BATCHABLE, MAX_CALLS
from hitgrid.schema.events import EVENT_TYPES
from hitgrid.schema.fields import NAME_PATTERN
from hitgrid.schema.objects import Patch, Traits
from hitgrid.schema.operations import BATCH, OPERATIONS, Effect, Operation
from hitgrid.schema.query import parameters
from hitgrid.schema.replies import WorldList
from hitgrid.schema.requests import Settings
from hitgrid.schema.wire import FILE, WORLDS, Format, options_of_file, takes_query

Schema = dict[str, Any]

EXAMPLE_WORLD = "sea"
"""As in the README. The examples would meet other objects in the demo's own world."""
_REFERENCE = "#/components/schemas/{model}"
_TAGS = {
    Effect.CREATE: "Changes",
    Effect.WRITE: "Changes",
    Effect.QUERY: "Queries",
    Effect.LIST: "Contents",
}
_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "HITGRID_API_KEY, or HITGRID_READ_KEY or a token for the routes under Queries.",
}
_WORLD = {
    "name": "world",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "pattern": NAME_PATTERN},
    "example": EXAMPLE_WORLD,
}


def add_worlds(document: Schema) -> Schema:
    """Complete FastAPI's document with the routes that it does not serve itself."""
    schemas = _schemas()
    paths = document["paths"]
    paths[WORLDS]["get"]["responses"] = {"200": _reply(WorldList)} | problems(503)
    for operation in OPERATIONS.values():
        route = paths.setdefault(f"{WORLDS}/{{world}}{operation.path}", {})
        route[operation.method.lower()] = _describe(operation, schemas)
    paths[f"{WORLDS}/{{world}}"]["delete"] = {
        "operationId": DELETE_WORLD,
        "summary": "Remove the world",
        "tags": [_TAGS[Effect.WRITE]],
        "parameters": [_WORLD],
        "responses": {"204": {"description": "The world is gone."}}
        | problems(404, 422, 503, 504, 507),
    }
    document.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
    _add_access(document)
    _simplify_tuples(document)
    return document


def _simplify_tuples(part: Any) -> None:
    """A vector is three of one thing. Many tools misread the `prefixItems` of a tuple."""
    if isinstance(part, dict):
        items = part.get("prefixItems")
        if items and all(item == items[0] for item in items):
            part["items"] = part.pop("prefixItems")[0]
        part = list(part.values())
    if isinstance(part, list):
        for member in part:
            _simplify_tuples(member)


def _add_access(document: Schema) -> None:
    document["components"]["securitySchemes"] = {"key": _KEY}
    for path, methods in document["paths"].items():
        for described in methods.values():
            described["responses"] |= problems(403)
            if right_for(path) is not Right.NONE:
                described["security"] = [{"key": []}, {}]  # a server may have no key
                described["responses"] |= problems(401)


def problems(*statuses: int) -> dict[int | str, Schema]:
    """The responses that report these errors."""
    content = {PROBLEM_TYPE: {"schema": _named("Problem")}}
    return {
        str(status): {"description": HTTPStatus(status).phrase, "content": content}
        for status in statuses
    }


def _schemas() -> dict[str, Schema]:
    models: list[type] = [WorldList, *EVENT_TYPES.values()]
    for operation in OPERATIONS.values():
        models.append(operation.reply)
        if not takes_query(operation) or operation.name in BATCHABLE:
            models.append(operation.request)
    _, found = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in dict.fromkeys(models)],
        ref_template=_REFERENCE,
    )
    schemas: dict[str, Schema] = found["$defs"]
    for model, schema in schemas.items():
        for name, member in schema.get("properties", {}).items():
            if name == "type" and "const" in member:  # a shape's, which only Python may leave out
                schema["required"] = ["type", *schema["required"]]
            else:
                _put_default_in_words(model, name, member)
    _describe_batches(schemas)
    return schemas | {"Problem": PROBLEM_SCHEMA}


def _describe_batches(schemas: dict[str, Schema]) -> None:
    """What a batch's calls and results may be."""
    calls = [
        _only_field(name, _reference(operation.request)) | {"title": f"{name}_call"}
        for name, operation in BATCHABLE.items()
    ]
    replies = dict.fromkeys(operation.reply for operation in BATCHABLE.values())
    failed = _only_field("error", _named("Problem"))
    schemas["Call"] = {"description": "One operation, and its request.", "oneOf": calls}
    schemas["Failed"] = failed | {"description": "A query of a batch that failed."}
    schemas["Result"] = {
        "description": "What the call in the same place would get from its own route.",
        "anyOf": [*map(_reference, replies), _named("Failed")],
    }
    schemas["Batch"]["properties"]["calls"] |= {"items": _named("Call"), "maxItems": MAX_CALLS}
    schemas["Batched"]["properties"]["results"]["items"] = _named("Result")


def _only_field(name: str, schema: Schema) -> Schema:
    fields = {"properties": {name: schema}, "required": [name], "additionalProperties": False}
    return {"type": "object"} | fields


def _put_default_in_words(model: str, name: str, member: Schema) -> None:
    """Generated clients send each `default`, or demand its field.

    But a field that is sent is not one that is left out: it overwrites what a patch would keep,
    and a `position` is refused beside a `matrix`.
    """
    default = member.pop("default", None)
    if default is None or (model == Patch.__name__ and name in Traits.model_fields):
        return
    lead = "In a new world" if model == Settings.__name__ else "Default"
    words = f"{lead}: `{json.dumps(default)}`."
    member["description"] = f"{member.get('description', '')} {words}".lstrip()


def _describe(operation: Operation[Any], schemas: dict[str, Schema]) -> Schema:
    in_path = list(compile_path(operation.path)[2])
    fields = operation.request.model_fields
    in_query = options_of_file(operation)
    if takes_query(operation):
        in_query = [name for name in fields if name not in (*in_path, FILE)]
    may_write = operation.writes or operation is BATCH
    errors = (404, 413, 422, 503, *((409, 504, 507) if may_write else ()))
    described: Schema = {
        "operationId": operation.name,
        "summary": operation.summary,
        "description": operation.request.__doc__ if fields else operation.reply.__doc__,
        "tags": [_TAGS[operation.effect]],
        "parameters": [
            _WORLD,
            *(_parameter(operation, name, "path") for name in in_path),
            *(_parameter(operation, name, "query") for name in in_query),
        ],
        "responses": {"200": _reply(operation.reply)} | problems(*errors),
    }
    if content := _body(operation, schemas, {*in_path, FILE}):
        needed = (field.is_required() for name, field in fields.items() if name not in in_path)
        described["requestBody"] = {"required": FILE in fields or any(needed), "content": content}
    return described


def _parameter(operation: Operation[Any], name: str, place: str) -> Schema:
    parameter = parameters(operation.request)[name]
    described = {
        "name": name,
        "in": place,
        "required": operation.request.model_fields[name].is_required(),
        "description": parameter.schema.get("description", ""),
        "schema": copy.deepcopy(parameter.schema),
    }
    if place == "query" and not takes_query(operation):
        # A generated client would send the default, beside the same field in the body.
        _put_default_in_words(operation.request.__name__, name, described["schema"])
    if parameter.takes_commas:
        described["explode"] = False
    if name in operation.example:
        described["example"] = operation.example[name]
    return described


def _body(operation: Operation[Any], schemas: dict[str, Schema], elsewhere: set[str]) -> Schema:
    content: Schema = {}
    request = operation.request
    if not takes_query(operation):
        schema = _reference(request)
        if elsewhere & request.model_fields.keys():
            whole = schemas[request.__name__]
            schema = whole | {
                "properties": _without(whole["properties"], elsewhere),
                "required": [name for name in whole.get("required", ()) if name not in elsewhere],
            }
        content[Format.JSON] = {"schema": schema, "example": _without(operation.example, elsewhere)}
        content[Format.MSGPACK] = {"schema": schema}
    if FILE in request.model_fields:
        file: Schema = {"schema": {"type": "string", "format": "binary"}}
        if example := operation.example.get(FILE):
            file["example"] = example.decode()
        content["application/octet-stream"] = file
    return content


def _reply(reply: type) -> Schema:
    content = {kind: {"schema": _reference(reply)} for kind in Format}
    return {"description": reply.__doc__, "content": content}


def _reference(model: type) -> Schema:
    return _named(model.__name__)


def _named(model: str) -> Schema:
    return {"$ref": _REFERENCE.format(model=model)}


def _without(members: Schema, names: set[str]) -> Schema:
    return {name: member for name, member in members.items() if name not in names}
