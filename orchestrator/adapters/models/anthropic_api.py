"""Anthropic's Messages API, through its SDK."""

from collections.abc import Callable
from typing import Any

from orchestrator.adapters.models.protocol import (
    TIMEOUT_SECONDS,
    Completion,
    Refused,
    TimedOut,
    with_retries,
)
from orchestrator.adapters.prices import anthropic_tokens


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
