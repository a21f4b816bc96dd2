"""What `init` says of a config: where each line came from, and what to know before a run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from orchestrator.adapters.stacks.detection import detect_for
from orchestrator.adapters.stacks.findings import LeftOut, Sourced, texts
from orchestrator.adapters.stacks.meaning import meaning_of
from orchestrator.adapters.stacks.programs import Purpose
from orchestrator.adapters.stacks.toolchains import toolchain_mismatches
from orchestrator.core.protected import JudgingFiles
from orchestrator.core.text import one_line, shorten
from orchestrator.gate.trees.workspace import checks_of
from orchestrator.system.commandline import commands_by_folder
from orchestrator.system.project import Project

_MOST_LEFT_OUT_SHOWN = 15
_LONGEST_LEFT_OUT = 70


@dataclass(frozen=True)
class ConfigReport:
    checks: list[Sourced]
    setup: list[Sourced]
    is_setup_detected: bool
    env: list[Sourced]
    """The variables' names."""
    left_out: list[LeftOut]
    warnings: list[str]

    def as_json(self) -> dict[str, object]:
        parts = {"qualityChecks": self.checks, "setupCommands": self.setup, "env": self.env}
        return {
            "checks": texts(self.checks),
            "setup": texts(self.setup),
            "sources": [{"key": key, **asdict(s)} for key, lines in parts.items() for s in lines],
            "left_out": [asdict(each) for each in self.left_out],
            "warnings": self.warnings,
        }

    def config_lines(self) -> Iterator[str]:
        yield from _listed("checks:", self.checks, "none found; list yours in qualityChecks")
        yield from _listed("setup:", self.setup, "none")
        if self.is_setup_detected and self.setup:
            yield f"{'':10}Setup is detected again in each tree, so it follows the dependencies."
        sources = dict.fromkeys(variable.source for variable in self.env)
        names = [Sourced(", ".join(v.text for v in self.env if v.source == s), s) for s in sources]
        yield from _listed("env:", names, "") if names else ()

    def notices(self) -> Iterator[str]:
        yield from ["Left out:"] if self.left_out else []
        shown, source = self.left_out[:_MOST_LEFT_OUT_SHOWN], ""
        for each in shown:
            if each.source != source:
                yield f"  From {one_line(source := each.source)}"
            yield f"    {shorten(one_line(each.text), _LONGEST_LEFT_OUT)}: {each.reason}"
        if more := len(self.left_out) - len(shown):
            yield f"  `compound init --json` lists {more} more."
        yield from (f"Warning: {one_line(warning)}" for warning in self.warnings)


def report_on(project: Project, name: str) -> ConfigReport:
    """`name` is the config's, and the source of each line that detection does not give."""
    config, checks = project.config, checks_of(project)
    detected = detect_for(project, checks)
    setup = texts(detected.setup) if config.setup_commands is None else config.setup_commands
    sources = {line.text: line.source for line in (*detected.checks, *detected.setup)}
    env = {
        variable: found.source if found and found.text == value else name
        for variable, value in config.env.items()
        for found in [detected.env.get(variable)]
    }
    if config.quality_checks is None or config.setup_commands is None:
        env = {variable: found.source for variable, found in detected.env.items()} | env
    warnings = [
        *_missing_folders(project, name, checks, setup),
        *detected.warnings,
        *(mismatch.sentence for mismatch in toolchain_mismatches(project.root)),
    ]
    if not _has_tests(project, checks):
        warnings.append(
            "No test judges this project, so a change that breaks how it behaves can pass. "
            "Add tests, and their command to qualityChecks."
        )
    return ConfigReport(
        [Sourced(line, sources.get(line, name)) for line in checks],
        [Sourced(line, sources.get(line, name)) for line in setup],
        config.setup_commands is None,
        [Sourced(*pair) for pair in env.items()],
        [each for each in detected.left_out if each.text not in (*checks, *setup)],
        warnings,
    )


def _listed(label: str, lines: Sequence[Sourced], if_none: str) -> Iterator[str]:
    shown = [f"{one_line(line.text)}  (from {one_line(line.source)})" for line in lines]
    for at, text in enumerate(shown or [if_none]):
        yield f"  {'' if at else label:8}{text}"


def _missing_folders(
    project: Project, name: str, checks: Sequence[str], setup: Sequence[str]
) -> Iterator[str]:
    named = (w for commands in commands_by_folder(setup).values() for c in commands for w in c[1:])
    made_by_setup = {os.path.normpath(word) for word in named} if "mkdir" in str(setup) else set()
    # For Playwright and tsc, a --project is no folder.
    for line in (line for line in (*checks, *setup) if "--project" not in line):
        for folder in commands_by_folder([line]):
            if not (os.path.lexists(project.root / folder) or folder in made_by_setup):
                yield (
                    f"{name}: `{line}` runs in {folder}/, which does not exist. Mend the line, "
                    "or delete the file and run `compound init` again."
                )


def _has_tests(project: Project, checks: Sequence[str]) -> bool:
    """A command that compound does not know may well run tests."""
    calls = [call for line in checks for call in meaning_of(line, project.root).calls]
    if any(call.purpose is Purpose.UNKNOWN and not call.is_the_projects for call in calls):
        return True
    tests = [call for call in calls if call.purpose is Purpose.TEST]
    # Rust's tests lie in its source files, and an unknown runner's may lie anywhere.
    if not tests or any(call.language in (None, "rust") for call in tests):
        return bool(tests)
    files = project.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return any(map(JudgingFiles(project.config.protected_paths).tests.match, files))
