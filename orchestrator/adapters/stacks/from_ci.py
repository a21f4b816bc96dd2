"""Makes one config of the jobs that CI runs for a pull request."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

from orchestrator.adapters.ci import pull_request_jobs
from orchestrator.adapters.ci.jobs import WORKSPACE, holds_secret, is_unresolved
from orchestrator.adapters.ci.scripts import variables_named
from orchestrator.adapters.ci.yaml_files import Allowance, UnreadableYaml
from orchestrator.adapters.stacks.addresses import (
    Addresses,
    Target,
    double_quoted,
    kind_named,
    own_port,
)
from orchestrator.adapters.stacks.ci_steps import CiLine, SortedJob, sort_job, without_browser_tests
from orchestrator.adapters.stacks.findings import LeftOut, Sourced, without_repeats
from orchestrator.adapters.stacks.manifests import text_of
from orchestrator.adapters.stacks.meaning import Call, Meaning, meaning_of
from orchestrator.adapters.stacks.programs import Purpose
from orchestrator.adapters.stacks.servers import Server, server_for
from orchestrator.core.secrets import find_by_shape
from orchestrator.system.commandline import in_folder, simple_commands
from orchestrator.system.git import Git

# These describe CI's machine, or would lead an installer out of the tree.
_OF_THE_MACHINE = re.compile(
    r"PATH|HOME|CI|SHELL|TMPDIR|VIRTUAL_ENV|GO(?:PATH|BIN|OS|ARCH)|\w+_HOME|(?:DY)?LD_\w+|BASH_ENV"
    r"|(?:GITHUB|RUNNER|ACTIONS|CI|GIT|DOCKER|FF|COMPOUND|TESTCONTAINERS)_\w+|\w*(?i:cache_(?:dir|folder)|_cache)"
    r"|UV_(?:SYSTEM_PYTHON|PYTHON|PROJECT\w*)|POETRY_VIRTUALENVS\w+|PIP_(?:USER|TARGET|PREFIX)"
    r"|TOXENV|TOX_(?:GH_\w+|SKIP_\w+)"
    r"|BUNDLE_PATH|FORCE_COLOR|CARGO_TERM_COLOR|PY_COLORS|(?:NODE|PYTHON|GO|RUBY|JAVA|PHP)_VERSION|(?i:\w*_proxy)"
)
_EXPANDS = re.compile(r"(\$\{(?:COMPOUND_\w+|PWD)\})")
_MOST_COMMANDS = 20_000


def sorted_jobs(root: Path) -> tuple[list[SortedJob], list[str]]:
    """The most useful job comes first. The sentences name what could not be read."""
    found = pull_request_jobs(root)
    jobs, problems = [], list(found.problems)
    allowance = Allowance(_MOST_COMMANDS, "commands, with the other jobs")

    @cache
    def meaning(text: str, folder: str) -> Meaning:
        result = meaning_of(text, root, folder)
        allowance.spend(10 + len(result.calls))
        return result

    for job in found.jobs:
        try:
            allowance.spend(sum(1 + len(step.script) // 200 for step in job.steps))
            jobs.append(sort_job(job, root, meaning))
        except UnreadableYaml as error:
            problems.append(f"{job.file} was not used in full: {error}.")
        except OSError as error:
            problems.append(f"{job.source} was not used: {error.strerror}.")
    return sorted(without_browser_tests(jobs), key=_rank), list(dict.fromkeys(problems))


def _rank(job: SortedJob) -> tuple[object, ...]:
    tests = [line for line in job.checks if line.purpose is Purpose.TEST]
    is_for_coverage = bool(re.search(r"cover|sonar", job.job.source.lower()))
    kinds = {kind_named(service.image) for service in job.services}
    # Of a matrix over databases, the row that a machine is most likely able to run.
    servers = (None in kinds, len(kinds), "mysql" in kinds)
    return (not tests, job.job.is_on_macos, is_for_coverage, *servers)


def with_new_checks(jobs: Sequence[SortedJob]) -> list[tuple[SortedJob, list[CiLine]]]:
    """Each job with those of its checks that no job before it has, if it is of any use."""
    seen: set[tuple[str, ...]] = set()
    chosen: list[tuple[SortedJob, list[CiLine]]] = []
    for job in jobs:
        new = [line for line in job.checks if not _identities(line) <= seen]
        stands_in = any(not _identities(line) <= seen for line in job.untaken_tests)
        if chosen or any(line.purpose is not Purpose.BUILD for line in new):
            new = [line for line in new if not _is_a_side_build(line)]
        if new or (stands_in and not any(_has_tests(each) for each, _ in chosen)):
            chosen.append((job, new))
            seen.update(*map(_identities, (*job.checks, *job.untaken_tests, *job.setup)))
    return chosen


def side_builds(jobs: Sequence[SortedJob], taken: Collection[str]) -> Iterator[LeftOut]:
    """The builds that are in none of the `taken` lines."""
    for job in jobs:
        for line in filter(_is_a_side_build, job.checks):
            if not any(line.command.text in text for text in taken):
                yield LeftOut(line.command.text, job.job.source, "it only makes a package or docs")


def _is_a_side_build(line: CiLine) -> bool:
    """It packages the project or makes its docs. CI calls `tsc` itself to check types."""
    if line.purpose is not Purpose.BUILD or re.search(r" build(?: [-.]|$)", line.command.text):
        return False
    return any(call.is_the_projects or call.words[0] != "tsc" for call in line.meaning.checking)


def _has_tests(job: SortedJob) -> bool:
    return any(line.purpose is Purpose.TEST for line in job.checks)


def _identities(line: CiLine) -> set[tuple[str, ...]]:
    calls = line.meaning.checking
    arguments = line.command.text.partition(" -- ")[2].split()
    passed_on = Call(("", *arguments), "", line.purpose).identity[1:]
    return {(*call.identity, *passed_on) for call in calls}


class CiConfig:
    """The chosen jobs as lines and variables that work in a tree."""

    def __init__(
        self,
        root: Path,
        chosen: Sequence[tuple[SortedJob, list[CiLine]]],
        users_variables: Collection[str],
    ) -> None:
        self._root = root
        self._jobs = [job for job, _ in chosen]
        self.left_out: list[LeftOut] = []
        self.warnings: list[str] = []
        self.env: dict[str, Sourced] = {}
        self.installed: list[Call] = []
        """The installs among the setup's lines."""
        self._addresses = Addresses([service for job in self._jobs for service in job.services])
        servers = self._servers()
        self._running: set[Target] = {s.kind for s in servers if not s.recipe.missing_program}
        self._declared: set[Target] = {server.kind for server in servers}
        self._gather_variables(servers)
        self._unreached = {s.kind for s in servers if not self._reaches(s, users_variables)}
        started = [s for s in servers if s.kind in self._running]
        self.teardown = [Sourced(t, s.source) for s in started for t in s.recipe.teardown]
        self.before_installs: list[Sourced] = []
        self.installs: list[Sourced] = []
        self.after_installs = [Sourced(t, s.source) for s in started for t in s.recipe.setup]
        for job in self._jobs:
            self._add_setup(job)
        checks = (s for job, lines in chosen for line in lines for s in self._written(line, job))
        self.checks = without_repeats(checks)

    def _servers(self) -> list[Server]:
        servers: dict[str, Server] = {}
        for job in self._jobs:
            lines = (*job.setup, *job.checks, *job.untaken_tests)
            variables = {name: v for line in lines for name, v in line.command.env.items()}
            folders = list(dict.fromkeys([".", *(line.command.folder for line in lines)]))
            source = job.job.source
            for service in job.services:
                if (kind := kind_named(service.image)) is None:
                    self.warnings.append(
                        f"{source} has the service {service.image}, which compound cannot start. "
                        "Tests that need it may fail, or reach one of yours by a default address."
                    )
                elif kind not in servers:
                    servers[kind] = server_for(
                        kind, service, source, variables, self._addresses, self._root, folders
                    )
        return list(servers.values())

    def _gather_variables(self, servers: Sequence[Server]) -> None:
        """The tests' variables are for everything. Another step keeps its own on its line."""
        for job in self._jobs:
            lines = (*job.checks, *job.untaken_tests)
            tests = [line for line in lines if line.purpose is Purpose.TEST]
            if not tests and job is not self._jobs[0]:
                continue
            variables = tests[0].command.env if tests else dict(lines[0].command.shared)
            for name, value in self._usable(variables, job).items():
                # With this, npm would leave out the tools that the checks need.
                if WORKSPACE not in value and (name, value) != ("NODE_ENV", "production"):
                    self.env.setdefault(name, Sourced(value, job.job.source))
        for server in servers:
            self.env |= {n: value for n, value in server.defaults.items() if n not in self.env}

    def _reaches(self, server: Server, users_variables: Collection[str]) -> bool:
        """Whether the project's commands will find the tree's own server, and no other."""
        kind, recipe = server.kind, server.recipe
        carriers = {name for name, value in self.env.items() if own_port(kind) in value.text}
        if carriers & set(users_variables):
            self._running.discard(kind)
            self.env = {name: value for name, value in self.env.items() if name not in carriers}
            return False
        if recipe.missing_program:
            self.warnings.append(
                f"{server.source} has a {kind} service, and {recipe.missing_program} is not on "
                "this machine, so its address was left out and tests that need it will fail. "
                "Install it, delete the config, and run `compound init` again."
            )
            return False
        if server.fixed_in:
            self.warnings.append(
                f"{server.fixed_in} names the usual port of {kind}. If the tests use it, they "
                "cannot reach the tree's server. Read the port from a variable, and "
                f'set that to {recipe.port} in "env".'
            )
        return not (server.fixed_in and carriers <= {"PGPORT", "MYSQL_TCP_PORT"})

    def _usable(self, variables: dict[str, str], job: SortedJob) -> dict[str, str]:
        usable = {}
        for name, value in self._addresses.in_variables(variables).items():
            written = variables.get(name, "")
            if _OF_THE_MACHINE.fullmatch(name) or not re.fullmatch(r"[A-Za-z_]\w*", name):
                continue
            if holds_secret(written) or any(find_by_shape(written)):
                reason = "it is a secret"
            elif is_unresolved(written):
                reason = "only CI has its value"
            elif re.match(r"~|/(?:home|usr|opt|var|etc|root|builds|cache)\b", written):
                reason = "it is a path on CI's machine"
            elif not (reason := self._out_of_reach(value.targets)):
                usable[name] = value.text
                continue
            if name in variables:
                self.left_out.append(LeftOut(name, job.job.source, reason))
        return usable

    def _out_of_reach(self, targets: Collection[Target]) -> str:
        if "remote" in targets:
            return "it names a server on another machine"
        if {"other", *(self._declared - self._running)} & set(targets):
            return "it names a service that a tree does not get, and would reach your own"
        return ""

    def _add_setup(self, job: SortedJob) -> None:
        """Installs go first where the order allows it, since trees can then share them."""
        has_prepared = False
        for at, line in enumerate(job.setup):
            installs = line.meaning.having(Purpose.INSTALL)
            if line.purpose is Purpose.INSTALL and not self._is_needed(installs):
                continue
            if line.may_use_a_database and self._unreached - {"redis"}:
                reason = "it could change your own database"
                self.left_out.append(LeftOut(line.command.text, job.job.source, reason))
                continue
            has_prepared |= line.purpose not in (Purpose.FILES, Purpose.INSTALL)
            written = self._written(line, job)
            self.installed += installs if written else []
            if has_prepared:
                self.after_installs += written
            elif line.purpose is Purpose.INSTALL:
                self.installs += written
            elif any(later.purpose is Purpose.INSTALL for later in job.setup[at:]):
                self.before_installs += written
            else:
                self.after_installs += written

    def _is_needed(self, installs: Sequence[Call]) -> bool:
        """Bundler would install for the whole machine, and a second install undoes the first."""
        done = {(call.language, call.folder) for call in self.installed}
        return not any(
            call.language == "ruby"
            or {"--production", "--prod", "--omit=dev", "--no-dev"} & set(call.words)
            or (
                call.language in ("node", "php")
                and (call.language, call.folder) in done
                and all(word.startswith("-") for word in call.words[2:])
            )
            for call in installs[:1]
        )

    def _written(self, line: CiLine, job: SortedJob) -> list[Sourced]:
        command, source = line.command, job.job.source
        redirected = self._addresses.in_command(command.text)
        reason = self._out_of_reach(redirected.targets)
        if redirected.targets and re.search(r"""<<-? *['"]""", command.text):
            reason = "it holds an address that cannot be pointed at the tree's own server"
        if reason:
            self.left_out.append(LeftOut(command.text, source, reason))
            return []
        text = redirected_copy(command.text, command.folder, self._root, self._addresses)
        text = text or redirected.text
        named = variables_named(command.text)
        own = self._usable(command.env, job)
        if missing := sorted((named & command.env.keys()) - own.keys()):
            self.left_out.append(LeftOut(command.text, source, f"it needs {missing[0]}"))
            return []
        if line.purpose is Purpose.INSTALL:
            own.pop("NODE_ENV", None)
        top = f"${{PWD}}/{posixpath.relpath('.', command.folder)}".removesuffix("/.")
        assignments = " ".join(
            f"{name}={double_quoted(value.replace(WORKSPACE, top), _EXPANDS)}"
            for name, value in own.items()
            if name not in self.env or self.env[name].text != value
        )
        text = text.replace(WORKSPACE, top)
        if command.may_fail or "||" in text:
            text = f"{{ {text}{' || true' if command.may_fail else ''}; }}"
        if assignments:
            is_plain = len(simple_commands(text)) == 1 and not named and text[0] != "{"
            text = f"{assignments} {text}" if is_plain else f"export {assignments} && {text}"
        return [Sourced(in_folder(command.folder, text), source)]


