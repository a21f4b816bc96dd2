"""Writes the agent's proposal into the config's text, and finds what needs the user's leave."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import msgspec

from orchestrator.adapters.models.protocol import json_in
from orchestrator.core.secrets import MASK
from orchestrator.core.settings import folded_key
from orchestrator.system.commandline import simple_commands
from orchestrator.system.config import Config
from orchestrator.system.errors import InvalidAnswer
from orchestrator.system.files import BOM, to_json
from orchestrator.system.jsonedit import set_member, spans
from orchestrator.system.redaction import find_secrets, redact_output

KEYS = ("setupCommands", "qualityChecks", "env", "copyFiles")
_LONGEST_LINE = 80

_OWN_PORT = r"""["']?\$\{?COMPOUND_(?:\w+_)?PORT\b\}?"""
_LOOPBACK = r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\]?)"
_OWN_ADDRESS = re.compile(
    rf"(?:[\w+:]+://)?(?:[^\s/@]*@)?(?:{_LOOPBACK}|tcp\({_LOOPBACK}):{_OWN_PORT}"
    rf"|(?i:(?:-h|-*host)[ =]?){_LOOPBACK}(?=.*{_OWN_PORT})"
)
_ADDRESS = re.compile(
    rf"(?<![\w+])(?!sqlite|file:)[\w+]+://|{_LOOPBACK}|\b\d+(?:\.\d+){{3}}\b|[a-z][\w.-]*:\d{{2,5}}\b"
    r"|\.sock\b|/run/|\b(?:host|server|dbname|data source)=|--host\b",
    re.IGNORECASE,
)
_NAMES_A_SERVICE = re.compile(
    r"(?:HOST|HOSTNAME|SERVERS?|ADDR(?:ESS)?|ENDPOINT|(?:^|(?<=_)|(?<=PG|DB))PORT|SOCKET)$",
    re.IGNORECASE,
)
_CLIENTS = {"psql", "createdb", "dropdb", "mysql", "mysqladmin", "mariadb", "redis-cli", "mongosh"}
_CONTAINER_TOOLS = {"docker", "docker-compose", "podman"}


class _Proposal(msgspec.Struct, rename="camel"):
    """Other keys of the answer are ignored."""

    setup_commands: list[str] | None = None
    quality_checks: list[str] | None = None
    env: dict[str, str | int | float | bool | None] | None = None
    copy_files: list[str] | None = None


def settings_of(config: Config) -> dict[str, Any]:
    """The four keys. None stands for what is detected."""
    values = (config.setup_commands, config.quality_checks, dict(config.env), config.copy_files)
    return dict(zip(KEYS, json.loads(json.dumps(values)), strict=True))


def with_proposal(text: str, config: Config, answer: str) -> str:
    """`text` is that of `config`. A list replaces the one there, and `env` is merged."""
    try:
        proposal = msgspec.convert(json_in(answer, set(KEYS)), _Proposal)
    except msgspec.ValidationError as error:
        raise InvalidAnswer(f"{error}.") from error
    bom, body = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    document, current = json.loads(body), settings_of(config)
    known = [*config.env.values(), *(config.setup_commands or ()), *(config.quality_checks or ())]
    for key, value in msgspec.to_builtins(proposal).items():
        spellings = (name for name in document if folded_key(name) == folded_key(key))
        written = key if key in document else next(spellings, key)
        if isinstance(value, dict):
            before = document.get(written) or {}
            value = before | {name: _unmasked(item, known) for name, item in value.items()}
            value = {name: item for name, item in value.items() if item is not None}
        else:
            before, value = current[key], value and [_unmasked(item, known) for item in value]
        if value is not None and value != before:
            body = _with_member(body, written, value)
    return bom + (body if document else to_json(json.loads(body)))


def _unmasked(value: object, known: list[str]) -> object:
    """The agent saw the config with its secrets masked, and may repeat a value as it saw it."""
    if not isinstance(value, str) or value in known:
        return value
    if original := next((text for text in known if redact_output(text) == value), None):
        return original
    if MASK in value or any(find_secrets(value)):
        raise InvalidAnswer("It holds a secret, and the config is committed. Use a dummy value.")
    return value


def _with_member(text: str, key: str, value: object) -> str:
    """As a formatter would, it gives a long value a line for each item."""
    text = set_member(text, [], key, value)
    ((start, end),) = spans(text, [[key]])
    line = text[text.rfind("\n", 0, start) + 1 : end]
    if len(line) < _LONGEST_LINE or not (indent := re.match(r"[ \t]+", line)):
        return text
    line_end = "\r\n" if "\r\n" in text else "\n"
    spread = to_json(value, indent[0]).rstrip().replace("\n", line_end + indent[0])
    return text[:start] + spread + text[end:]


def needing_leave(old: Config, new: Config) -> Iterator[str]:
    """Each thing that would reach beyond the tree, in words that follow "May compound"."""
    for name in new.copy_files:
        if name not in old.copy_files:
            yield f"copy {name} from your checkout into each tree, where the agent can read it"
    for name, value in new.env.items():
        if old.env.get(name) != value and _is_an_outside_address(name, new.env):
            yield f"run setup and the checks with {name}={value}, which may be a service of yours"
    for name, value in old.env.items():
        if name not in new.env and (_ADDRESS.search(value) or _NAMES_A_SERVICE.search(name)):
            yield f"drop {name}, without which the checks may turn to a service of yours"
    earlier = {*(old.setup_commands or ()), *(old.quality_checks or ())}
    for line in (*(new.setup_commands or ()), *(new.quality_checks or ())):
        if line not in earlier and _reaches_a_service(line, new.env):
            yield f"run `{line}`, which may reach a service outside the tree"


def _is_an_outside_address(name: str, env: Mapping[str, str]) -> bool:
    value = env[name]
    if not _NAMES_A_SERVICE.search(name):
        return _holds_an_outside_address(value)
    if re.fullmatch(_LOOPBACK, value):  # With a port of the tree's beside it, as PGHOST has PGPORT.
        return not re.fullmatch(_OWN_PORT, env.get(_NAMES_A_SERVICE.sub("PORT", name), ""))
    return not (re.fullmatch(_OWN_PORT, value) or _OWN_ADDRESS.fullmatch(value))


def _holds_an_outside_address(text: str) -> bool:
    return bool(_ADDRESS.search(_OWN_ADDRESS.sub("", text)))


def _reaches_a_service(line: str, env: Mapping[str, str]) -> bool:
    programs = {PurePosixPath(words[0]).name for words in simple_commands(line)}
    variables = dict(re.findall(r"(?<![\w-])([A-Z_]+)=(\S+)", line))
    # A client that is told no port turns to the user's own server.
    told = [line, *(env[name] for name in env if name in line or name.endswith("PORT"))]
    return bool(
        programs & _CONTAINER_TOOLS
        or (programs & _CLIENTS and not re.search(_OWN_PORT, " ".join(told)))
        or any(_is_an_outside_address(name, variables) for name in variables)
        or _holds_an_outside_address(re.sub(r"(?<![\w-])[A-Z_]+=\S+", "", line))
    )
