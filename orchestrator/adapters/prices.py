"""What tokens cost, by the table that genai-prices bundles. It is never updated over the net."""

import math
from contextlib import suppress
from dataclasses import astuple, dataclass

CHARACTERS_A_TOKEN = 3
"""For text whose tokens nobody has counted. Code comes near it, and prose has more."""
# After the model's own maker: who else has names of their own for it.
_RESELLERS = ("openrouter", "aws", "google")
_MOST_TOKENS = 10**15


@dataclass(frozen=True)
class Tokens:
    """No token is in two of these."""

    fresh: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_for_an_hour: int = 0
    output: int = 0

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def beyond(self, other: "Tokens") -> "Tokens":
        return Tokens(*(max(0, a - b) for a, b in zip(astuple(self), astuple(other), strict=True)))


# For a model that the table lacks. It is above the usual price of each agent's default model.
_CAUTIOUS_USD_A_MILLION = Tokens(
    fresh=10, cache_read=1, cache_write=13, cache_write_for_an_hour=20, output=50
)


def anthropic_tokens(usage: object) -> Tokens:
    """From the `usage` of Anthropic's API, whose `input_tokens` leaves the cached ones out."""
    written = _count(usage, "cache_creation_input_tokens")
    for_an_hour = _count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    return Tokens(
        fresh=_count(usage, "input_tokens"),
        cache_read=_count(usage, "cache_read_input_tokens"),
        cache_write=max(0, written - for_an_hour),
        cache_write_for_an_hour=for_an_hour,
        output=_count(usage, "output_tokens"),
    )


def chat_tokens(usage: object) -> Tokens:
    """From the `usage` of a Chat Completion."""
    return openai_tokens(
        _count(usage, "prompt_tokens"),
        _count(usage, "prompt_tokens_details", "cached_tokens"),
        _count(usage, "prompt_tokens_details", "cache_write_tokens"),
        _count(usage, "completion_tokens"),
    )


def codex_tokens(usage: object) -> Tokens:
    return openai_tokens(
        _count(usage, "input_tokens"),
        _count(usage, "cached_input_tokens"),
        _count(usage, "cache_write_input_tokens"),
        _count(usage, "output_tokens"),
    )


def acp_tokens(usage: object, has_thoughts_apart: bool = False) -> Tokens:
    """The Agent Client Protocol counts as OpenAI does, and requires only the total."""
    output = _count(usage, "outputTokens")
    return openai_tokens(
        _count(usage, "inputTokens") or _count(usage, "totalTokens") - output,
        _count(usage, "cachedReadTokens"),
        _count(usage, "cachedWriteTokens"),
        output + _count(usage, "thoughtTokens") * has_thoughts_apart,
    )


def openai_tokens(given: int, cache_read: int, cache_write: int, output: int) -> Tokens:
    """OpenAI's input holds the cached tokens, and its output those of reasoning."""
    return Tokens(max(0, given - cache_read - cache_write), cache_read, cache_write, 0, output)


def _count(usage: object, *path: str) -> int:
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return min(max(0, usage), _MOST_TOKENS) if type(usage) is int else 0


def reported_usd(value: object) -> float | None:
    """A service's own figure, if it is an amount at all."""
    with suppress(OverflowError):
        if isinstance(value, int | float) and math.isfinite(value) and value >= 0:
            return float(value)
    return None


def price(tokens: Tokens, model: str | None) -> float:
    """In dollars, as one request: some models charge more for a long one."""
    if not tokens:
        return 0
    if model and (listed := _list_price(tokens, model)):
        return listed
    rates = astuple(_CAUTIOUS_USD_A_MILLION)
    return float(sum(n * rate for n, rate in zip(astuple(tokens), rates, strict=True))) / 1e6


def load_table() -> None:
    """It takes half a second, in which a call would spend unwatched."""
    price(Tokens(fresh=1), "gpt-5")


def _list_price(tokens: Tokens, model: str) -> float:
    """0 also where the table has the model's name and no price for it."""
    from genai_prices import Usage, calc_price

    written = tokens.cache_write + tokens.cache_write_for_an_hour
    usage = Usage(
        input_tokens=tokens.fresh + tokens.cache_read + written,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=written,
        cache_write_1h_tokens=tokens.cache_write_for_an_hour,
        output_tokens=tokens.output,
    )
    for provider in (None, *_RESELLERS):
        with suppress(LookupError, ValueError):
            return float(calc_price(usage, model, provider_id=provider).total_price)
    return 0
