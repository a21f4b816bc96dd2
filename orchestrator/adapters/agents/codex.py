"""Codex."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from orchestrator.adapters.agents.codex_transcript import CodexTranscript
from orchestrator.adapters.agents.codex_usage import WITH_USAGE_LOG
from orchestrator.adapters.agents.logins import codex_home
from orchestrator.adapters.agents.protocol import Call, program
from orchestrator.adapters.stacks import manifests
from orchestrator.system import process
from orchestrator.system.errors import BadEnvironment

_PACKAGE = "@openai/codex"


class Codex:
    name = "codex"
    streams = True
    login_fix = "Run `codex login`, or set CODEX_API_KEY."

    def check_ready(self, variables: Mapping[str, str]) -> None:
        argv = [program("codex", _PACKAGE), "login", "status"]
        # Neither of these needs a login, and `login status` knows nothing of them.
        own_provider = "model_provider" in manifests.read(codex_home().folder / "config.toml")
        if own_provider or variables.get("CODEX_API_KEY"):
            return
        status = process.run(argv, cwd=Path(tempfile.gettempdir()), env=variables, timeout=30)
        if not status.ok and "Not logged in" in status.output:
            raise BadEnvironment("Codex is not logged in.", self.login_fix)

    def command(self, call: Call) -> list[str]:
        argv = [*WITH_USAGE_LOG, program("codex", _PACKAGE), "exec", "--json", "--ephemeral"]
        argv += ["-m", call.model] if call.model else []
        if call.sandboxed:  # Its own cannot start inside ours, which keeps a reader from writing.
            return [*argv, "-s", "danger-full-access", "-"]
        if call.read_only:
            return [*argv, "-s", "read-only", "-"]
        # Installing a dependency and starting a server on COMPOUND_PORT both need the network.
        argv += ["-c", "sandbox_workspace_write.network_access=true"]
        argv += [word for path in call.writable for word in ("--add-dir", str(path))]
        return [*argv, "-s", "workspace-write", "-"]

    def transcript(self) -> CodexTranscript:
        return CodexTranscript()

    def loads_agents_md(self, tree: Path) -> bool:
        return True
