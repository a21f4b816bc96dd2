"""Runs compound in a process forked from one that has its imports done, which halves a test."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "orchestrator.cli",
        "orchestrator.cli.commands.run",
        "jinja2",
        "jsonschema",
        "platformdirs",
        "github",
    ]
)


def _be_compound(args, cwd, env, folder, prepare):
    from orchestrator.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir, sys.argv = None, ["compound", *args]
    for number, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), number)
    if prepare:
        prepare()
    main()


def run_forked(args, cwd, env, prepare=None):
    """Returns the exit status, stdout and stderr. `prepare` runs first, in the new process."""
    with tempfile.TemporaryDirectory() as folder:
        child = _FORKS.Process(target=_be_compound, args=(args, cwd, env, folder, prepare))
        child.start()
        child.join(600)
        child.kill()
        return child.exitcode, *(Path(folder, name).read_text() for name in ("stdout", "stderr"))
