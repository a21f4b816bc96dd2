"""Named tasks: those of make, just, Task, poe, tox, PDM and Composer, and package.json's."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from orchestrator.adapters.ci.yaml_files import as_list, as_mapping, as_text, read_or_empty
from orchestrator.adapters.stacks import node, tox
from orchestrator.adapters.stacks.manifests import read, table, text_of

Tasks = dict[str, list[str]]
"""Each task's shell lines. What it depends on is there as a call of that task."""

NODE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_RUNS_SEVERAL = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
_RUNS_IN_MEMBERS = ("turbo", "nx", "lerna")
_ALL_MEMBERS = {"-r", "--recursive", "--workspaces", "-ws", "workspaces"}
_SOME_MEMBERS = {"--filter", "-F", "--workspace", "-w", "workspace", "--scope"}
_NODE_VERBS = {"run", "run-script", "foreach", "run-many", "workspaces"}
_FOLDER_FLAGS = {"--prefix", "--dir", "--cwd", "-C", "--working-dir", "-d", "--directory"}


@dataclass(frozen=True)
class Task:
    name: str
    folder: Path
    lines: Sequence[str]


@dataclass(frozen=True)
class TaskRunner:
    program: str
    files: tuple[str, ...]
    parse: Callable[[Path], Tasks]

    def file_in(self, folder: Path) -> Path | None:
        return next((folder / name for name in self.files if (folder / name).is_file()), None)

    def tasks(self, folder: Path) -> Tasks:
        file = self.file_in(folder)
        return self.parse(file) if file else {}

    def checks(self, folder: Path) -> list[str]:
        """Only a runner that has a task for the tests speaks for the project."""
        tasks = self.tasks(folder)
        tests = [name for name in ("test", "tests", "check") if name in tasks][:1]
        others = [name for name in ("lint", "typecheck") if name in tasks]
        return [f"{self.program} {name}" for name in (*others, *tests)] if tests else []


def _recipes(program: str, text: str, heading: str) -> Tasks:
    tasks: Tasks = {}
    lines: list[str] = []
    for line in text.replace("\\\n", " ").splitlines():
        if line[:1] in ("\t", " "):
            lines.append(line.strip().lstrip("@+-"))
        elif rule := re.match(heading, line):
            needs, _, inline = rule[2].partition("#")[0].partition(";")
            lines = [f"{program} {name}" for name in re.findall(r"[\w./-]+", needs)] + [inline]
            tasks |= {name: lines for name in rule[1].split() if not tasks.get(name, [""])[-1]}
    return tasks


def _make_tasks(file: Path) -> Tasks:
    text = text_of(file)
    values = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*(.{0,200})$", text)) | {"MAKE": "make"}
    text = re.sub(r"\$[({](\w+)[)}]", lambda name: values.get(name[1], ""), text)
    return _recipes("make", text, r"([\w/-][\w./ -]*):(?!:?=)(.*)")


def _just_tasks(file: Path) -> Tasks:
    return _recipes("just", text_of(file), r"@?([\w-]+)(?: [^:\n]*)?:(?!=)(.*)")


def _lines(program: str, task: Any, *, text_is_a_call: bool = False) -> list[str]:
    """Task, poe, PDM and Composer each take a line, a list, or a table that holds those."""
    if isinstance(task, str):
        return [f"{program} {task}" if text_is_a_call else task]
    if isinstance(task, list):
        return [line for t in task for line in _lines(program, t, text_is_a_call=text_is_a_call)]
    calls = [as_mapping(task).get(key) for key in ("deps", "task", "ref", "sequence")]
    lines = [as_mapping(task).get(key) for key in ("cmds", "cmd", "shell", "composite")]
    return [
        *_lines(program, [call for call in calls if call], text_is_a_call=True),
        *_lines(program, [line for line in lines if line]),
    ] if task and isinstance(task, dict) else []  # fmt: skip


def _taskfile_tasks(file: Path) -> Tasks:
    return {name: _lines("task", t) for name, t in table(read_or_empty(file), "tasks").items()}


