"""OpenAI's Chat Completions API, which OpenRouter and gateways speak too."""

from collections.abc import Callable
from typing import Any

from orchestrator.adapters.models.protocol import (
    TIMEOUT_SECONDS,
    Completion,
    Refused,
    TimedOut,
    with_retries,
)
from orchestrator.adapters.prices import chat_tokens, reported_usd


class ChatModel:
    def __init__(self, provider: str, base_url: str, key_name: str, key: str, model: str) -> None:
        self.name = f"{provider} ({model})"
        self._url = base_url.rstrip("/") + "/chat/completions"
        self._key_name, self._key, self.id = key_name, key, model
        self._takes_schema = True

    def complete(
        self, prompt: str, schema: dict[str, Any], on_timeout: Callable[[], None]
    ) -> Completion:
        return with_retries(
            lambda: self._request(prompt, schema), self.name, self._key_name, on_timeout
        )

    def _request(self, prompt: str, schema: dict[str, Any]) -> Completion:
        import requests

        body: dict[str, Any] = {
            "model": self.id,
            "messages": [{"role": "user", "content": prompt}],
        }
        if self._takes_schema:
            described = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        headers = {"Authorization": f"Bearer {self._key}"}
        try:
            response = requests.post(self._url, json=body, headers=headers, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            kind = TimedOut if isinstance(error, requests.ReadTimeout) else Refused
            raise kind(None, f"{type(error).__name__} at {self._url}") from error
        if response.status_code in (400, 422) and self._takes_schema:
            self._takes_schema = False  # Not every model behind a gateway takes one.
            return self._request(prompt, schema)
        if not response.ok:
            raise Refused(response.status_code, response.text, response.headers.get("retry-after"))
        try:
            reply = response.json()
            choice = reply["choices"][0]
            text, reason = choice["message"]["content"] or "", choice.get("finish_reason")
            usage = reply.get("usage") or {}
            cost = _reported_cost(usage)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Refused(200, f"the reply is not a completion: {response.text}") from error
        return Completion(
            str(text),
            chat_tokens(usage),
            cost,
            reason if reason in ("length", "content_filter") else None,
        )


def _reported_cost(usage: dict[str, Any]) -> float | None:
    """With the user's own key for the provider, a gateway's `cost` is only its fee."""
    cost = reported_usd(usage.get("cost"))
    if cost is None or not usage.get("is_byok"):
        return cost
    upstream = reported_usd((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return cost + upstream if upstream else None
