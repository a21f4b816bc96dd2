"""The one answer to how a project is set up and checked, for `init` and for a run alike."""

from collections.abc import Collection, Sequence
from pathlib import Path

from orchestrator.adapters.ci import has_ci
from orchestrator.adapters.stacks.addresses import Addresses
from orchestrator.adapters.stacks.ci_steps import SortedJob
from orchestrator.adapters.stacks.findings import (
    Detection,
    LeftOut,
    Sourced,
    texts,
    without_repeats,
)
from orchestrator.adapters.stacks.from_ci import (
    CiConfig,
    redirected_copy,
    side_builds,
    sorted_jobs,
    with_new_checks,
)
from orchestrator.adapters.stacks.from_manifests import ManifestChecks, manifest_setup
from orchestrator.adapters.stacks.meaning import meaning_of
from orchestrator.adapters.stacks.programs import Purpose
from orchestrator.system.commandline import in_folder
from orchestrator.system.project import Project


def detect(
    root: Path,
    checks: Sequence[str] | None = None,
    users_variables: Collection[str] = (),
    tree: Path | None = None,
) -> Detection:
    """The setup is for `checks`, if the user has chosen them.

    A `tree` gives the manifests for the setup, which an agent may have changed. CI's files are
    always read from `root`, the user's own checkout.
    """
    jobs, problems = sorted_jobs(root)
    ci = CiConfig(root, with_new_checks(jobs), users_variables)
    left_out = [each for job in jobs for each in job.left_out]
    manifests = ManifestChecks(root, ci.checks, {each.text for each in left_out})
    found = without_repeats([*ci.checks, *manifests.found])
    if ci.checks:  # The quick ones go first.
        found = tuple(sorted(found, key=lambda c: meaning_of(c.text, root).purpose is Purpose.TEST))
    if checks is None:
        checks = texts(found)
    elif not set(texts(found)) <= set(checks):
        ci = CiConfig(root, with_new_checks(_running_any(checks, jobs, root)), users_variables)
    prepares = texts(ci.after_installs)
    installs = []
    for folder, step in manifest_setup(tree or root, checks, ci.installed, prepares):
        text = redirected_copy(step.text, folder, root, Addresses([])) or step.text
        installs.append(Sourced(in_folder(folder, text), step.source))
    builds = side_builds(jobs, [*texts(found), *prepares])
    once: dict[tuple[str, str], LeftOut] = {}
    for each in (*left_out, *builds, *ci.left_out, *manifests.left_out):
        once.setdefault((each.text, each.reason), each)
    return Detection(
        checks=found,
        setup=without_repeats([*ci.before_installs, *ci.installs, *installs, *ci.after_installs]),
        teardown=tuple(ci.teardown),
        env=ci.env,
        left_out=tuple(sorted(once.values(), key=lambda each: each.source)),
        warnings=tuple(dict.fromkeys([*problems, *ci.warnings])),
    )


def detect_for(
    project: Project, checks: Sequence[str] | None, tree: Path | None = None
) -> Detection:
    """What the user passes or sets by hand stands, and so does a database that it names."""
    config = project.config
    by_hand = [name for name, value in config.env.items() if "COMPOUND_" not in value]
    return detect(project.root, checks, {*config.pass_env, *by_hand}, tree)


def variables_of(project: Project, checks: Sequence[str]) -> dict[str, str]:
    """The config's `env`, and what the lines that it leaves to detection need."""
    config = project.config
    is_complete = config.quality_checks is not None and config.setup_commands is not None
    if is_complete or not has_ci(project.root):
        return dict(config.env)
    found = detect_for(project, checks).env
    detected = {name: value.text for name, value in found.items() if name not in config.pass_env}
    return detected | dict(config.env)


def _running_any(checks: Sequence[str], jobs: Sequence[SortedJob], root: Path) -> list[SortedJob]:
    """The jobs that run one of the checks' programs, in the same folder."""
    wanted = {call.identity[:2] for line in checks for call in meaning_of(line, root).checking}
    return [
        job
        for job in jobs
        for lines in [(*job.checks, *job.untaken_tests)]
        if wanted & {call.identity[:2] for line in lines for call in line.meaning.checking}
    ]
