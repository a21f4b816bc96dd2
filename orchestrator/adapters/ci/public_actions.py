"""What the well-known actions of GitHub's marketplace come to."""

import re
import shlex
from collections.abc import Mapping

from orchestrator.adapters.ci.jobs import CiService, CiToolchain

_VERSION_INPUT = re.compile(r"(node|bun|python|go|ruby|php|java|swift)-version")
_SERVER = re.compile(r"postgres|postgis|mysql|mariadb|redis|valkey|mongo|elasticsearch|rabbitmq")


def script_of(action: str, inputs: Mapping[str, str]) -> str:
    """The commands that it runs, if it does no more than that."""
    args, version = inputs.get("args", ""), inputs.get("version", "").removeprefix("v")
    pin = f"=={version}" if re.fullmatch(r"[\d.]+", version) else ""
    source = inputs.get("src", ".")
    match action:
        case "actions-rs/cargo":
            line = f"cargo {inputs.get('command', '')} {args}"
        case "actions-rs/clippy-check":
            line = f"cargo clippy {args}"
        case "gradle/gradle-build-action" if inputs.get("arguments"):
            line = f"./gradlew {inputs['arguments']}"
        case "golangci/golangci-lint-action":
            line = f"golangci-lint run {args}"
        case "astral-sh/ruff-action" | "chartboost/ruff-action":
            install = f"python -m pip install ruff{pin} && " if pin else ""
            line = f"{install}ruff {args or 'check'} {source}"
        case "psf/black":
            install = f"python -m pip install black{pin} && " if pin else ""
            line = f"{install}black {inputs.get('options', '--check')} {source}"
        case "pre-commit/action":
            line = "pre-commit run --all-files"
        case "nick-fields/retry" | "nick-invision/retry":
            return inputs.get("command", "")
        case _:
            return ""
    folder = inputs.get("working-directory")
    return (f"cd {shlex.quote(folder)} && " if folder else "") + " ".join(line.split())


def toolchains_of(action: str, inputs: Mapping[str, str]) -> list[CiToolchain]:
    named = [(_VERSION_INPUT.fullmatch(name), text) for name, text in inputs.items()]
    found = [CiToolchain(tool[1], line) for tool, text in named if tool for line in text.split()]
    if "toolchain" in action and "toolchain" in inputs:
        found.append(CiToolchain("rust", inputs["toolchain"]))
    return found


def services_of(action: str, inputs: Mapping[str, str]) -> list[CiService]:
    server = _SERVER.search(action.partition("/")[2])
    if server is None:
        return []
    # Each action spells them its own way: "username", "mysql user", "postgresql db".
    env = {
        f"{server[0].upper()}_{name}": text
        for key, text in inputs.items()
        for name, spelling in (("USER", "user"), ("PASSWORD", "password"), ("DB", r"db$|database"))
        if re.search(spelling, key)
    }
    ports = tuple(text for key, text in inputs.items() if key.endswith("port"))
    return [CiService(server[0], (), ports, env)]
