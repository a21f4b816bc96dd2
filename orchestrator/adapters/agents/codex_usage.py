"""Prices Codex's tokens.

Its events name no model, and count tokens only at the end. Its log has both for each reply.
"""

import re

from orchestrator.adapters.agents.metering import Metering
from orchestrator.adapters.agents.protocol import parse_event
from orchestrator.adapters.prices import Tokens, codex_tokens, openai_tokens, price
from orchestrator.core.text import printable

_LOGGER = "codex_otel.trace_safe"
WITH_USAGE_LOG = (
    "/bin/sh",
    "-c",
    'export RUST_LOG="${RUST_LOG:-error},' + _LOGGER + '[{input_token_count}]=info"; exec "$@"',
    "codex",
)
"""Goes before Codex's command line."""
_COUNT = re.compile(r"(?<!\S)(\w+)_token_count=(\d{1,15})")
_MODEL = re.compile(r'(?<!\S)model="?([^\s"]+)')


class CodexUsage:
    def __init__(self, model: str | None) -> None:
        """`model` is the one that it was asked to use, if any."""
        self._model = model
        self._logged, self._logged_usd = Tokens(), 0.0
        self._total = Tokens()

    @property
    def metering(self) -> Metering:
        return Metering.AS_IT_WORKS if self._logged else Metering.AT_THE_END

    @property
    def usd(self) -> float:
        return self._logged_usd + price(self._total.beyond(self._logged), self._model)

    def feed(self, line: bytes, is_stderr: bool) -> bool:
        if is_stderr:
            return self._read_log(printable(line.decode(errors="replace")))
        if (event := parse_event(line)).get("type") == "turn.completed":
            self._total = codex_tokens(event.get("usage"))
        return False

    def _read_log(self, line: str) -> bool:
        entry = line.partition(f" {_LOGGER}: ")[2]
        counts = {kind: int(number) for kind, number in _COUNT.findall(entry)}
        if "input" not in counts:
            return False
        kinds = ("input", "cached", "cache_write", "output")
        tokens = openai_tokens(*(counts.get(kind, 0) for kind in kinds))
        self._model = named[1] if (named := _MODEL.search(entry)) else self._model
        self._logged += tokens
        self._logged_usd += price(tokens, self._model)
        return True
