"""Holds requests and replies to GitHub's own description of its REST API."""

import json
import re
from functools import cache
from urllib.parse import parse_qsl, urlsplit

from jsonschema import Draft4Validator

from support.tools import npm_file

_BLANK = {"array": [], "boolean": False, "integer": 1, "number": 1, "string": ""}


def with_null(node):
    """OpenAPI 3.0's `nullable` is no part of JSON Schema."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


@cache
def description():
    path = npm_file("@octokit/openapi/generated/api.github.com.json")
    return json.loads(path.read_bytes(), object_hook=with_null)


def _resolved(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = description()["components"][kind][name]
    return node


def _validate(value, schema):
    Draft4Validator(schema | {"components": description()["components"]}).validate(value)


def filled(value, schema):
    """The value, with blanks for the keys that the schema requires and it lacks."""
    schema = _resolved(schema)
    if schema.get("title") == "Repository Rule":  # Each kind has keys of its own.
        return value
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return (
            None if value is None and options[0] == {"type": "null"} else filled(value, options[-1])
        )
    if isinstance(value, str):
        return value
    if "properties" in schema:
        known = dict.fromkeys(schema.get("required", ())) | (value or {})
        return {key: filled(item, schema["properties"][key]) for key, item in known.items()}
    if value is None:
        return schema.get("enum", [_BLANK.get(schema.get("type"), {})])[0]
    return [filled(item, schema["items"]) for item in value] if "items" in schema else value


@cache
def _operation(method, path):
    for template, operations in description()["paths"].items():
        pattern = re.sub(r"\{(\w+_(?:id|number))\}", r"\\d+", template)
        if method in operations and re.fullmatch(re.sub(r"\{[\w-]+\}", "[^/]+", pattern), path):
            return operations[method]
    raise AssertionError(f"GitHub has no {method} {path}")


def check_request(request):
    url = urlsplit(request.path)
    operation = _operation(request.method.lower(), url.path)
    known = {item["name"]: item for item in map(_resolved, operation.get("parameters", ()))}
    for name, value in parse_qsl(url.query):
        schema = known[name]["schema"]
        _validate(int(value) if schema["type"] == "integer" else value, schema)
    if "requestBody" in operation:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        _validate(request.body, schema | {"additionalProperties": False})
    return operation


def checked_reply(operation, status, body):
    response = _resolved(operation["responses"][str(status)])
    if "content" not in response:
        return body
    schema = response["content"]["application/json"]["schema"]
    if isinstance(body, list):
        return [_checked(json.dumps(item), json.dumps(schema["items"])) for item in body]
    return _checked(json.dumps(body), json.dumps(schema))


def checked_as(name, value):
    return _checked(json.dumps(value), json.dumps({"$ref": f"#/components/schemas/{name}"}))


@cache
def _checked(value, schema):
    whole = filled(json.loads(value), json.loads(schema))
    _validate(whole, json.loads(schema))
    return whole
