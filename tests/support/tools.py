"""The real programs that `.ci/install-tools` installs. A machine's own agent is never used."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
_TOOLS = ROOT / ".tools"
SAMPLES = ROOT.parent / "shared/samples"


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


def system_program(name):
    return _required(name, shutil.which(name))
