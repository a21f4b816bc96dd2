"""Sorts the commands of one CI job into checks, setup, and what a tree must not or cannot run."""

import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orchestrator.adapters.ci.jobs import (
    WORKSPACE,
    CiJob,
    CiService,
    holds_secret,
    is_unresolved,
)
from orchestrator.adapters.ci.scripts import CiCommand, commands_of, variables_named
from orchestrator.adapters.stacks import programs, swift, tox
from orchestrator.adapters.stacks.findings import LeftOut
from orchestrator.adapters.stacks.meaning import Meaning
from orchestrator.adapters.stacks.programs import Purpose, Refusal
from orchestrator.adapters.stacks.servers import services_started
from orchestrator.adapters.stacks.task_runners import NODE_MANAGERS
from orchestrator.core.checks import syntax_error
from orchestrator.core.secrets import find_by_shape

_NEEDS_A_SECRET = "it needs a secret"
_NO_CHECK = "it is no known check, and none follows it"
_ONLY_CI_KNOWS = "it needs a value that only CI has"
# A job often sets these for all its steps, which work as well without them.
_TOOLS_SECRET = re.compile(
    r"(?:GITHUB|GH|CODECOV|COVERALLS|SONAR|TURBO|NX|GRADLE|DEVELOCITY|DOCKER\w*|NPM|NODE_AUTH)_\w+"
)
_SET_IN_A_TREE = {"PWD", "CI", "PATH", "RANDOM", "USER", "CI_PROJECT_DIR"}
# No setup installs these, and a check cannot pass without them.
_INSTALLED_APART = {"golangci-lint", "staticcheck", "gotestsum", "swiftlint", "shellcheck"}
_INSTALLED_APART |= {"just", "task", "ginkgo", "bats"}
_USES_A_DATABASE = re.compile(
    r"migrat|\bdb\b|seed|schema|createdb|createuser|psql|mysql|alembic|loaddata|ecto|doctrine"
)
_LAUNCHED_DEPENDENCY = re.compile(
    r"(?:(?:uv|poetry|pdm|pipenv) run|(?:bundle|pnpm) exec) ([\w -]+?)(?: -|$)"
)
_CHECKS_TITLE = re.compile(r"\b(?:tests?|specs|lint)$", re.IGNORECASE)
_FOR_A_TREE = (
    # The folders of a monorepo share the tree's one environment.
    (r"^uv sync\b(?!.*--inexact)", "uv sync --inexact"),
    (r"(?<=pip install)(.*?) --(?:system|user|break-system-packages)\b", r"\1"),
    (r"^(\S*mvnw? (?:.* )?)install\b", r"\1verify"),
    (r" --(?:shard|splits|group|partition)[= ](?:\w+:)?\d+(?:/\d+)?(?!\S)", ""),
    # A sync would also remove the tools that other lines install, and Poetry itself.
    (r"^poetry sync\b|^poetry install --sync\b", "poetry install"),
    (r"^(poetry install .*) --sync\b", r"\1"),
    # A tree has one Python, the user's, whichever row of CI's matrix the line is from.
    (r"""^((?:uvx?|nox|pipenv)\b.*?) (?:-p|--python)[= ]['"]?3[\d.]*t?['"]?(?!\S)""", r"\1"),
    (r"^python3\.\d+ ", "python "),
    (r"""^php -r .*copy\('([\w.]+)', *'([\w.]+)'\).*""", r"cp \1 \2"),
    (r"^cat ([\w./-]+) *> *([\w./-]+)$", r"cp \1 \2"),
    # Measuring coverage needs a program of its own, and the tests do not.
    (r"^cargo (?:llvm-cov|tarpaulin)(?: -.*?)??( -- .*)?$", r"cargo test\1"),
    (r"^xvfb-run(?: -\S+)* ", ""),
    (r" --$", ""),
)
_INSTALLS_AN_INSTALLER = re.compile(
    r"(?:python3? -m )?pip3?(?: -\S+)* install(?: -\S+| pip)* (poetry|pdm|pipenv|uv)"
)
_ON_CIS_MACHINE = re.compile(r"(?<![\w.}/-])/(?:__[ew]|home/runner|github|builds)/")
_MOST_COMMANDS = 200


@dataclass(frozen=True)
class CiLine:
    command: CiCommand
    meaning: Meaning
    has_a_browser: bool = False
    """An earlier step of its job installs one."""

    @property
    def purpose(self) -> Purpose:
        return self.meaning.purpose

    @property
    def may_use_a_database(self) -> bool:
        """What a script of the project's does cannot be told from outside."""
        return self.purpose in (Purpose.UNKNOWN, Purpose.PREPARE) and any(
            _USES_A_DATABASE.search(" ".join([self.command.text, *call.words]))
            or (call.is_the_projects and call.purpose is Purpose.UNKNOWN)
            for call in self.meaning.calls
        )


@dataclass(frozen=True)
class SortedJob:
    job: CiJob
    services: tuple[CiService, ...]
    setup: tuple[CiLine, ...]
    checks: tuple[CiLine, ...]
    untaken_tests: tuple[CiLine, ...]
    """Tests that lack only a value. The manifests' tests stand in, and need the same setup."""
    left_out: tuple[LeftOut, ...]


