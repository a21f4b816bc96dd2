"""Model APIs, chosen by the same variables and in the same order as in compound-product."""

from collections.abc import Callable, Mapping
from typing import Any

from orchestrator.adapters.models.protocol import (
    TIMEOUT_SECONDS,
    Completion,
    Model,
    Refused,
    TimedOut,
    with_retries,
)
from orchestrator.adapters.prices import anthropic_tokens, chat_tokens, reported_usd

PROVIDER_KEYS = (
    "VERCEL_OIDC_TOKEN",
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
)
_ROUTED_MODEL = "anthropic/claude-opus-5.6"
_SMALL_MODELS = {"ANTHROPIC_API_KEY": "claude-haiku-5-5", "OPENAI_API_KEY": "gpt-5-mini"}
_SMALL_ROUTED_MODEL = "anthropic/claude-haiku-5.5"


def configured_model(variables: Mapping[str, str], model: str | None) -> Model | None:
    key_name = _key_name(variables)
    if not key_name:
        return None
    key = variables[key_name].strip()
    if key_name == "ANTHROPIC_API_KEY":
        return AnthropicModel(key, variables.get("ANTHROPIC_BASE_URL"), model or "claude-opus-5-6")
    if key_name == "OPENAI_API_KEY":
        url = variables.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        return ChatModel("OpenAI", url, key_name, key, model or "gpt-5.2")
    if key_name == "OPENROUTER_API_KEY":
        url = variables.get("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1"
        return ChatModel("OpenRouter", url, key_name, key, model or _ROUTED_MODEL)
    url = variables.get("AI_GATEWAY_URL") or "https://ai-gateway.vercel.sh/v1"
    model = model or variables.get("AI_GATEWAY_MODEL") or _ROUTED_MODEL
    return ChatModel("AI gateway", url, key_name, key, model)


def small_model(variables: Mapping[str, str], preferred: str = "") -> str:
    """A preference may serve many projects, so it counts only where this provider knows it."""
    key_name = _key_name(variables)
    routed, claude = "/" in preferred, preferred.startswith("claude-")
    if key_name not in _SMALL_MODELS:
        return preferred if routed else _SMALL_ROUTED_MODEL
    known = preferred and not routed and claude == (key_name == "ANTHROPIC_API_KEY")
    return preferred if known else _SMALL_MODELS[key_name]


def _key_name(variables: Mapping[str, str]) -> str:
    return next((name for name in PROVIDER_KEYS if variables.get(name)), "")


class AnthropicModel:
    def __init__(self, key: str, base_url: str | None, model: str) -> None:
        self.name = f"Anthropic ({model})"
        self._key, self._base_url, self.id = key, base_url, model

    def complete(
        self, prompt: str, schema: dict[str, Any], on_timeout: Callable[[], None]
    ) -> Completion:
        return with_retries(
            lambda: self._request(prompt, schema), self.name, "ANTHROPIC_API_KEY", on_timeout
        )

    def _request(self, prompt: str, schema: dict[str, Any]) -> Completion:
        import anthropic

        client = anthropic.Anthropic(
            api_key=self._key, base_url=self._base_url, max_retries=0, timeout=TIMEOUT_SECONDS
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
            raise TimedOut(None, error.message) from error
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise Refused(error.status_code, error.message, retry_after) from error
        except anthropic.APIError as error:
            raise Refused(None, error.message) from error
        except (AttributeError, TypeError, ValueError) as error:  # The SDK passes any 200 on.
            raise Refused(200, "the reply is not a message") from error
        finished = message.stop_reason in ("end_turn", "stop_sequence")
        return Completion(text, tokens, cut_short=None if finished else str(message.stop_reason))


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
