"""What every model offers, and how to find the JSON in an answer."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from orchestrator.adapters.prices import Tokens
from orchestrator.system.errors import BadEnvironment, InvalidAnswer

_MOST_STARTS_TRIED = 200


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: Tokens
    cost_usd: float | None = None
    """If the service reports it."""
    cut_short: str | None = None
    """Why the model stopped, if not because it had finished."""

    def whole_text(self) -> str:
        if self.cut_short:
            raise InvalidAnswer(f"The answer was cut short ({self.cut_short}).")
        return self.text


class KeyRefused(BadEnvironment):
    """The key is wrong or has expired, or its account is empty."""


class Model(Protocol):
    name: str
    url: str
    key_name: str
    id: str
    """As its provider knows it."""

    def complete(
        self, prompt: str, schema: dict[str, Any], on_timeout: Callable[[], None]
    ) -> Completion:
        """`on_timeout` is called for each request that was sent and got no answer in time."""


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
