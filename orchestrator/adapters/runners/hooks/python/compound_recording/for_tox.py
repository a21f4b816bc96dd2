"""tox gives its commands only the variables that it lists, so this adds the recording's."""

from __future__ import annotations

import os
from typing import Any

from . import FOLDER
from .recorder import Recorder

_HOOKS = os.path.dirname(os.path.dirname(__file__))


def install(module: Any) -> None:
    listed = module.ToxEnv.environment_variables.fget

    def with_recording(environment: Any) -> Any:
        variables = listed(environment)
        if not Recorder.is_inside_runner():
            variables["COMPOUND_RECORDING"] = FOLDER
            entries = variables.get("PYTHONPATH", "").split(os.pathsep)
            if _HOOKS not in entries:
                variables["PYTHONPATH"] = os.pathsep.join(filter(None, [_HOOKS, *entries]))
        return variables

    module.ToxEnv.environment_variables = property(with_recording)
