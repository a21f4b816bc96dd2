"""What every model adapter offers, and the retries that they share."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from orchestrator.adapters.prices import Tokens
from orchestrator.core.text import one_line, shorten
from orchestrator.system.errors import BadEnvironment, InvalidAnswer

TIMEOUT_SECONDS = 300
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60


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


class Model(Protocol):
    name: str
    id: str
    """As its provider knows it."""

    def complete(
        self, prompt: str, schema: dict[str, Any], on_timeout: Callable[[], None]
    ) -> Completion:
        """`on_timeout` is called for each request that was sent and got no answer in time."""


class Refused(Exception):
    """`status` is None where the service could not be reached."""

    def __init__(self, status: int | None, message: str, retry_after: str | None = None) -> None:
        super().__init__(shorten(one_line(message), 300))
        self.status = status
        self.retry_after = retry_after


class TimedOut(Refused):
    """The service may have done the work all the same."""


def with_retries(
    request: Callable[[], Completion], name: str, key_name: str, on_timeout: Callable[[], None]
) -> Completion:
    """Our own, because the SDK obeys Retry-After however long it is."""
    attempt = 0
    while True:
        attempt += 1
        try:
            return request()
        except Refused as refusal:
            if isinstance(refusal, TimedOut):
                on_timeout()
            status, told = refusal.status, refusal.retry_after or ""
            wait = int(told) if told.isdecimal() else attempt
            passing = status is None or status in (408, 409, 429) or status >= 500
            if not passing or attempt == _TRIES or wait > _LONGEST_WAIT_SECONDS:
                what = f"answered {status}" if status else "could not be reached"
                raise BadEnvironment(f"{name} {what}: {refusal}", _fix(status, key_name)) from None
            time.sleep(wait)


def _fix(status: int | None, key_name: str) -> str:
    without = f"Unset {key_name} to let the agent do the analysis."
    if status in (401, 402, 403):
        return f"Check {key_name} in the environment and in .env.local. {without}"
    if status in (400, 404):
        return f'Check the account, and the model in "models": {{"analyze": …}}. {without}'
    return f"Try again later. {without}"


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