def redirected_copy(line: str, folder: str, root: Path, addresses: Addresses) -> str | None:
    """What takes the place of a `cp` whose files hold addresses."""
    commands = simple_commands(line)
    if len(commands) != 1 or commands[0][0] not in ("cp", "mv", "ln"):
        return None
    *sources, target = [word for word in commands[0] if not word.startswith("-")][1:] or [""]
    copies = []
    for source in _files(root / folder, sources):
        is_folder = target.endswith("/") or os.path.isdir(root / folder / target)  # noqa: PTH112
        copy = posixpath.join(target, posixpath.basename(source)) if is_folder else target
        text = text_of(root / folder / source)
        # An ignored file is the user's own, and may hold real passwords.
        edited = addresses.copying(source, copy, text)
        if edited and Git(root / folder).ask("check-ignore", "-q", "--", source) is None:
            copies.append(edited)
    is_all = len(sources) == 1 and "*" not in sources[0]
    return " && ".join(copies if is_all else [line, *copies]) if copies else None


def _files(folder: Path, patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        if re.fullmatch(r"(?!/)(?!.*\*\*)[\w./*-]{1,200}", pattern) and pattern.strip("./"):
            found = folder.glob(pattern) if "*" in pattern else [folder / pattern]
            yield from (os.path.relpath(path, folder) for path in sorted(found) if path.is_file())
