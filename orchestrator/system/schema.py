"""Checks values against the JSON Schemas in `schemas/`."""

import json
from functools import cache
from typing import Any

from orchestrator.core.text import shorten
from orchestrator.system.resources import resource

_MOST_REPORTED = 8


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(resource("schemas", f"{name}.schema.json").read_bytes())
    return schema


def violations(value: Any, schema: dict[str, Any]) -> list[str]:
    """One sentence for each place where the value does not fit."""
    # It is slow to import, and `compound status` often has nothing to check.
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
