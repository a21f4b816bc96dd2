"""Runs a shell line in a tiny project under a recording, as the gate does."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.runners.recording import Recording
from orchestrator.adapters.runners.results import CaseSelection


@dataclass
class Recorded:
    status: int
    output: str
    cases: dict

    @property
    def outcomes(self):
        """A failure is shown as its cause."""
        return {id: case.cause or case.outcome for id, case in self.cases.items()}


class TinyProject:
    def __init__(self, folder, files, programs=(), **variables):
        self.folder = folder
        self.root = folder / "the tree"
        self.root.mkdir()
        subprocess.run(["git", "init", "-q", self.root], check=True)
        self.write(files)
        folders = [*(Path(program).parent for program in programs), Path(sys.executable).parent]
        self.variables = {
            "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            **variables,
        }

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def run(self, line, only=None):
        """`only` holds ids."""
        cases = frozenset(tuple(id.partition("::")[::2]) for id in only or ())
        selection = None if only is None else CaseSelection(cases)
        recording = Recording(self.root, self.folder / "given", self.folder / "tmp", selection)
        ended = self.run_plainly(line, recording.variables(self.variables))
        for each in filter(None, ended.stdout.splitlines()):
            recording.on_line(each)
        results = recording.read()
        assert len({case.id for case in results}) == len(results)
        return Recorded(ended.returncode, ended.stdout, {case.id: case for case in results})

    def run_plainly(self, line, added=None):
        return subprocess.run(
            ["sh", "-c", line],
            cwd=self.root,
            env=self.variables | (added or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=240,
        )
