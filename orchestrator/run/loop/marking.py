"""Marks our own files as generated, in .gitattributes files beside them and never in the root's.

Every run writes the same lines, so that two open pull requests do not conflict over them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from orchestrator.system.generated_files import ATTRIBUTE, ATTRIBUTES_FILE, with_marks
from orchestrator.system.project import Project

_IN_THE_OUTPUT_FOLDER = ("prd.json", "progress.txt", "analysis.json")
_PRDS = ("prd-*.md",)


def with_marking_files(project: Project, names: Collection[str]) -> list[str]:
    return [*names, *_patterns_by_file(project, names)]


def marks_for(project: Project, names: Collection[str], parent: str) -> dict[str, str]:
    """The text of each .gitattributes that `parent` lacks, or that lacks our lines."""
    marks = {}
    for path, patterns in _patterns_by_file(project, names).items():
        existing = project.git.read(parent, path)
        if with_marks(existing, patterns) and not (project.root / path).is_symlink():
            unmarked = _unmarked_by_the_user(project, names)
            free = (p for p in patterns if not any(_is_named(name, [p]) for name in unmarked))
            marks[path] = with_marks(existing, free)
    return {path: text for path, text in marks.items() if text}


def _patterns_by_file(project: Project, names: Iterable[str]) -> dict[str, list[str]]:
    output = project.relative(project.output_dir)
    found: defaultdict[PurePosixPath, list[str]] = defaultdict(list)
    for path in map(PurePosixPath, names):
        if output and path.is_relative_to(output) and _is_named(str(path), _IN_THE_OUTPUT_FOLDER):
            folder = path.parent if output == "." else PurePosixPath(output)
            found[folder] += _IN_THE_OUTPUT_FOLDER
        elif _is_named(str(path), _PRDS):
            found[path.parent] += _PRDS
    return {
        str(folder / ATTRIBUTES_FILE): sorted(set(each))
        for folder, each in found.items()
        if folder.parts
    }


def _is_named(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in patterns)


def _unmarked_by_the_user(project: Project, names: Collection[str]) -> list[str]:
    fields = project.git.fields("check-attr", "-z", ATTRIBUTE, "--", *names)
    values = zip(fields[::3], fields[2::3], strict=False)
    return [name for name, value in values if value in ("unset", "false")]
