"""Holds a planner's `mayChange` to single tests, and to single files that hold no tests."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from orchestrator.adapters.syntax.inline_tests import with_tests_of
from orchestrator.core.patterns import Patterns
from orchestrator.core.protected import JudgingFiles
from orchestrator.system.git import Git

_BY_ID = "name each test whose expectation changes, as `path::name`"
_WILDCARD = re.compile(r"[*?]|^!")
_UNITTEST_ID = re.compile(r"(?:\w+\.)+[A-Z_]\w*\.test\w*")
# Data may be named like a test, as `cart.test.ts.snap` and `tsconfig.test.json` are.
_DATA = re.compile(r"(?i)\.(?:snap|ambr|golden|json[c5l]?|ya?ml|toml|ini|cfg|csv|tsv|xml|html|txt)")
# In a folder of tests, only the text tells a file of cases from a helper.
_TEST_CASE = re.compile(
    r"""(?m)^[ \t]*(?:(?:it|test|specify)(?:\.\w+)*[( ]\s*["'`\[]|@Test\b|#\[Test\]"""
    r"|(?:async )?def test_|public function test)"
)


@dataclass(frozen=True)
class RepositoryFiles:
    paths: Collection[str]
    read: Callable[[str], str | None]


def files_at(git: Git, commit: str) -> RepositoryFiles:
    paths = frozenset(git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit))
    return RepositoryFiles(paths, lambda path: git.read(commit, path))


def why_too_wide(entry: str, files: RepositoryFiles) -> str | None:
    """The end of a sentence about the entry, if it opens more than one test or one plain file."""
    written, is_an_id, name = entry.strip().partition("::")
    path = written.removeprefix("./").lstrip("/")
    if _UNITTEST_ID.fullmatch(path):
        return None
    if path not in files.paths:
        if _WILDCARD.search(path) or not path.strip("."):
            return f"is a pattern; {_BY_ID}, and any other file by its exact path"
        # As in .gitignore, a bare name stands for every file and folder of that name.
        if path.endswith("/") or any(map(Patterns([path]).match, files.paths)):
            return f"is no single file; {_BY_ID}, and any other file by its path from the root"
    if is_an_id:
        return None if name.rpartition("::")[2].strip("*? ") else f"names no test; {_BY_ID}"
    module = path.replace(".", "/") + ".py"
    if _holds_tests(module if module in files.paths else path, files):
        return f"is a whole file of tests; {_BY_ID}"
    return None


def _holds_tests(path: str, files: RepositoryFiles) -> bool:
    judging = JudgingFiles(())
    is_data = _DATA.fullmatch(PurePosixPath(path).suffix)
    if is_data or judging.hooks.match(path) or judging.settings.match(path):
        return False
    if judging.cases.match(path):
        return True
    text = (files.read(path) if path in files.paths else None) or ""
    has_inline_tests = with_tests_of(path, text, "") != text
    return has_inline_tests or bool(judging.tests.match(path) and _TEST_CASE.search(text))
