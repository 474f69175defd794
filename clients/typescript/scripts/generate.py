"""Write src/generated/ from the OpenAPI schema. With `--check`, fail if it is stale.

General generators give a column one type. Here it has two: what may be sent, and what comes back.
"""

import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hitgrid.api.openapi import add_worlds
from hitgrid.schema.fields import NAME_PATTERN
from hitgrid.schema.wire import FILE, WORLDS, Format

Schema = dict[str, Any]

FOLDER = Path(__file__).parents[1] / "src" / "generated"
HEADER = "// Made from the OpenAPI schema by `make generate`. Do not edit.\n\n"
DOCUMENT = add_worlds({"paths": {WORLDS: {"get": {}}}})
MODELS: dict[str, Schema] = DOCUMENT["components"]["schemas"]
EVENTS = {name.removesuffix("Event").lower(): name for name in MODELS if name.endswith("Event")}
BATCH = "batch"  # what it gives depends on its calls, so src/batch.ts reads and types it
NULL = {"type": "null"}
SCALARS = {"integer": "number", None: "unknown"}
ARRAYS = {"numbers": "Float64Array", "indices": "Uint32Array", "optional indices": "Int32Array"}


def model_name(schema: Schema) -> str:
    """The name that a `$ref` ends in, or nothing."""
    return str(schema.get("$ref", "")).rpartition("/")[2]


def choices(schema: Schema) -> list[Schema]:
    """The members of a union, however it is nested."""
    union = MODELS.get(model_name(schema), schema)
    members = union.get("anyOf") or union.get("oneOf")
    return [each for member in members for each in choices(member)] if members else [schema]


def column_kind(column: Schema) -> str:
    """A `Kind` of src/columns.ts."""
    rows = choices(column["items"])
    element: Schema = rows[0].get("items") or column["items"]
    types = {each["type"] for each in choices(element)}
    if "string" in types:
        return "pairs" if "items" in rows[0] else "ids"
    if "number" in types:
        return "numbers"
    return "optional indices" if NULL in rows else "indices"


def layout(schema: Schema) -> Any:
    """Where the columns are in a message: a `Layout` of src/columns.ts."""
    fields: Schema = {}
    for choice in choices(schema):
        if "x-column" in choice:
            return column_kind(choice)
        if "$ref" in choice or "items" in choice:
            fields |= layout(choice.get("items") or MODELS[model_name(choice)])
        for name, member in choice.get("properties", {}).items():
            if inner := layout(member):
                fields[name] = inner
    return fields


def comment(text: str | None, indent: str = "") -> str:
    """A doc comment, which editors show."""
    lines = textwrap.wrap(" ".join((text or "").replace("*/", "* /").split()), 92 - len(indent))
    if len(lines) < 2:
        return "".join(f"{indent}/** {line} */\n" for line in lines)
    return f"{indent}/**\n" + "".join(f"{indent} * {line}\n" for line in lines) + f"{indent} */\n"


class Requests:
    """A module of the types that are sent. They take every form that can be written."""

    imports = 'import type { Bytes, Column, Vector } from "../columns.js";\n'

    def __init__(self) -> None:
        self.declared: dict[str, str] = {}

    def text(self) -> str:
        """The module."""
        return "\n".join([self.imports, *(text for _, text in sorted(self.declared.items()))])

    def declare(self, name: str, model: Schema) -> str:
        """Add an interface, and those that it uses."""
        if name not in self.declared:
            fields = "".join(
                comment(member.get("description"), "  ") + f"  {self.field(model, key)};\n"
                for key, member in model["properties"].items()
            )
            self.declared[name] = (
                f"{comment(model.get('description'))}export interface {name} {{\n{fields}}}\n"
            )
        return name

    def field(self, model: Schema, key: str) -> str:
        """One member of an interface."""
        written = self.type(model["properties"][key])
        if key in model.get("required", ()):
            return f"{key}: {written}"
        return f"{key}?: {written} | undefined"

    def type(self, schema: Schema) -> str:
        """The TypeScript for a schema."""
        return " | ".join(dict.fromkeys(map(self._single, choices(schema))))

    def _single(self, schema: Schema) -> str:
        if name := model_name(schema):
            return self.declare(name, MODELS[name])
        if "const" in schema or "enum" in schema:
            return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
        if schema.get("format") == "binary":
            return "Bytes"
        if (kind := schema.get("type")) == "array":
            return self.array(schema)
        if kind == "object":
            fields = "; ".join(self.field(schema, key) for key in schema.get("properties", ()))
            return f"{{ {fields} }}" if fields else "Record<string, unknown>"
        return str(SCALARS.get(kind, kind))

    def array(self, schema: Schema) -> str:
        """A column, a vector or a list."""
        item = self.type(schema["items"])
        if "x-column" in schema:
            return f"Column<{item}>"
        return "Vector" if item == "number" else f"ReadonlyArray<{item}>"


