"""Waits for a test runner to be imported. Any other program pays only for this file."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HOOKS = {
    "_pytest.config": "for_pytest",
    "unittest": "for_unittest",
    "doctest": "for_doctest",
    "tox.tox_env.api": "for_tox",
}
_DOCTEST_COMMAND = "import doctest; raise SystemExit(doctest._test())"
# A project may change its variables before it imports a runner.
FOLDER = os.environ.get("COMPOUND_RECORDING", "")


class _ImportWatcher:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in _HOOKS:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (f.find_spec(name, path, target) for f in later if hasattr(f, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "get_source"):
            execute = spec.loader.exec_module

            def execute_and_hook(module: Any) -> None:
                vars(spec.loader).pop("get_code", None)
                execute(module)
                if module.__name__ == name:
                    _hook(name, module)

            spec.loader.exec_module = execute_and_hook
            if name == "doctest" and sys.argv[:1] == ["-m"]:
                # `python -m` asks for a module's code, and would run it without importing it.
                spec.loader.get_code = lambda _: compile(_DOCTEST_COMMAND, spec.origin, "exec")
        return spec


def _hook(name: str, module: Any) -> None:
    try:  # noqa: SIM105
        __import__(f"{__name__}.{_HOOKS[name]}", fromlist=["install"]).install(module)
    except Exception:
        pass  # A version of the runner that the hook does not fit runs unrecorded.


if FOLDER:
    sys.meta_path.insert(0, _ImportWatcher())
