"""What can change an install between two runs, though no committed file has."""

import hashlib
import platform
import re
import shlex
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from orchestrator import __version__
from orchestrator.adapters.stacks.installs import Install
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.runner import Runner
from orchestrator.system.commandline import in_folder
from orchestrator.system.files import expand_home
from orchestrator.system.text import digest

_SETTING = re.compile(
    r"(?:p?npm_config|NODE|YARN|BUN|COREPACK|PIP|UV|POETRY|PDM|PIPENV|SETUPTOOLS|CYPRESS|PUPPETEER"
    r"|PLAYWRIGHT|ELECTRON|PRISMA|SHARP)_.*|HUSKY|CC|CXX|(?:C|CXX|LD|ARCH)FLAGS",
    re.IGNORECASE,
)
_FILE_SETTINGS = ("PIP_CONFIG_FILE", "PIP_CONSTRAINT", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG")
_SETTINGS_FILES = (
    "~/.npmrc", "~/.yarnrc", "~/.yarnrc.yml", "~/.bunfig.toml", "~/.pip/pip.conf", "/etc/pip.conf",
    "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "~/Library/Application Support/pip/pip.conf",
)  # fmt: skip
_IN_CONFIG_HOME = ("pip/pip.conf", "uv/uv.toml", "pnpm/rc", "pypoetry/config.toml")


def circumstances(runner: Runner, installs: Sequence[Install], timeout: float) -> str:
    """A digest of the tools' versions, the user's settings for them, and `copyFiles`."""
    tree, variables = runner.tree, runner.variables(Role.SETUP)
    settings = sorted(item for item in variables.items() if _SETTING.fullmatch(item[0]))
    config_home = variables.get("XDG_CONFIG_HOME") or "~/.config"
    names = [*_SETTINGS_FILES, *(f"{config_home}/{name}" for name in _IN_CONFIG_HOME)]
    names += [value for name, value in settings if name.upper() in _FILE_SETTINGS]
    files = [expand_home(name) for name in names]
    for copied in sorted(tree.kept):
        files += [tree.path / copied, *sorted((tree.path / copied).rglob("*"))]
    facts = (
        __version__,
        (platform.system(), platform.machine(), platform.libc_ver()),
        runner.virtualenv.wanted and version("virtualenv"),  # It brings its own pip.
        _versions(runner, installs, timeout),
        settings,
        [_content(path) for path in files if path.is_file()],
    )
    return digest(repr(facts).replace(str(tree.home), ""))


def _versions(runner: Runner, installs: Sequence[Install], timeout: float) -> str:
    """They are asked in the tree, since a version manager's shim answers by the folder."""
    questions = []
    if runner.virtualenv.wanted:
        python = runner.virtualenv.interpreter(runner.variables(Role.SETUP)["PATH"])
        script = "import sys; print(sys.version, sys.base_prefix)"
        questions.append(shlex.join([python, "-Sc", script]))
    for install in installs:
        program = "uv" if re.fullmatch(r"(?:python|pip)3?", install.program) else install.program
        asked = ["node -p process.version+process.arch"] if install.is_node else []
        asked.append(f"{program} --version")
        questions += [in_folder(install.folder, question) for question in asked]
    line = "; ".join(f"({question}) 2>/dev/null" for question in dict.fromkeys(questions))
    return runner.shell(line, Role.SETUP, timeout).stdout


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
