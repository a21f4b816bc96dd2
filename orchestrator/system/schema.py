"""Checks values against the JSON Schemas in `schemas/`."""

import json
import re
from functools import cache
from typing import Any

from orchestrator.core.text import shorten
from orchestrator.system.resources import resource

_MOST_REPORTED = 8
_REMARKS = {"$schema", "$defs", "$comment", "title", "description", "default", "examples"}
_TYPES = {
    "object": (dict,), "array": (list,), "string": (str,), "boolean": (bool,),
    "null": (type(None),), "integer": (int,), "number": (int, float),
}  # fmt: skip


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(resource("schemas", f"{name}.schema.json").read_bytes())
    return schema


def violations(value: Any, schema: dict[str, Any]) -> list[str]:
    """One sentence for each place where the value does not fit."""
    if plainly_fits(value, schema, schema):
        return []
    from jsonschema import Draft202012Validator

    found = []
    for error in Draft202012Validator(schema).iter_errors(value):
        place = error.json_path.removeprefix("$").removeprefix(".") or "the top level"
        message = error.message.replace(repr(error.instance), shorten(repr(error.instance), 60))
        if error.validator == "pattern" and error.validator_value == r"\S":
            message = "it is blank"
        found.append(f"{place}: {message}")
        if len(found) == _MOST_REPORTED:
            break
    return found


def plainly_fits(value: Any, schema: Any, root: dict[str, Any]) -> bool:
    """Spares good input the import of jsonschema, which takes longer than most commands do.

    False is no verdict: it is also the answer to a keyword that is not known here.
    """
    if isinstance(schema, bool):
        return schema
    return all(_meets(value, word, schema, root) for word in schema if word not in _REMARKS)


def _meets(value: Any, word: str, schema: dict[str, Any], root: dict[str, Any]) -> bool:
    rule, kind = schema[word], type(value)
    members, is_number = value if isinstance(value, dict) else {}, isinstance(value, int | float)
    match word:
        case "type":
            return any(kind in _TYPES[name] for name in ([rule] if type(rule) is str else rule))
        case "enum" | "const":
            options = rule if word == "enum" else [rule]
            return kind not in (list, dict) and any(type(o) is kind and o == value for o in options)
        case "$ref":
            return plainly_fits(value, root.get("$defs", {}).get(rule[8:], False), root)
        case "anyOf":
            return any(plainly_fits(value, option, root) for option in rule)
        case "required":
            return not isinstance(value, dict) or all(key in value for key in rule)
        case "properties":
            return all(
                plainly_fits(v, rule[key], root) for key, v in members.items() if key in rule
            )
        case "additionalProperties":
            named = schema.get("properties", ())
            return all(plainly_fits(v, rule, root) for k, v in members.items() if k not in named)
        case "items":
            return not isinstance(value, list) or all(plainly_fits(v, rule, root) for v in value)
        case "pattern":
            return not isinstance(value, str) or bool(re.search(rule, value))
        case "maxLength" | "maxItems":
            return not isinstance(value, str | list) or bool(len(value) <= rule)
        case "minimum":
            return not is_number or bool(value >= rule)
        case "exclusiveMinimum":
            return not is_number or bool(value > rule)
        case "maximum":
            return not is_number or bool(value <= rule)
    return False
