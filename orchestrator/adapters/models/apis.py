"""The two model APIs, with their retries."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from orchestrator.adapters.models.protocol import Completion, KeyRefused
from orchestrator.adapters.prices import anthropic_tokens, chat_tokens, reported_usd
from orchestrator.core.text import one_line, shorten
from orchestrator.system.authorization import authorization, fits_in_a_header
from orchestrator.system.errors import BadEnvironment

TIMEOUT_SECONDS = 300
_TRIES = 3
_LONGEST_WAIT_SECONDS = 60


class _ApiModel(ABC):
    def __init__(self, provider: str, url: str, key_name: str, key: str, model: str) -> None:
        self.name = f"{provider} ({model})"
        self.url = url
        self.key_name = key_name
        self.id = model
        self._key = key

    @abstractmethod
    def _request(self, prompt: str, schema: dict[str, Any]) -> Completion:
        """One try. Raises _RequestFailed."""

    def complete(
        self, prompt: str, schema: dict[str, Any], on_timeout: Callable[[], None]
    ) -> Completion:
        """The SDK's retries will not do, since they obey Retry-After however long it is."""
        if not fits_in_a_header(self._key):
            raise KeyRefused(f"{self.key_name} holds a character that no key has.", "Set it again.")
        attempt = 0
        while True:
            attempt += 1
            try:
                return self._request(prompt, schema)
            except _RequestFailed as failure:
                if isinstance(failure, _RequestTimedOut):
                    on_timeout()
                time.sleep(self._wait_after(failure, attempt))

    def _wait_after(self, failure: "_RequestFailed", attempt: int) -> int:
        """The seconds until the next try. It raises where another try is of no use."""
        status, told = failure.status, failure.retry_after or ""
        if failure.is_refusal:
            raise KeyRefused(
                f"{self.name} answered {status}: {failure}",
                f"Check {self.key_name} in the environment and in .env.local, and its account.",
            ) from None
        wait = int(told) if told.isdecimal() else attempt
        may_pass = status is None or status in (408, 409, 429) or status >= 500
        if not may_pass or attempt == _TRIES or wait > _LONGEST_WAIT_SECONDS:
            what = f"answered {status}" if status else "could not be reached"
            raise BadEnvironment(f"{self.name} {what}: {failure}", _fix(status)) from None
        return wait


class AnthropicModel(_ApiModel):
    """Anthropic's Messages API, through its SDK."""

    def _request(self, prompt: str, schema: dict[str, Any]) -> Completion:
        import anthropic

        client = anthropic.Anthropic(
            api_key=self._key, base_url=self.url, max_retries=0, timeout=TIMEOUT_SECONDS
        )
        try:
            message = client.messages.create(
                model=self.id,
                max_tokens=16_000,
                messages=[{"role": "user", "content": prompt}],
                output_config={"format": {"type": "json_schema", "schema": schema}},
            )
            text = "".join(block.text for block in message.content if block.type == "text")
            tokens = anthropic_tokens(message.to_dict(warnings=False).get("usage"))
        except anthropic.APITimeoutError as error:
            raise _RequestTimedOut(None, error.message) from error
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise _RequestFailed(error.status_code, error.message, retry_after) from error
        except anthropic.APIError as error:
            raise _RequestFailed(None, error.message) from error
        except (AttributeError, TypeError, ValueError) as error:  # The SDK passes any 200 on.
            raise _RequestFailed(200, "the reply is not a message") from error
        finished = message.stop_reason in ("end_turn", "stop_sequence")
        return Completion(text, tokens, cut_short=None if finished else str(message.stop_reason))


class ChatModel(_ApiModel):
    """OpenAI's Chat Completions API, which OpenRouter and gateways speak too."""

    def __init__(self, provider: str, base_url: str, key_name: str, key: str, model: str) -> None:
        super().__init__(provider, base_url.rstrip("/") + "/chat/completions", key_name, key, model)
        self._takes_schema = True

    def _request(self, prompt: str, schema: dict[str, Any]) -> Completion:
        import requests

        body: dict[str, Any] = {
            "model": self.id,
            "messages": [{"role": "user", "content": prompt}],
        }
        if self._takes_schema:
            described = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        auth = authorization(f"Bearer {self._key}")
        try:
            response = requests.post(self.url, json=body, auth=auth, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            kind = _RequestTimedOut if isinstance(error, requests.ReadTimeout) else _RequestFailed
            raise kind(None, f"{type(error).__name__} at {self.url}") from error
        if response.status_code in (400, 422) and self._takes_schema:
            self._takes_schema = False  # Not every model behind a gateway takes one.
            return self._request(prompt, schema)
        if not response.ok:
            raise _RequestFailed(
                response.status_code, response.text, response.headers.get("retry-after")
            )
        try:
            reply = response.json()
            choice = reply["choices"][0]
            text, reason = choice["message"]["content"] or "", choice.get("finish_reason")
            usage = reply.get("usage") or {}
            cost = _reported_cost(usage)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise _RequestFailed(200, f"the reply is not a completion: {response.text}") from error
        return Completion(
            str(text),
            chat_tokens(usage),
            cost,
            reason if reason in ("length", "content_filter") else None,
        )


class _RequestFailed(Exception):
    """`status` is None where the service could not be reached."""

    def __init__(self, status: int | None, message: str, retry_after: str | None = None) -> None:
        super().__init__(shorten(one_line(message), 300))
        self.status = status
        self.retry_after = retry_after
        # OpenAI tells of an empty account with a 429, and Anthropic with a 400.
        self.is_refusal = status in (401, 402, 403) or any(
            words in message for words in ("insufficient_quota", "credit balance is too low")
        )


class _RequestTimedOut(_RequestFailed):
    """The service may have done the work all the same."""


def _reported_cost(usage: dict[str, Any]) -> float | None:
    """With the user's own key for the provider, a gateway's `cost` is only its fee."""
    cost = reported_usd(usage.get("cost"))
    if cost is None or not usage.get("is_byok"):
        return cost
    upstream = reported_usd((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return cost + upstream if upstream else None


def _fix(status: int | None) -> str:
    without = 'With "providerKeys": [] the agent does this work.'
    if status in (400, 404):
        return f'Check the account, and the model in "models": {{"analyze": …}}. {without}'
    return f"Try again later. {without}"
