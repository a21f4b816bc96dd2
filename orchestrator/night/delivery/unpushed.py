"""Work that could not be pushed from a runner, whose disk goes with its job."""

import os
import shlex
from pathlib import Path

from orchestrator.system.files import write_text
from orchestrator.system.project import Project
from orchestrator.system.text import slug

KEEP_VARIABLE = "COMPOUND_UNPUSHED_DIR"
"""Names a folder that outlasts the job. The generated workflow uploads it as an artifact."""


def is_on_a_runner() -> bool:
    is_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    return is_ci or outlasts_the_job() or bool(os.environ.get("GITHUB_ACTIONS"))


def outlasts_the_job() -> bool:
    return bool(os.environ.get(KEEP_VARIABLE))


def keep_unpushed(project: Project, branch: str, since: str, tip: str, text: str = "") -> str:
    """Bundles the commits after `since`, beside the pull request's `text`. Says where they are."""
    folder = Path(os.environ.get(KEEP_VARIABLE) or project.state_dir / "unpushed").absolute()
    bundle, ref = folder / f"{slug(branch)}-{tip[:8]}.bundle", "refs/compound-unpushed"
    folder.mkdir(parents=True, exist_ok=True)
    project.git("update-ref", ref, tip)
    try:
        project.git("bundle", "create", "-q", str(bundle), ref, f"^{since}")
    finally:
        project.git("update-ref", "-d", ref)
    if text:
        write_text(bundle.with_suffix(".md"), text)
    fetch = shlex.join(["git", "fetch", bundle.name, f"{ref}:{branch}"])
    if not outlasts_the_job():
        return (
            f"The work is only on this runner, in {bundle}, and is lost unless the job uploads "
            f"that file. `{fetch}` restores it. A workflow fresh from "
            "`compound schedule install --github` does so."
        )
    return (
        f"The work is in {bundle}, which compound's workflow uploads as this job's `unpushed` "
        f"artifact. Download that into your clone, and `{fetch}` restores the branch."
    )
