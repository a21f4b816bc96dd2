"""Makes names, digests and titles of text. What the hooks need too is in `core.text`."""

import hashlib
import itertools
import re
from collections.abc import Iterator

from orchestrator.core.text import one_line, printable, shorten, unix_line_ends


def numbered(name: str) -> Iterator[str]:
    """name, name-2, name-3 and so on."""
    return (name if number == 1 else f"{name}-{number}" for number in itertools.count(1))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def slug(text: str) -> str:
    """A name that is safe as part of a branch and of a path, whatever the script."""
    from slugify import slugify

    return slugify(text[:500], max_length=50, word_boundary=True, save_order=True) or digest(text)


def plain_markdown(text: str) -> str:
    """With one kind of line end. A colour code or no-break space beside a bullet undoes a list."""
    return printable(unix_line_ends(text)).replace("\xa0", " ")


def title_of(markdown: str) -> str:
    heading = re.search(r"(?m)^# +(?:PRD: *)?(.+)", unix_line_ends(markdown))
    return shorten(one_line(heading[1]), 200) if heading else ""