def sort_job(job: CiJob, root: Path, meaning_of: Callable[[str, str], Meaning]) -> SortedJob:
    commands = [_for_a_tree(c, root) for c in commands_of(job, root)[:_MOST_COMMANDS]]
    left_out = [
        LeftOut(step.action, job.source, Refusal.DEPLOYS.value)
        for step in job.steps
        if re.search(r"deploy|publish|push|release|codecov|coveralls|sonar", step.action)
    ]
    taken: list[CiLine] = []
    untaken_tests = []
    lost_installs: list[CiCommand] = []
    has_server = has_a_browser = False
    for command in commands:
        line = CiLine(command, meaning_of(command.text, command.folder), has_a_browser)
        started = (programs.spelled(call.words) for call in line.meaning.calls)
        has_a_browser |= any(map(programs.installs_a_browser, started))
        has_server |= line.meaning.refusal is Refusal.SERVER or command.text.endswith("&")
        if line.purpose is Purpose.NOTHING and not line.meaning.refusal:
            continue
        installer = _INSTALLS_AN_INSTALLER.fullmatch(command.text)
        if installer and shutil.which(installer[1]):
            continue  # In the tree's environment, its dependencies would mix with the project's.
        if _is_a_dependency_named_as_a_linter(line):
            line = replace(line, meaning=line.meaning.taken_for(Purpose.LINT))
        reason = _why_not(line, root)
        if not reason and any(_depends_on(line, install) for install in lost_installs):
            reason = "it needs an install that was left out"
        if not reason and has_server and _may_ask_a_server(line):
            reason = "it needs a server that an earlier step starts"
        if reason is None:
            taken.append(line)
            continue
        left_out.append(LeftOut(command.text, job.source, reason))
        if reason != _NEEDS_A_SECRET and re.search(r" (?:install|add|i) ", command.text):
            lost_installs.append(command)
        if line.purpose is Purpose.TEST and reason in (_NEEDS_A_SECRET, _ONLY_CI_KNOWS):
            untaken_tests.append(line)
            taken.append(line)
    is_for_deploying = job.has_environment or programs.sounds_like_deploying(job.name)
    if is_for_deploying and not any(line.purpose is Purpose.TEST for line in taken):
        left_out += [LeftOut(t.command.text, job.source, "its job deploys") for t in taken]
        taken = []
    taken, unknown = _with_last_steps_by_title(taken)
    left_out += [LeftOut(line.command.text, job.source, _NO_CHECK) for line in unknown]
    setup, checks = _divided(taken)
    return SortedJob(
        job,
        (*job.services, *services_started(commands, root)),
        tuple(setup),
        tuple(line for line in checks if line not in untaken_tests),
        tuple(untaken_tests),
        tuple(left_out),
    )


def _is_a_dependency_named_as_a_linter(line: CiLine) -> bool:
    """Such as `uv run newlint check`, or `bundle exec newlint` in a step "Check the models"."""
    launched = _LAUNCHED_DEPENDENCY.match(line.command.text)
    if not launched or line.purpose is not Purpose.UNKNOWN:
        return False
    names = (launched[1], line.command.step_title.partition(" ")[0])
    return Purpose.LINT in map(programs.purpose_by_name, names)


def _depends_on(line: CiLine, install: CiCommand) -> bool:
    """Python's tools and Node's package managers are kept, since setup or the user has them."""
    program = line.command.text.partition(" ")[0]
    installed = {word.partition("@")[0] for word in install.text.split()}
    if installed & NODE_MANAGERS and program in installed - NODE_MANAGERS:
        return not shutil.which(program)
    is_beside_it = is_unresolved(install.text) and line.command.folder == install.folder != "."
    return is_beside_it and line.purpose not in (Purpose.TEST, Purpose.INSTALL)


def _may_ask_a_server(line: CiLine) -> bool:
    """A linter does not, but a script that is only named as a check may."""
    programs_run = (programs.spelled(call.words) for call in line.meaning.checking)
    is_known = any(programs.purpose_of(each)[0] is Purpose.LINT for each in programs_run)
    return line.purpose is Purpose.TEST or (line.purpose is Purpose.LINT and not is_known)


def without_browser_tests(jobs: Sequence[SortedJob]) -> Iterator[SortedJob]:
    """A job that installs a browser needs it for its tests, if the language has others."""

    def tested(line: CiLine) -> set[str | None]:
        return {call.language for call in line.meaning.having(Purpose.TEST)}

    plain = (line for job in jobs for line in job.checks if not line.has_a_browser)
    languages = {language for line in plain for language in tested(line)}
    for job in jobs:
        dropped = [line for line in job.checks if line.has_a_browser and tested(line) & languages]
        reasons = (LeftOut(d.command.text, job.job.source, Refusal.BROWSER.value) for d in dropped)
        checks = tuple(line for line in job.checks if line not in dropped)
        yield replace(job, checks=checks, left_out=(*job.left_out, *reasons))