def _poe_tasks(file: Path) -> Tasks:
    tasks = table(read(file), "tool", "poe", "tasks").items()
    return {name: _lines("poe", t, text_is_a_call=isinstance(t, list)) for name, t in tasks}


def _pdm_tasks(file: Path) -> Tasks:
    return {n: _lines("pdm", t) for n, t in table(read(file), "tool", "pdm", "scripts").items()}


def _composer_tasks(file: Path) -> Tasks:
    return {
        name: [re.sub(r"^@(?!php|composer|putenv)", "composer ", s).lstrip("@") for s in lines]
        for name, task in table(read(file), "scripts").items()
        if (lines := [line for line in map(as_text, as_list(task)) if "::" not in line])
    }


SPEAK_FOR_A_PROJECT = (
    TaskRunner("make", ("GNUmakefile", "Makefile", "makefile"), _make_tasks),
    TaskRunner("just", ("justfile", "Justfile", ".justfile"), _just_tasks),
    TaskRunner("task", ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), _taskfile_tasks),
    TaskRunner("poe", ("pyproject.toml",), _poe_tasks),
)
_RUNNERS = {
    runner.program: runner
    for runner in (
        *SPEAK_FOR_A_PROJECT,
        TaskRunner("pdm", ("pyproject.toml",), _pdm_tasks),
        TaskRunner("composer", ("composer.json",), _composer_tasks),
    )
}


def tasks_called(words: Sequence[str], folder: Path, root: Path) -> list[Task]:
    """The tasks that a command runs, of those that the project's files define."""
    program, *arguments = [part for word in words for part in _flag_and_value(word)]
    if program == "tox":
        settings = tox.settings_in(folder)
        called = tox.environments_called(arguments, settings)
        return [Task(name, folder, lines) for name in called if (lines := settings.commands(name))]
    if program not in (*_RUNNERS, *NODE_MANAGERS, *_RUNS_SEVERAL, *_RUNS_IN_MEMBERS):
        return []
    names: list[str] = []
    selected: list[str] = []
    remaining = iter(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    for word in remaining:
        if word in _FOLDER_FLAGS and program not in _RUNS_SEVERAL:
            folder = folder / next(remaining, "")
        elif word in _SOME_MEMBERS and (program, word) != ("pnpm", "-w"):
            selected.append(next(remaining, ""))
        elif not word.startswith("-") and word not in _NODE_VERBS and "=" not in word:
            names += word.split(",")
    if program in _RUNNERS:
        tasks = _RUNNERS[program].tasks(folder)
        names = names or ([*tasks][:1] if program in ("make", "just") else ["default"])
        return [Task(name, folder, tasks[name]) for name in names if name in tasks]
    if program in _RUNS_SEVERAL:
        patterns = [re.sub(r"^(?:npm|pnpm|yarn|bun)(?::| run | )", "", name) for name in names]
        names = [n for p in patterns for n in node.scripts(folder) if fnmatchcase(n, p)]
    elif program in NODE_MANAGERS:
        names = ["test"] if names[:1] == ["t"] else names[:1]
        is_built_in = program == "bun" and "run" not in words and names in (["test"], ["build"])
        if "run" not in words and names in (["ci"], ["install"]):
            return []
        if is_built_in and not selected:
            return []
    folders = [folder]
    if selected or program in _RUNS_IN_MEMBERS or _ALL_MEMBERS & set(arguments):
        members = node.workspace_members(folder) or node.workspace_members(root)
        folders = [m for m in members if node.is_selected(m, selected)] or members
    return [task for place in folders for task in _package_scripts(place, names)]


def _flag_and_value(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _package_scripts(folder: Path, names: Sequence[str]) -> Iterator[Task]:
    scripts = node.scripts(folder)
    for name in (name for name in names if name in scripts):
        around = (f"pre{name}", name, f"post{name}")
        yield from (Task(each, folder, [scripts[each]]) for each in around if each in scripts)
