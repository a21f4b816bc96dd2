"""A CI job, whichever service runs it.

A value that only CI knows stays in its text as `${{ ... }}`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

WORKSPACE = "${CI_PROJECT_DIR}"
"""Stands for the repository's root."""
MOST_MATRIX_ROWS = 32
_SECRET = re.compile(r"\$\{\{[^}]{0,200}(?:\bsecrets\b|github\.token)")


@dataclass(frozen=True)
class CiStep:
    script: str = ""
    folder: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    """Its own, besides the job's."""
    may_fail: bool = False
    action: str = ""
    """The name of somebody else's action, if the step is one."""
    title: str = ""


@dataclass(frozen=True)
class CiService:
    image: str
    """Its name alone, such as "postgres"."""
    hosts: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CiToolchain:
    tool: str
    version: str


@dataclass(frozen=True)
class CiJob:
    """One row of a matrix is one job."""

    file: str
    name: str
    steps: tuple[CiStep, ...]
    env: Mapping[str, str]
    services: tuple[CiService, ...]
    toolchains: tuple[CiToolchain, ...]
    has_environment: bool
    """It names a place to deploy to."""
    is_on_macos: bool = False

    @property
    def source(self) -> str:
        return f"{self.file}, job {self.name}"


@dataclass(frozen=True)
class PullRequestJobs:
    jobs: tuple[CiJob, ...]
    problems: tuple[str, ...]
    """A sentence for each file that could not be read."""


def holds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))


def is_unresolved(text: str) -> bool:
    return "${{" in text or "$[[" in text


def image_name(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[0].lower()


def toolchains_of_image(image: str) -> tuple[CiToolchain, ...]:
    """Only a language's official image has the language's version as its tag."""
    found = re.search(r"(?:^|/)(node|python|golang|ruby|php|rust|swift|bun):(\d[\d.]*)", image)
    return (CiToolchain(found[1], found[2]),) if found else ()
