"""Model APIs, chosen by the same variables and in the same order as in compound-product."""

from collections.abc import Mapping

from orchestrator.adapters.models.anthropic_api import AnthropicModel
from orchestrator.adapters.models.chat_api import ChatModel
from orchestrator.adapters.models.protocol import Model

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
