"""Finds the JSON in what a model or an agent answered."""

import json
import re
from typing import Any

from orchestrator.system.errors import InvalidAnswer

_MOST_STARTS_TRIED = 200


def json_in(answer: str, telltale: set[str]) -> dict[str, Any]:
    """The last object with one of these keys, amid prose or in a code block."""
    decoder, found, first_error = json.JSONDecoder(strict=False), None, None
    end = failures = 0
    for start in (match.start() for match in re.finditer(r'\{\s*"', answer)):
        if start < end or failures == _MOST_STARTS_TRIED:
            continue
        try:
            value, end = decoder.raw_decode(answer, start)
        except (ValueError, RecursionError) as error:
            failures, first_error = failures + 1, first_error or error
            # An object inside the broken one is no answer of its own.
            end = getattr(error, "pos", len(answer))
            continue
        found = value if telltale & value.keys() else found
    if found is None:
        wanted = " or ".join(f'"{key}"' for key in sorted(telltale))
        broken = f" Its JSON is broken: {first_error}." if first_error else ""
        raise InvalidAnswer(f"The answer holds no JSON object with {wanted}.{broken}")
    return dict(found)
