"""`doctor --fix`: the agent proposes settings, and each proposal is tried in a fresh tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from orchestrator.adapters.stacks.detection import detect_for, variables_of
from orchestrator.adapters.stacks.findings import texts
from orchestrator.adapters.stacks.toolchains import toolchain_mismatches
from orchestrator.core.settings import CONFIG_NAME
from orchestrator.core.text import shorten
from orchestrator.gate.gate import Gate
from orchestrator.gate.trees.workspace import Deadline, open_workspace
from orchestrator.run.consulting import TRIES, Adviser
from orchestrator.run.readiness import require_own_commands
from orchestrator.run.run import Run
from orchestrator.run.setup.proposal import needing_leave, settings_of, with_proposal
from orchestrator.run.setup.trial import (
    break_the_source,
    failures_in_words,
    first_results,
)
from orchestrator.system.config import load_config
from orchestrator.system.errors import (
    BadAnswer,
    BadEnvironment,
    BadInput,
    InvalidAnswer,
    LimitReached,
)
from orchestrator.system.files import to_json, write_text
from orchestrator.system.project import Project
from orchestrator.system.redaction import (
    redact_output,
    remember_secrets,
    remember_values,
    telling_parts,
    without_secrets,
)
from orchestrator.system.resources import render

PHASE = "setup"
_CI_FOLDERS = (".github/workflows/", ".circleci/", ".gitlab-ci")
_MOST_FILES_QUOTED = 8
_CHARACTERS_OF_A_FILE = 6000
_LARGEST_FILE_MASKED = 100_000


@dataclass(frozen=True)
class ConfigTrial:
    fault: str = ""
    """Why the config cannot judge work. It is empty if tests ran and noticed broken source."""
    summary: str = ""
    failures: str = ""
    """The output of the checks that fail."""
    tests_passed: int = 0
    failing_checks: int = 0
    is_build_only: bool = False
    """The project has no tests, and its checks pass and notice broken source."""

    @property
    def needs_no_fix(self) -> bool:
        return self.is_build_only or not (self.fault or self.failing_checks)

    @property
    def rank(self) -> tuple[bool, int, int]:
        return not self.fault, self.tests_passed, -self.failing_checks

    @property
    def in_words(self) -> str:
        return "\n".join(filter(None, (self.fault, self.failures)))


@dataclass(frozen=True)
class ConfigFix:
    text: str
    trial: ConfigTrial


def try_config(project: Project, commit: str, deadline: Deadline | None = None) -> ConfigTrial:
    """Raises where this machine cannot confine, which no config of these keys would mend."""
    with open_workspace(replace(project, notify=lambda text: None)) as workspace:
        max_seconds = project.config.max_minutes * 60
        workspace.deadline.set_in(deadline.seconds_left() if deadline else max_seconds)
        gate = Gate(workspace, None, workspace.checks)
        try:
            require_own_commands(workspace.project)
            first = first_results(gate, commit)
        except (BadEnvironment, BadInput) as error:
            return ConfigTrial(fault=f"{error.problem}\n{error.fix}")
        breakage = break_the_source(gate, first)
    standing = first.standing
    if not first.judges:
        fault = "No check runs a test that passes."
    elif not breakage.sources:
        fault = "There is no source file that compound knows how to break, so nothing is shown."
    elif breakage.noticed_by is None:
        fault = (
            f"With the source broken, `{first.judges[0].command}` does no worse. It tests some "
            "other copy of the code, or its failure is hidden."
        )
    else:
        fault = ""
    return ConfigTrial(
        fault=fault,
        summary=first.tests_in_words,
        failures=f"{failures_in_words(standing.red)}\n{first.advice.strip()}".strip(),
        tests_passed=standing.tests_passed,
        failing_checks=len(standing.red),
        is_build_only=bool(breakage.noticed_by and not (standing.red or first.has_tests)),
    )


class ConfigFixer:
    def __init__(
        self, run: Run, commit: str, current: ConfigFix, may: Callable[[str], bool]
    ) -> None:
        """`may` asks the user for leave to do something."""
        self._run = run
        self._project = run.project
        self._commit = commit
        self._current = current
        self._best = current
        self._may = cache(may)
        self._trials = {current.text: current.trial}

    def fix(self) -> ConfigFix | None:
        """The best proposal, if it works and does better than the config as it is."""
        remember_secrets(self._project.config.env)
        self._keep_from_prompts(self._project)
        agent = self._run.consultant.agent(PHASE, self._commit)

        def ask(prompt: str, log: str) -> str:
            self._run.budget.require_room_for_the_agent()
            self._project.notify("Asking the agent for a config that works…")
            return agent.ask(redact_output(prompt), log)

        try:
            self._run.consultant.consult(PHASE, Adviser(agent.name, ask), self._prompt(), self._try)
        except (BadAnswer, LimitReached):
            if self._best is self._current:
                raise
        return None if self._best is self._current else self._best

    def _try(self, answer: str, is_last: bool) -> None:
        """While a check fails, a better proposal is asked for, until the agent stands by one."""
        text = with_proposal(self._current.text, self._project.config, answer)
        is_repeated = text in self._trials
        if not is_repeated:
            project = self._project_with(text)
            self._require_leave(project)
            self._keep_from_prompts(project)
            self._project.notify("Trying its proposal in a fresh tree…")
            self._trials[text] = try_config(project, self._commit, self._run.workspace.deadline)
        trial = self._trials[text]
        if trial.fault:
            raise InvalidAnswer(trial.in_words)
        if trial.rank > self._best.trial.rank:
            self._best = ConfigFix(text, trial)
        if trial.failing_checks and not (is_repeated or is_last):
            raise InvalidAnswer(
                f"{trial.failures}\nMend what the config causes. If the project itself is at "
                "fault, give the same answer again."
            )

    def _project_with(self, text: str) -> Project:
        """It reads the very text that would be written."""
        path = self._run.workspace.folder / CONFIG_NAME
        write_text(path, text)
        try:
            return replace(self._project, config=load_config(path, lambda warning: None))
        except BadInput as error:
            problem = error.problem.replace(str(path), CONFIG_NAME)
            raise InvalidAnswer(f"{problem} {error.fix}") from error

    def _require_leave(self, project: Project) -> None:
        for action in needing_leave(self._project.config, project.config):
            if not self._may(action):
                raise InvalidAnswer(f"The user gave no leave to {action}. Do without that.")

    def _keep_from_prompts(self, project: Project) -> None:
        """A failing check may print what it read from a copied file."""
        found = (path for name in project.config.copy_files for path in project.root.glob(name))
        for path in (path for place in found for path in (place, *place.glob("*"))):
            if path.is_file() and path.stat().st_size <= _LARGEST_FILE_MASKED:
                parts = telling_parts(path.read_text("utf-8-sig", errors="replace"))
                remember_values(dict.fromkeys(parts, f"text of {project.display(path)}"))

    def _prompt(self) -> str:
        project, checks = self._project, self._run.workspace.checks
        settings = settings_of(project.config)
        settings["qualityChecks"] = checks
        if project.config.setup_commands is None:
            settings["setupCommands"] = texts(detect_for(project, checks).setup)
        settings["env"] = variables = variables_of(project, checks)
        return render(
            "run/setup/propose",
            settings=to_json(settings),
            detected_variables=sorted(variables.keys() - project.config.env.keys()),
            failure=self._current.trial.in_words,
            toolchains=[mismatch.sentence for mismatch in toolchain_mismatches(project.root)],
            files=dict(self._files_to_read()),
            tries=TRIES,
        )

    def _files_to_read(self) -> Iterator[tuple[str, str]]:
        store = self._run.workspace.store
        entries = store.entries(self._commit)
        readmes = [path for path in entries if path.lower().startswith("readme")][:1]
        ci_files = [path for path in entries if path.startswith(_CI_FOLDERS)]
        for path in [*readmes, *ci_files][:_MOST_FILES_QUOTED]:
            yield path, shorten(without_secrets(store.text(entries[path])), _CHARACTERS_OF_A_FILE)
