"""Whose key pays for a model: by the same variables and in the same order as compound-product."""

import base64
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from orchestrator.adapters.models.apis import AnthropicModel, ChatModel
from orchestrator.adapters.models.protocol import KeyRefused, Model
from orchestrator.system.config import PROVIDER_KEYS
from orchestrator.system.project import Notify, Project, read_env_file

T = TypeVar("T")


@dataclass(frozen=True)
class _Service:
    name: str
    url_variable: str
    url: str
    model: str
    small_model: str

    def has(self, model: str) -> bool:
        """Told by the shape of the name, which differs from service to service."""
        return bool(model) and _family(model) == _family(self.model)


_ROUTED = ("anthropic/claude-opus-5.6", "anthropic/claude-haiku-5.5")
_GATEWAY = _Service("AI gateway", "AI_GATEWAY_URL", "https://ai-gateway.vercel.sh/v1", *_ROUTED)
_ANTHROPIC = _Service(
    "Anthropic",
    "ANTHROPIC_BASE_URL",
    "https://api.anthropic.com",
    "claude-opus-5-6",
    "claude-haiku-5-5",
)
_SERVICES = {
    "VERCEL_OIDC_TOKEN": _GATEWAY,
    "AI_GATEWAY_API_KEY": _GATEWAY,
    "ANTHROPIC_API_KEY": _ANTHROPIC,
    "OPENAI_API_KEY": _Service(
        "OpenAI", "OPENAI_BASE_URL", "https://api.openai.com/v1", "gpt-5.2", "gpt-6-luna"
    ),
    "OPENROUTER_API_KEY": _Service(
        "OpenRouter", "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1", *_ROUTED
    ),
}


@dataclass
class Providers:
    """The models whose keys are set, in the order in which they are asked."""

    models: list[Model]
    notify: Notify

    def use(self, ask: Callable[[Model], T], otherwise: Callable[[], T] | None = None) -> T:
        """A model whose key is refused gives way to the next, and is not asked again."""
        while self.models or otherwise is None:
            try:
                return ask(self.models[0])
            except KeyRefused as refusal:
                if not (self.models[1:] or otherwise):
                    raise
                refused = self.models.pop(0)
                heir = self.models[0].key_name if self.models else "the agent"
                self.notify(f"{refusal.problem}\n{refused.key_name} gives way to {heir}.")
        return otherwise()


def providers_of(project: Project, phase: str, small: str | None = None) -> Providers:
    """The "default" entry of "models" is not used: it names an agent's model, which an API may
    not know."""
    config = project.config
    models = configured_models(
        project.variables, config.models.get(phase), small, config.provider_keys
    )
    return Providers(models, project.notify)


def configured_models(
    variables: Mapping[str, str],
    named: str | None,
    small: str | None = None,
    key_names: tuple[str, ...] = PROVIDER_KEYS,
) -> list[Model]:
    """`named` is meant for the first key that is set, so another service gets it only if it has
    such a model. With `small` a cheap model will do: the one that it names, or else any."""
    keys = _keys_in(variables, key_names)
    models: list[Model] = []
    for key_name, key in keys.items():
        service = _SERVICES[key_name]
        if named and (service is _SERVICES[next(iter(keys))] or service.has(named)):
            model = named
        elif small is not None:
            model = small if service.has(small) else service.small_model
        else:
            model = (variables.get("AI_GATEWAY_MODEL") if service is _GATEWAY else "") or ""
        url, model = variables.get(service.url_variable) or service.url, model or service.model
        if not _has_expired(key):
            api = AnthropicModel if service is _ANTHROPIC else ChatModel
            models.append(api(service.name, url, key_name, key, model))
    return models


def has_a_key(project: Project) -> bool:
    return bool(_keys_in(project.variables, project.config.provider_keys))


def who_analyses(project: Project) -> str:
    """Who is asked first, whose key pays for that, and who takes over. No key is tried."""
    config, saved = project.config, read_env_file(project.root / ".env.local")
    if config.analyze_command:
        return "by analyzeCommand (not run)"
    models = providers_of(project, "analyze").models
    keys = _keys_in(project.variables, config.provider_keys)
    notes = [
        f"{name} has expired, and is passed over." for name in keys if _has_expired(keys[name])
    ]
    if not models:
        return "\n".join(["by the agent, on its own login", *notes])
    first, *others = models
    place = ".env.local" if first.key_name in saved else "your environment"
    heirs = ", then ".join([*(model.key_name for model in others), "the agent"])
    notes.append(f"The key is not tried. If it is refused, {heirs} takes over.")
    if first.key_name in saved:
        notes.append('If that is your app\'s own key, "providerKeys": [] leaves it to the agent.')
    return "\n".join([f"by {first.name}, paid for by {first.key_name} in {place}", *notes])


def _keys_in(variables: Mapping[str, str], names: tuple[str, ...]) -> dict[str, str]:
    return {name: key for name in names if (key := variables.get(name, "").strip())}


def _family(model: str) -> str:
    return "routed" if "/" in model else "claude" if model.startswith("claude-") else "other"


def _has_expired(key: str) -> bool:
    """A JWT says so itself. The one from `vercel env pull` lasts 12 hours."""
    try:
        _, claims, _ = key.split(".")
        return float(json.loads(base64.urlsafe_b64decode(claims + "=="))["exp"]) < time.time()
    except (ValueError, TypeError, KeyError):
        return False
