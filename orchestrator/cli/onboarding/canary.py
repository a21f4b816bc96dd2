"""Proves that the checks in a fresh tree test that tree's code: break it, and one must fail."""

import re
from pathlib import PurePosixPath

from orchestrator.gate.baseline import Baseline
from orchestrator.gate.checks import SetupFailed
from orchestrator.gate.gate import Gate
from orchestrator.system.commandline import scripts_run
from orchestrator.system.errors import BadEnvironment

_SCRIPT = 'throw new Error("broken by compound doctor");\n'
_BROKEN = {
    ".py": 'raise RuntimeError("broken by compound doctor")\n',
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"), _SCRIPT),
    ".rb": 'raise "broken by compound doctor"\n',
    ".sh": "exit 1\n",
    **dict.fromkeys(
        (".go", ".rs", ".c", ".cc", ".cpp", ".java", ".kt", ".swift", ".cs"),
        "broken by compound doctor\n",
    ),
}
# Breaking these would fail a check without showing which code it tests.
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|scripts?/|tools/|docs?/|examples?/)|(?:^|/)(?:setup\.py|manage\.py|build\.rs)$"
    r"|\.config\.\w+$|\.d\.ts$"
)
_RUNS_TESTS = re.compile(r"test|jest|mocha|spec|tox|nox")


def break_and_check(gate: Gate, baseline: Baseline) -> str:
    """All source files are broken at once, since one picked at random may have no test."""
    store, protected = gate.store, gate.protected(baseline.commit)
    runners = scripts_run(check.command for check in gate.checks)
    sources = [
        path
        for path in store.entries(baseline.commit)
        if PurePosixPath(path).suffix in _BROKEN
        and not (_TOOLING.search(path) or protected.covers(path) or path in runners)
    ]
    if not sources or not baseline.green:
        return "not tried, since there is no source file that it knows how to break, or no check"
    blobs = {suffix: store.add_text(text) for suffix, text in _BROKEN.items()}
    broken = {path: blobs[PurePosixPath(path).suffix] for path in sources}
    commit = store.draft(store.overlay(baseline.commit, broken), baseline.commit)
    try:
        gate.runner.set_up(commit)
    except SetupFailed:
        return "with the source broken, setup's build fails, as it should"
    outcomes = gate.runner.run("on broken source", commit, baseline.green, must_pass=()).results
    # A linter reads the tree's files whatever the tests import, so it must not answer for them.
    judges = [outcome for outcome in outcomes if _RUNS_TESTS.search(outcome.command)] or outcomes
    if noticed := [outcome.command for outcome in judges if not outcome.ok]:
        return f"with the source broken, `{noticed[0]}` fails, as it should"
    raise BadEnvironment(
        f"With the source broken ({', '.join(sources[:3])}), `{judges[0].command}` still passes. "
        "It tests some other copy of the code, or nothing.",
        'Have "setupCommands" install the project into the tree (`pip install -e .`), and list a '
        'check that runs the code in "qualityChecks".',
    )
