"""The real programs that `.ci/install-tools` installs. A machine's own agent is never used."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from orchestrator.adapters.sandbox.confining import obstacle

ROOT = Path(__file__).parents[2]
_TOOLS = ROOT / ".tools"
SAMPLES = ROOT.parent / "shared/samples"
MCP_SERVER = [sys.executable, "-I", str(ROOT / "tests/support/mcp_server.py")]
needs_sandbox = pytest.mark.skipif(bool(obstacle()), reason="this machine cannot confine")


def _required(name, path):
    if path and Path(path).exists():
        return Path(path)
    if os.environ.get("REQUIRE_TOOLS"):
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed; see .ci/install-tools")


def npm_program(name):
    return _required(name, _TOOLS / "npm/node_modules/.bin" / name)


def npm_file(name):
    return _required(name, _TOOLS / "npm/node_modules" / name)


def gitea_program():
    return _required("gitea", _TOOLS / "gitea/bin/gitea")


def postgres_programs():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    return _required("PostgreSQL", initdb).parent


def system_program(name):
    return _required(name, shutil.which(name))


def tool_program(environment, name):
    """From one of the conda environments."""
    return _required(name, _TOOLS / environment / "bin" / name)
