"""Runs one setup command, with uv in the place of pip where the result is the same."""

import shlex
import shutil
from collections.abc import Callable

from orchestrator.adapters.stacks.installs import split_setup
from orchestrator.adapters.stacks.pip_settings import for_uv
from orchestrator.adapters.stacks.python import PIP_INSTALL
from orchestrator.core.checks import shell
from orchestrator.gate.trees.environment import Role
from orchestrator.gate.trees.runner import Runner
from orchestrator.system.commandline import in_folder
from orchestrator.system.process import Finished

# With hard links to pnpm's store, an edit in one tree would show in every other.
_PNPM_COPIES = {
    f"{prefix}_config_package_import_method": "clone-or-copy" for prefix in ("npm", "pnpm")
}
_UV_VARIABLES_KEPT = ("UV_CACHE_DIR", "UV_LINK_MODE", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS")


def run_setup_line(runner: Runner, line: str, time_left: Callable[[], float]) -> Finished:
    installs = split_setup([line], runner.virtualenv.wanted).installs
    if [one.line for one in installs if one.command.startswith(f"{PIP_INSTALL} ")] != [line]:
        variables = _PNPM_COPIES if "pnpm" in line else {}
        return runner.run(shell(line), Role.SETUP, time_left(), variables=variables)
    folder, arguments = installs[0].folder, installs[0].words[len(PIP_INSTALL.split()) :]

    def run(argv: list[str], variables: dict[str, str]) -> Finished:
        spelled = in_folder(folder, shlex.join([*argv, *arguments]))
        return runner.run(shell(spelled), Role.SETUP, time_left(), variables=variables)

    # `python -m pip` would import a module of the project's that is named like one of pip's.
    pip = str(runner.virtualenv.path / "bin/pip")
    if uv := _uv_for(pip, runner, time_left()):
        finished = run(*uv)
        if finished.ok or finished.timed_out:  # uv is stricter, so otherwise pip has the last word.
            return finished
    return run([pip, "install"], {})


def _uv_for(pip: str, runner: Runner, timeout: float) -> tuple[list[str], dict[str, str]] | None:
    """The command and the variables with which uv installs what that pip would."""
    variables = runner.variables(Role.SETUP)
    uv = shutil.which("uv", path=variables["PATH"])
    if not uv or not runner.virtualenv.is_isolated:  # uv does not see the system's packages.
        return None
    listed = runner.shell(shlex.join([pip, "config", "list"]), Role.SETUP, timeout)
    if not (settings := listed.ok and for_uv(listed.stdout)):
        return None
    unset = [
        word
        for name in variables.keys() - settings.variables.keys()
        if name.startswith("UV_") and name not in _UV_VARIABLES_KEPT
        for word in ("-u", name)
    ]
    python = f"--python={runner.virtualenv.path / 'bin/python'}"
    return ["env", *unset, uv, "pip", "install", python, *settings.options], settings.variables
