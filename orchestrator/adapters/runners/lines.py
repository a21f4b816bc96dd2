"""What a check's line is made of, through its scripts and tasks, where a result cannot tell."""

import re
from pathlib import Path

from orchestrator.adapters.stacks.meaning import meaning_of
from orchestrator.adapters.stacks.programs import Purpose, purpose_of, spelled, unwrapped
from orchestrator.system.commandline import simple_commands

# The hooks keep these from stopping at their first failure.
_RUNS_TO_THE_END = re.compile(
    r"(?:pytest|unittest|jest|vitest|rspec|(?:manage\.py|go|cargo|bun) test|node .*--test)(?: |$)"
)


def runs_one_suite(line: str, root: Path) -> bool:
    """Whether the line runs a single suite, in which a failing test keeps no other from running."""
    calls = meaning_of(line, root).calls
    may_test = [
        call
        for call in calls
        if call.purpose in (Purpose.TEST, Purpose.UNKNOWN) or call.words[0] in ("test", "[", "[[")
    ]
    return len(may_test) == 1 and bool(_RUNS_TO_THE_END.match(spelled(may_test[0].words)))


def only_lints(line: str, root: Path) -> bool:
    """Whether the line only lints, so that any file it leaves is a cache that no other check
    needs."""
    purposes = {purpose_of(spelled(call.words))[0] for call in meaning_of(line, root).calls}
    return purposes - {Purpose.NOTHING} == {Purpose.LINT}


def task_runner_variables(is_a_linter: bool) -> dict[str, str]:
    """Turborepo drops the variables that the hooks and the tree's servers need. It and Nx also
    answer from a cache, and tests that do not run would seem to be gone."""
    uncached = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true"}
    return {"TURBO_ENV_MODE": "loose"} | ({} if is_a_linter else uncached)


def starts_a_checker(script: str) -> bool:
    """Whether a shell script hands over to a known runner or linter."""
    commands = filter(None, map(unwrapped, simple_commands(script)))
    return any(purpose_of(spelled(words))[0] >= Purpose.LINT for words in commands)