class Replies(Requests):
    """A module of the types that come back. Each has the one form that it is read as."""

    imports = ""

    def field(self, model: Schema, key: str) -> str:
        """One member of an interface."""
        member = model["properties"][key]
        # A reply's own field is left out only for None. A default is there for older servers.
        is_own = "additionalProperties" not in model and model is not MODELS["Problem"]
        is_there = key in model.get("required", ()) or (is_own and NULL not in choices(member))
        return f"{key}{'' if is_there else '?'}: {self.type(member)}"

    def array(self, schema: Schema) -> str:
        """A typed array, a tuple or a list."""
        if "x-column" in schema and (typed := ARRAYS.get(column_kind(schema))):
            return typed
        item, length = self.type(schema["items"]), schema.get("minItems", 0)
        if 0 < length <= 4 and length == schema.get("maxItems"):
            return f"[{', '.join([item] * length)}]"
        return f"Array<{item}>"


def operations() -> Iterator[tuple[str, str, Schema]]:
    """The method, the path below the world and the description of each operation on a world."""
    for path, methods in DOCUMENT["paths"].items():
        for method, described in methods.items():
            if path != WORLDS and "200" in described["responses"]:
                yield method.upper(), path.removeprefix(f"{WORLDS}/{{world}}"), described


def request_model(described: Schema) -> Schema:
    """All of an operation's fields as one object, whether they go in the URL or in the body."""
    body = described.get("requestBody", {})
    content = body.get("content", {})
    model = content.get(Format.MSGPACK, {}).get("schema", {})
    model = MODELS.get(model_name(model), model)
    fields, required = dict(model.get("properties", {})), list(model.get("required", ()))
    if file := content.get("application/octet-stream"):
        fields[FILE] = file["schema"]
        required += [] if model else [FILE]
    for parameter in described["parameters"][1:]:
        fields.setdefault(parameter["name"], parameter["schema"])
        required += [parameter["name"]] * parameter["required"]
    return {"description": described["description"], "properties": fields, "required": required}


def route(method: str, path: str, described: Schema, request: Schema, reply: Schema) -> Schema:
    """A `Route` of src/calls.ts."""
    query = [each for each in described["parameters"] if each["in"] == "query"]
    return {
        "method": method,
        "path": path,
        "writes": described["tags"] == ["Changes"],
        "guarded": "request_id" in request["properties"],
        "commas": [each["name"] for each in query if each.get("explode") is False],
        "request": layout(request),
        "reply": {} if described["operationId"] == BATCH else layout(reply),
    }


def modules() -> dict[str, str]:
    """The text of each file, by its name."""
    requests, replies = Requests(), Replies()
    routes, types, methods = [], [], []
    for method, path, described in operations():
        name, request = described["operationId"], request_model(described)
        reply = described["responses"]["200"]["content"][Format.MSGPACK]["schema"]
        camel = re.sub("_(.)", lambda found: found[1].upper(), name)
        sent = "Record<string, never>"
        if request["properties"]:
            sent = "requests." + requests.declare(camel[0].upper() + camel[1:], request)
        got = "replies." + replies.type(reply)
        routes.append(f"  {name}: {json.dumps(route(method, path, described, request, reply))},\n")
        types.append(f"  {name}: {{ request: {sent}; reply: {got} }};\n")
        if name != BATCH:
            methods.append(
                f"\n{comment(described['summary'] + '.', '  ')}"
                f"  {camel}(request: {sent}{'' if request['required'] else ' = {}'}, "
                f"options?: CallOptions): Promise<{got}> {{\n"
                f'    return this.perform("{name}", request, options);\n  }}\n'
            )
    for name in ("WorldList", "Problem"):
        replies.declare(name, MODELS[name])
    events = "".join(
        f'\n  | ({{ type: "{kind}" }} & replies.{replies.declare(name, MODELS[name])})'
        for kind, name in EVENTS.items()
    )
    return {
        "requests.ts": requests.text(),
        "replies.ts": replies.text().lstrip(),
        "operations.ts": OPERATIONS.format(
            name=NAME_PATTERN,
            routes="".join(routes),
            types="".join(types),
            events=events,
            event_types=json.dumps(list(EVENTS)),
            methods="".join(methods),
        ),
    }


OPERATIONS = """\
import type {{ Route }} from "../calls.js";
import type {{ CallOptions }} from "../transport.js";
import type * as replies from "./replies.js";
import type * as requests from "./requests.js";

export const NAME = /{name}/;

export const EVENT_TYPES = {event_types};

export type WorldEvent ={events};

export interface Operations {{
{types}}}

export const ROUTES: Record<keyof Operations, Route> = {{
{routes}}};

export abstract class Methods {{
  protected abstract perform<Name extends keyof Operations>(
    name: Name,
    request: Operations[Name]["request"],
    options?: CallOptions,
  ): Promise<Operations[Name]["reply"]>;
{methods}}}
"""


def main() -> None:
    """Write or check the files."""
    for name, text in modules().items():
        path = FOLDER / name
        if sys.argv[1:] != ["--check"]:
            path.write_text(HEADER + text, "utf-8")
        elif not path.exists() or path.read_text("utf-8") != HEADER + text:
            sys.exit(f"{path} is stale: run `make generate`")


if __name__ == "__main__":
    main()
