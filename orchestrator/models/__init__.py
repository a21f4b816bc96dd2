"""Model APIs, chosen by the same variables and in the same order as in compound-product."""

from collections.abc import Mapping

from orchestrator.models.anthropic_api import AnthropicModel
from orchestrator.models.chat_api import ChatModel
from orchestrator.models.protocol import Model

PROVIDER_KEYS = (
    "VERCEL_OIDC_TOKEN",
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
)
_ROUTED_MODEL = "anthropic/claude-opus-5.6"


def configured_model(variables: Mapping[str, str], model: str | None) -> Model | None:
    key_name = next((name for name in PROVIDER_KEYS if variables.get(name)), None)
    if key_name is None:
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
