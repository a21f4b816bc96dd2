"""The user's own words for the prompts: the config's `instructions`, or the file that it names."""

import re

from orchestrator.core.text import shorten
from orchestrator.system.errors import BadInput
from orchestrator.system.files import read_prose
from orchestrator.system.project import Project

_MOST_CHARACTERS = 10_000
# "Follow CONTRIBUTING.md" is a sentence, and "docs/house rules.md" is a path.
_MEANT_AS_A_PATH = re.compile(r"(?:\S*/[^\n]*|\S+)\.(?:md|txt|rst)|\S*/\S*", re.IGNORECASE)


def users_instructions(project: Project) -> str:
    """A file is read from the checkout, so that no agent's commit changes what later ones hear."""
    given = project.config.instructions.strip()
    text = _text_of_file(project, given) if _names_a_file(project, given) else given
    text = text.replace("\r\n", "\n").strip()
    if len(text) > _MOST_CHARACTERS:
        raise BadInput(
            f"{project.config_path}: the instructions have {len(text):,} characters, and may have "
            f"{_MOST_CHARACTERS:,}.",
            "Shorten them, since every prompt pays for them. They can point to a longer file.",
        )
    return text


def _names_a_file(project: Project, given: str) -> bool:
    if len(given.encode()) > 255 or "\0" in given:
        return False
    return bool(_MEANT_AS_A_PATH.fullmatch(given)) or project.path(given).is_file()


def _text_of_file(project: Project, name: str) -> str:
    path = project.path(name)
    if project.relative(path) is None or not path.is_file():
        raise BadInput(
            f'{project.config_path}: instructions names "{shorten(name, 80)}", which is no file '
            "in the repository.",
            "Give its path from the repository's root, or write the instructions there as text.",
        )
    return read_prose(path)
