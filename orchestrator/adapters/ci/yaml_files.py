"""Reads a repository's YAML within limits, since anybody may have written it.

Every scalar stays text, so that `on` is no boolean and Python 3.10 is not 3.1.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

_MOST_BYTES_IN_A_FILE = 250_000
_MOST_BYTES = 1_500_000
_MOST_VALUES = 100_000
_LONGEST_TEXT = 20_000


class UnreadableYaml(Exception):
    """Its text is the cause, as the end of a sentence."""


@dataclass(frozen=True)
class Reference:
    """GitLab's `!reference [.job, script]`."""

    keys: tuple[str, ...]


class Allowance:
    """Ends work that aliases, includes or a matrix have multiplied."""

    def __init__(self, amount: int, unit: str) -> None:
        self._left = amount
        self._cause = f"it comes to more than {amount:,} {unit}"

    def spend(self, amount: int = 1) -> None:
        self._left -= amount
        if self._left < 0:
            raise UnreadableYaml(self._cause)


class YamlFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._bytes = Allowance(_MOST_BYTES, "bytes, with the files that were read before it")
        self._read: dict[str, dict[str, Any]] = {}

    def read(self, name: str) -> dict[str, Any]:
        if name not in self._read:
            content = self._content(name)
            self._bytes.spend(len(content))
            self._read[name] = _parse(content)
        return self._read[name]

    def _content(self, name: str) -> bytes:
        try:
            path = (self.root / name).resolve()
            if not (path.is_relative_to(self.root.resolve()) and path.is_file()):
                raise UnreadableYaml(f"{name} is no file of the repository")
            if path.stat().st_size > _MOST_BYTES_IN_A_FILE:
                raise UnreadableYaml(f"{name} is larger than {_MOST_BYTES_IN_A_FILE // 1000} kB")
            return path.read_bytes()
        except (OSError, ValueError, RuntimeError) as error:
            raise UnreadableYaml(f"{name} cannot be opened") from error


def read_or_empty(path: Path) -> dict[str, Any]:
    """For a file whose own tool will say what is wrong with it."""
    try:
        return YamlFiles(path.parent).read(path.name)
    except UnreadableYaml:
        return {}


def as_mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def bounded(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise UnreadableYaml(f"a value in it has more than {_LONGEST_TEXT:,} characters")
    return text


@lru_cache(maxsize=128)
def _parse(content: bytes) -> dict[str, Any]:
    import yaml

    values = Allowance(_MOST_VALUES, "values once its aliases are filled in")

    def plain(node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            values.spend(1 + len(node.value) // 100)
            is_null = node.tag == "tag:yaml.org,2002:null"
            # An escape can spell what no shell line or variable can hold.
            return "" if is_null else node.value.replace("\0", "").encode(errors="replace").decode()
        values.spend()
        if isinstance(node, yaml.SequenceNode):
            items = [plain(item) for item in node.value]
            return Reference(tuple(map(as_text, items))) if node.tag == "!reference" else items
        pairs = [(as_text(plain(key)), plain(value)) for key, value in node.value]
        merged = [base for key, value in pairs if key == "<<" for base in as_list(value)[::-1]]
        inherited = {key: value for base in merged for key, value in as_mapping(base).items()}
        return inherited | {key: value for key, value in pairs if key != "<<"}

    try:
        text = content.decode("utf-8-sig", errors="replace")
        documents = [plain(node) for node in yaml.compose_all(text, yaml.SafeLoader)]
    except RecursionError as error:
        raise UnreadableYaml("it is nested too deeply, or holds itself") from error
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise UnreadableYaml(f"it is not valid YAML{where}") from error
    # In GitLab's files, a header may come first.
    return next((document for document in documents[::-1] if isinstance(document, dict)), {})
