"""GitLab CI: the jobs that run for a merge request, or for a push to its branch."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import islice, product
from pathlib import Path
from typing import Any

from orchestrator.adapters.ci.expressions import Partial, Unknown, matches, may_hold
from orchestrator.adapters.ci.jobs import (
    MOST_MATRIX_ROWS,
    CiJob,
    CiService,
    CiStep,
    PullRequestJobs,
    image_name,
    toolchains_of_image,
)
from orchestrator.adapters.ci.scripts import expanded
from orchestrator.adapters.ci.yaml_files import (
    Allowance,
    Reference,
    UnreadableYaml,
    YamlFiles,
    as_list,
    as_mapping,
    as_text,
    bounded,
)

FILE = ".gitlab-ci.yml"
# The first two are GitLab's own limits.
_MOST_INCLUDES = 150
_DEEPEST_EXTENDS = 11
_MOST_VALUES = 200_000
_INHERITED = ("image", "services", "before_script")
_NO_JOBS = {"default", "include", "stages", "variables", "workflow", "cache", *_INHERITED}
_BRANCH = "feature"
_ALWAYS = {
    "CI": "true",
    "CI_COMMIT_REF_NAME": _BRANCH,
    "CI_COMMIT_REF_SLUG": _BRANCH,
    "CI_DEFAULT_BRANCH": "main",
}
# By the words that `only` and `except` have for them.
_PIPELINES = {
    ("merge_requests",): {
        "CI_PIPELINE_SOURCE": "merge_request_event",
        "CI_MERGE_REQUEST_ID": "1",
        "CI_MERGE_REQUEST_IID": "1",
        "CI_OPEN_MERGE_REQUESTS": "1",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": _BRANCH,
    },
    ("branches", "pushes"): {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": _BRANCH},
}
_VARIES = re.compile(r"\$\{?(CI_MERGE_REQUEST_TARGET_\w+|CI_(?:PROJECT|SERVER)_\w+)")


def read_jobs(root: Path) -> PullRequestJobs:
    if not (root / FILE).is_file():
        return PullRequestJobs((), ())
    try:
        pipeline = _Pipeline(YamlFiles(root))
        return PullRequestJobs(tuple(pipeline.jobs()), tuple(pipeline.problems))
    except UnreadableYaml as error:
        return PullRequestJobs((), (f"{FILE} was not used: {error}.",))
    except RecursionError:
        return PullRequestJobs((), (f"{FILE} was not used: a !reference leads to itself.",))


class _Pipeline:
    def __init__(self, files: YamlFiles) -> None:
        self.problems: list[str] = []
        self._files = files
        self._includes = Allowance(_MOST_INCLUDES, "includes")
        self._values = Allowance(_MOST_VALUES, "values once its references are filled in")
        self._file_of: dict[str, str] = {}
        self._document = self._with_includes(FILE, ())

    def jobs(self) -> Iterator[CiJob]:
        shared = self._resolved({k: v for k, v in self._document.items() if k in _NO_JOBS})
        defaults = shared | as_mapping(shared.get("default"))
        defaults = {key: defaults[key] for key in _INHERITED if key in defaults}
        for name in self._document:
            if name.startswith(".") or name in _NO_JOBS:
                continue
            job = self._resolved(self._extended(name, ()))
            inherit = as_mapping(job.get("inherit"))
            job = _inherited(defaults, inherit.get("default")) | job
            variables = _inherited(as_mapping(shared.get("variables")), inherit.get("variables"))
            for row in _matrix_rows(job):
                env = self._variables(variables | as_mapping(job.get("variables")) | row)
                rule = self._rule_that_runs(job, as_mapping(shared.get("workflow")), env)
                if rule is not None and "script" in job:
                    env = self._variables(env | as_mapping(rule.get("variables")))
                    yield self._job(name, job | rule, env)

    def _with_includes(self, file: str, including: tuple[str, ...]) -> dict[str, Any]:
        if file in including:
            self.problems.append(f"{file} includes itself. It was read once.")
            return {}
        self._includes.spend()
        own = self._files.read(file)
        document: dict[str, Any] = {}
        for entry in as_list(own.get("include")):
            for name in self._local_files(entry, file):
                document = self._merged(document, self._with_includes(name, (*including, file)))
        self._file_of |= dict.fromkeys(own, file)
        return as_mapping(self._merged(document, own))

    def _local_files(self, entry: Any, file: str) -> list[str]:
        written = as_text(as_mapping(entry).get("local", entry))
        if not written or "://" in written or "$" in written:
            what = written or next(filter(None, map(as_text, as_mapping(entry).values())), "a file")
            self.problems.append(f"{file} includes {what}, which is not here and was not read.")
            return []
        rules = as_mapping(entry).get("rules")
        if rules and all(self._rule(rules, known) is None for known in _PIPELINES.values()):
            return []
        return self._matching(written) if "*" in written else [_from_root(written)]

    def _matching(self, pattern: str) -> list[str]:
        self._values.spend(1000)
        root, glob = self._files.root, re.sub(r"\*\*+/?(?:\*+)?", "**/*", _from_root(pattern))
        try:
            paths = sorted(islice(root.glob(glob), _MOST_INCLUDES + 1))
        except (ValueError, OSError):
            return []
        return [path.relative_to(root).as_posix() for path in paths]

    def _extended(self, name: str, extending: tuple[str, ...]) -> dict[str, Any]:
        if name in extending or len(extending) > _DEEPEST_EXTENDS:
            raise UnreadableYaml(f"{name} extends itself, or is extended too deeply")
        own = as_mapping(self._document.get(name))
        job: dict[str, Any] = {}
        for parent in as_list(own.get("extends")):
            job = self._merged(job, self._extended(as_text(parent), (*extending, name)))
        return as_mapping(self._merged(job, own))

    def _merged(self, base: Any, over: Any) -> Any:
        """Mappings merge at every depth. A list replaces the earlier one."""
        if not (isinstance(base, dict) and isinstance(over, dict)):
            return over
        self._values.spend(1 + len(over) + len(base) // 10)
        return base | {key: self._merged(base.get(key), value) for key, value in over.items()}

    def _resolved(self, value: Any) -> Any:
        """Without references, and with the lists in a list laid flat."""
        self._values.spend(1 + len(as_text(value)) // 10)
        if isinstance(value, Reference):
            name, *keys = value.keys or ("",)
            target: Any = self._extended(name, ())
            for key in keys:
                target = as_mapping(target).get(key)
            return self._resolved(target)
        if isinstance(value, list):
            return [item for each in value for item in as_list(self._resolved(each))]
        if isinstance(value, dict):
            return {key: self._resolved(item) for key, item in value.items()}
        return value

    def _variables(self, written: Mapping[str, Any]) -> dict[str, str]:
        raw = {name: as_text(as_mapping(v).get("value", v)) for name, v in written.items()}
        env: dict[str, str] = {}
        for name, text in raw.items():
            known = {**raw, **env, name: f"${{{{ {name} }}}}"} if "$" in text else {}
            env[name] = expanded(text, known)
            self._values.spend(1 + (len(env[name]) + len(known)) // 10)
        return env

    def _rule_that_runs(
        self, job: dict[str, Any], workflow: dict[str, Any], env: Mapping[str, str]
    ) -> dict[str, Any] | None:
        """What the rule sets for the job, or None if the job does not start by itself."""
        for words, predefined in _PIPELINES.items():
            known = {**env, **predefined}
            if self._rule(workflow.get("rules"), known) is None:
                continue
            rule = self._rule(job.get("rules"), known)
            is_listed = all(_filters(job.get("only"), words, known))
            is_excepted = any(_filters(job.get("except"), words, known))
            starts = (job | (rule or {})).get("when") not in ("manual", "never", "on_failure")
            if rule is not None and starts and is_listed and not is_excepted:
                return rule
        return None

    def _rule(self, rules: Any, known: Mapping[str, str]) -> dict[str, Any] | None:
        if rules is None:
            return {}
        for rule in map(as_mapping, as_list(rules)):
            condition = as_text(rule.get("if"))
            self._values.spend(1 + (len(condition) + len(known)) // 10)
            is_never = rule.get("when") == "never"
            # A rule that excludes the job on some changes or projects is not the usual case.
            is_doubtful = "changes" in rule or "exists" in rule or _VARIES.search(condition)
            if _holds(condition, known) and not (is_never and is_doubtful):
                kept = ("when", "allow_failure", "variables")
                return None if is_never else {key: rule[key] for key in kept if key in rule}
        return None

    def _job(self, name: str, job: dict[str, Any], env: dict[str, str]) -> CiJob:
        lines = [*as_list(job.get("before_script")), *as_list(job["script"])]
        script = bounded("\n".join(map(as_text, lines)))
        self._values.spend(100 + len(script) // 10)
        image = as_text(as_mapping(job.get("image")).get("name", job.get("image")))
        return CiJob(
            self._file_of[name],
            name,
            (CiStep(script, may_fail=job.get("allow_failure") == "true", title=name),),
            env,
            tuple(self._service(service, env) for service in as_list(job.get("services"))),
            toolchains_of_image(expanded(image, env)),
            has_environment="environment" in job or job.get("stage") == "deploy",
        )

    def _service(self, written: Any, env: dict[str, str]) -> CiService:
        """It has the job's variables too, and is reached by its image's name or an alias."""
        service = as_mapping(written)
        image = expanded(as_text(service.get("name", written)), env)
        path = image.partition(":")[0]
        hosts = [path.replace("/", "-"), path.replace("/", "__")]
        hosts += as_text(service.get("alias")).replace(",", " ").split()
        variables = self._variables(env | as_mapping(service.get("variables")))
        return CiService(image_name(image), tuple(dict.fromkeys(hosts)), (), variables)


def _from_root(path: str) -> str:
    return posixpath.normpath(path.lstrip("/"))


def _inherited(values: dict[str, Any], wanted: Any) -> dict[str, Any]:
    if isinstance(wanted, list):
        return {key: value for key, value in values.items() if key in wanted}
    return {} if wanted == "false" else values


def _holds(condition: str, known: Mapping[str, str]) -> bool:
    varying = dict.fromkeys(_VARIES.findall(condition), Unknown.ANY)
    return may_hold(condition, Partial({**_ALWAYS, **known, **varying}, None))


def _filters(written: Any, words: tuple[str, ...], known: Mapping[str, str]) -> Iterator[bool]:
    """Whether each part of an `only` or an `except` fits the pipeline."""
    parts = written if isinstance(written, dict) else {"refs": written}
    if refs := [as_text(ref).partition("@")[0] for ref in as_list(parts.get("refs"))]:
        yield any(r in words or (r[:1] == "/" and matches(r, _BRANCH) is True) for r in refs)
    if conditions := as_list(parts.get("variables")):
        yield any(_holds(as_text(condition), known) for condition in conditions)


def _matrix_rows(job: dict[str, Any]) -> list[dict[str, Any]]:
    entries = map(as_mapping, as_list(as_mapping(job.get("parallel")).get("matrix")))
    rows = (
        dict(zip(entry, values, strict=True))
        for entry in entries
        for values in product(*map(as_list, entry.values()))
    )
    return list(islice(rows, MOST_MATRIX_ROWS)) or [{}]
