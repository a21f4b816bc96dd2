"""GitHub Actions: the jobs of the workflows that a pull request starts."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any

from orchestrator.adapters.ci import public_actions
from orchestrator.adapters.ci.expressions import Partial, Unknown, filled, filled_text, may_hold
from orchestrator.adapters.ci.jobs import (
    MOST_MATRIX_ROWS,
    WORKSPACE,
    CiJob,
    CiService,
    CiStep,
    CiToolchain,
    PullRequestJobs,
    image_name,
    toolchains_of_image,
)
from orchestrator.adapters.ci.yaml_files import (
    Allowance,
    UnreadableYaml,
    YamlFiles,
    as_list,
    as_mapping,
    as_text,
)

Context = dict[str, Any]

_MOST_STEPS = 3000
_MOST_CHARACTERS = 2_000_000
_DEEPEST_CALL = 10
_MOST_SET_BY_A_SCRIPT = 50
_JUST_OPENED = {"labels": [], "draft": False, "merged": False, "title": "", "body": ""}
_PULL_REQUEST = {
    "event_name": "pull_request",
    "ref": "refs/pull/1/merge",
    "ref_name": "1/merge",
    "ref_type": "branch",
    "head_ref": "feature",
    "actor": "someone",
    "workspace": WORKSPACE,
    "event": Partial(
        {
            "action": "opened",
            "inputs": {},
            "head_commit": {},
            "pull_request": Partial({**_JUST_OPENED, "user": Partial({"login": "someone"})}),
        }
    ),
}
_EVERY_CONTEXT = {
    "github": Partial(_PULL_REQUEST),
    "secrets": Partial({}, Unknown.UNSET),
    "vars": Partial({}, Unknown.UNSET),
    "steps": Partial({}, Partial({"outputs": Partial({"cache-hit": ""}), "outcome": "success"})),
    "needs": Partial({}, Partial({"result": "success"})),
    "job": Unknown.ANY,
    "runner": Unknown.ANY,
    "strategy": Unknown.ANY,
}


def read_jobs(root: Path) -> PullRequestJobs:
    files = YamlFiles(root)
    jobs: list[CiJob] = []
    problems: list[str] = []
    for path in sorted(root.glob(".github/workflows/*.y*ml")):
        name = path.relative_to(root).as_posix()
        try:
            if _runs_for_pull_requests(files.read(name).get("on")):
                jobs += list(_Workflow(files, problems).jobs(name, {}, ()))
        except UnreadableYaml as error:
            problems.append(f"{name} was not used: {error}.")
    return PullRequestJobs(tuple(jobs), tuple(problems))


def _runs_for_pull_requests(on: Any) -> bool:
    """A push to any branch counts, since a pull request shows those jobs too."""
    events = on if isinstance(on, dict) else dict.fromkeys(map(as_text, as_list(on)))
    if "pull_request" in events:
        filters = as_mapping(events["pull_request"])
        types = as_list(filters.get("types")) or ["opened"]
        targets = map(as_text, as_list(filters.get("branches")) or ["main"])
        is_for_releases = all(re.match("release|prod", target) for target in targets)
        if ("opened" in types or "synchronize" in types) and not is_for_releases:
            return True
    push = as_mapping(events.get("push"))
    if "branches" in push:
        return any(branch in ("*", "**") for branch in as_list(push["branches"]))
    return "push" in events and ("branches-ignore" in push or not {"tags", "tags-ignore"} & {*push})


@dataclass
class _JobParts:
    steps: list[CiStep] = field(default_factory=list)
    services: list[CiService] = field(default_factory=list)
    toolchains: list[CiToolchain] = field(default_factory=list)
    set_by_scripts: dict[str, Unknown] = field(default_factory=dict)


class _Workflow:
    """Reads one workflow, with the workflows and actions of the repository that it calls."""

    def __init__(self, files: YamlFiles, problems: list[str]) -> None:
        self._files = files
        self._problems = problems
        self._steps = Allowance(_MOST_STEPS, "jobs and steps")
        self._characters = Allowance(_MOST_CHARACTERS, "characters")

    def jobs(self, file: str, given: Context, callers: tuple[str, ...]) -> Iterator[CiJob]:
        workflow = self._called(file, callers)
        call = as_mapping(as_mapping(workflow.get("on")).get("workflow_call"))
        context = _EVERY_CONTEXT | {"inputs": self._defaults(call, _EVERY_CONTEXT) | given}
        context["env"] = self._texts(workflow.get("env"), context)
        for name, job in as_mapping(workflow.get("jobs")).items():
            job = as_mapping(job)
            if not may_hold(self._spent(job.get("if")), context):
                continue
            for row in _matrix_rows(as_mapping(job.get("strategy")).get("matrix"), context):
                self._steps.spend()
                in_row, uses = context | {"matrix": row}, as_text(job.get("uses"))
                if uses.startswith("./"):
                    inputs = self._texts(job.get("with"), in_row)
                    yield from self.jobs(posixpath.normpath(uses), inputs, (*callers, file))
                elif uses:
                    self._problems.append(
                        f"{file}: the job {name} was not read, since it is in another repository."
                    )
                elif found := self._job(file, name, workflow, job, in_row):
                    yield found

    def _called(self, file: str, callers: tuple[str, ...]) -> dict[str, Any]:
        if file in callers or len(callers) > _DEEPEST_CALL:
            raise UnreadableYaml(f"{file} calls itself, or is called too deeply")
        return self._files.read(file)

    def _job(
        self, file: str, name: str, workflow: dict[str, Any], job: dict[str, Any], context: Context
    ) -> CiJob | None:
        labels = [self._text(label, context) for label in as_list(job.get("runs-on"))]
        machine = " ".join(labels).lower()
        if "windows" in machine:
            return None
        is_on_macos = "macos" in machine
        context = context | {"runner": Partial({"os": "macOS" if is_on_macos else "Linux"})}
        container = job.get("container")
        for variables in (as_mapping(container).get("env"), job.get("env")):
            context["env"] = context["env"] | self._texts(variables, context)
        services = [
            self._service(host, as_mapping(service), context)
            for host, service in as_mapping(job.get("services")).items()
        ]
        ports = {s.hosts[0]: {"ports": {port: port for port in s.ports}} for s in services}
        context["job"] = Partial({"services": ports})
        image = self._text(as_mapping(container).get("image", container), context)
        parts = _JobParts([], [s for s in services if s.image], [*toolchains_of_image(image)])
        defaults = _run_defaults(workflow) | _run_defaults(job)
        around = CiStep(may_fail=self._text(job.get("continue-on-error"), context) == "true")
        self._add_steps(parts, job.get("steps"), context, defaults, around, ())
        return CiJob(
            file,
            name,
            tuple(parts.steps),
            context["env"],
            tuple(parts.services),
            tuple(parts.toolchains),
            has_environment="environment" in job,
            is_on_macos=is_on_macos,
        )

    def _service(self, host: str, service: dict[str, Any], context: Context) -> CiService:
        ports = " ".join(self._text(port, context) for port in as_list(service.get("ports")))
        return CiService(
            image_name(self._text(service.get("image"), context)),
            (host,),
            tuple(re.findall(r"(?<![\d.])\d{2,5}(?![\d.])", ports)),
            self._texts(service.get("env"), context),
        )

    def _add_steps(
        self,
        parts: _JobParts,
        steps: Any,
        outer: Context,
        defaults: dict[str, Any],
        around: CiStep,
        callers: tuple[str, ...],
    ) -> None:
        """`around` is the step that calls these, whose variables they have too."""
        for written in as_list(steps):
            self._steps.spend()
            step = defaults | as_mapping(written)
            env = {**around.env, **self._texts(step.get("env"), outer)}
            context = outer | {"env": outer["env"] | parts.set_by_scripts | env}
            if not may_hold(self._spent(step.get("if")), context):
                continue
            may_fail = (
                around.may_fail or self._text(step.get("continue-on-error"), context) == "true"
            )
            uses, inputs = as_text(step.get("uses")), self._texts(step.get("with"), context)
            if uses.startswith("./"):
                caller = CiStep(env=env, may_fail=may_fail)
                self._add_action(parts, posixpath.normpath(uses), inputs, context, caller, callers)
            elif action := uses.partition("@")[0].lower():
                script = public_actions.script_of(action, inputs)
                parts.steps.append(CiStep(script, ".", env, may_fail, action))
                parts.services += public_actions.services_of(action, inputs)
                parts.toolchains += public_actions.toolchains_of(action, inputs)
            elif re.search(r"\b(?:ba)?sh\b|^$", as_text(step.get("shell"))):
                folder = self._text(step.get("working-directory"), context) or "."
                script = self._text(step.get("run"), context)
                parts.steps.append(
                    CiStep(script, folder, env, may_fail, title=as_text(step.get("name")))
                )
                names = re.findall(r"\b(\w+)=", script) if "GITHUB_ENV" in script else []
                parts.set_by_scripts |= dict.fromkeys(names[:_MOST_SET_BY_A_SCRIPT], Unknown.ANY)

    def _add_action(
        self,
        parts: _JobParts,
        folder: str,
        given: Context,
        outer: Context,
        caller: CiStep,
        callers: tuple[str, ...],
    ) -> None:
        names = (posixpath.join(folder, name) for name in ("action.yml", "action.yaml"))
        # An earlier step may check it out.
        if file := next((name for name in names if posixpath.isfile(self._files.root / name)), ""):
            action = self._called(file, callers)
            github = Partial(_PULL_REQUEST | {"action_path": f"{WORKSPACE}/{folder}"})
            context = outer | {"inputs": self._defaults(action, outer) | given, "github": github}
            steps = as_mapping(action.get("runs")).get("steps")
            self._add_steps(parts, steps, context, {}, caller, (*callers, file))

    def _defaults(self, callee: dict[str, Any], context: Context) -> dict[str, str]:
        inputs = as_mapping(callee.get("inputs")).items()
        return self._texts({name: as_mapping(i).get("default", "") for name, i in inputs}, context)

    def _texts(self, values: Any, context: Context) -> dict[str, str]:
        return {name: self._text(text, context) for name, text in as_mapping(values).items()}

    def _text(self, value: Any, context: Context) -> str:
        return self._spent(filled_text(self._spent(value), context))

    def _spent(self, value: Any) -> str:
        self._characters.spend(10 + len(as_text(value)))
        return as_text(value)


def _run_defaults(holder: dict[str, Any]) -> dict[str, Any]:
    return as_mapping(as_mapping(holder.get("defaults")).get("run"))


def _matrix_rows(written: Any, context: Context) -> list[Any]:
    matrix = filled(written, context)
    if not isinstance(matrix, dict):
        return [Unknown.ANY if matrix else {}]
    axes = {key: as_list(filled(values, context)) for key, values in matrix.items()}
    included, excluded = (
        [entry for entry in axes.pop(key, [])[: MOST_MATRIX_ROWS * 8] if isinstance(entry, dict)]
        for key in ("include", "exclude")
    )
    combined = islice(product(*axes.values()), MOST_MATRIX_ROWS * 8) if axes else ()
    rows = [dict(zip(axes, values, strict=True)) for values in combined]
    rows = [row for row in rows if not any(e.items() <= row.items() for e in excluded)]
    added = []
    for entry in included:
        shared = {key: value for key, value in entry.items() if key in axes}
        fitting = [row for row in rows if shared.items() <= row.items()]
        for row in fitting:
            row.update(entry)
        added += [] if fitting else [entry]
    # Rows for Windows are of no use, and must not crowd out the others.
    usable = [row for row in (*rows, *added) if "windows" not in as_text(row.get("os")).lower()]
    return usable[:MOST_MATRIX_ROWS]