def _with_last_steps_by_title(lines: list[CiLine]) -> tuple[list[CiLine], list[CiLine]]:
    """What follows the last check prepares none. It is one itself if its step's title says so.

    Also returns those of which the title tells nothing.
    """
    known = (at for at, line in enumerate(lines, 1) if line.purpose >= Purpose.BUILD)
    kept, unknown = lines[: max(known, default=0)], []
    for line in lines[len(kept) :]:
        title = line.command.step_title
        is_open = line.purpose in (Purpose.UNKNOWN, Purpose.PREPARE)
        is_a_check = _CHECKS_TITLE.search(title) and not programs.sounds_like_deploying(title)
        may_judge = not (line.command.may_fail or _USES_A_DATABASE.search(line.command.text))
        purpose = programs.purpose_by_name(title)
        if is_open and is_a_check and may_judge and purpose >= Purpose.LINT:
            line = replace(line, meaning=line.meaning.taken_for(purpose))
        elif is_open:
            unknown.append(line)
        kept.append(line)
    return kept, unknown


def _divided(lines: list[CiLine]) -> tuple[list[CiLine], list[CiLine]]:
    """Setup is what comes before a check. A build is setup if tests may need what it makes."""
    setup, checks = [], []
    for at, line in enumerate(lines):
        later = {each.purpose for each in lines[at + 1 :]}
        languages = {call.language for call in line.meaning.calls}
        is_compiler = bool(languages & {"go", "rust", "swift", "jvm"})
        if line.purpose is Purpose.BUILD and Purpose.TEST in later and not is_compiler:
            setup.append(line)
        elif line.purpose >= Purpose.BUILD:
            checks.append(line)
        elif max(later, default=Purpose.NOTHING) >= Purpose.BUILD:
            setup.append(line)
    return setup, checks


def _for_a_tree(command: CiCommand, root: Path) -> CiCommand:
    text = command.text
    for pattern, replacement in _FOR_A_TREE:
        text = re.sub(pattern, replacement, text)
    text = tox.for_the_trees_python(text, command.env.get("TOXENV", ""), root / command.folder)
    # CI may make a script executable first. Setup's change of a committed file does not last.
    script = root / command.folder / text.partition(" ")[0]
    is_shell = re.match(r"\./(?:\S+\.sh|gradlew|mvnw)\b", text) and os.path.lexists(script)
    if is_shell and not os.access(script, os.X_OK):
        text = f"bash {text}"
    return replace(command, text=swift.without_its_sandbox(text))


def _why_not(line: CiLine, root: Path) -> str | None:
    command, text = line.command, line.command.text
    if refusal := line.meaning.refusal:
        return refusal.value
    if text.endswith("&"):
        return Refusal.SERVER.value
    if _needs_a_secret(line):
        return _NEEDS_A_SECRET
    used = {name: command.env.get(name) for name in _variables_needed(text)}
    if is_unresolved(text) or any(value is None or is_unresolved(value) for value in used.values()):
        return _ONLY_CI_KNOWS
    if command.folder.startswith(("..", "/")) or not os.path.isdir(root / command.folder):  # noqa: PTH112
        return f"its folder, {command.folder}, is not in the repository"
    paths = re.findall(r"(?<![^\s>=])\.\./\S*", text)
    if any(posixpath.normpath(f"{command.folder}/{path}").startswith("..") for path in paths):
        return Refusal.GLOBAL.value
    # The reader takes `$(…)` apart, and so does not see which command such a path belongs to.
    if line.purpose is Purpose.FILES and re.search(r"\) +(?:~|/(?!dev/))\S*$", text):
        return Refusal.GLOBAL.value
    if _ON_CIS_MACHINE.search(text):
        return "it names a path on CI's machine"
    if command.may_fail and line.purpose >= Purpose.BUILD:
        return "CI lets it fail"
    if line.purpose is Purpose.UNKNOWN and not any(c.is_the_projects for c in line.meaning.calls):
        return "compound does not know what it does"
    started = {text.partition(" ")[0], *(call.words[0] for call in line.meaning.checking)}
    if missing := [name for name in sorted(started & _INSTALLED_APART) if not shutil.which(name)]:
        return f"{missing[0]} is not on this machine"
    if re.search(r"""\n|['"`()]""", text) and syntax_error(text.replace(WORKSPACE, ".")):
        return "it is no whole shell command"
    return None


def _needs_a_secret(line: CiLine) -> bool:
    command = line.command
    secrets = {name for name, value in command.env.items() if holds_secret(value)}
    if holds_secret(command.text) or any(find_by_shape(command.text)):
        return True
    if secrets & {*command.own, *variables_named(command.text)}:
        return True
    # Without its address from a secret, a test or a migration would turn to a default one.
    may_need_any = line.purpose is Purpose.TEST or line.may_use_a_database
    return may_need_any and not all(map(_TOOLS_SECRET.fullmatch, secrets))


def _variables_needed(text: str) -> set[str]:
    set_in_it = re.findall(r"\b(?:for|read(?: -r)?) (\w+)|\b(\w+)=", text)
    return variables_named(text) - _SET_IN_A_TREE - {name for pair in set_in_it for name in pair}
