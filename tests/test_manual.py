"""The manual agrees with the code."""

import re
import runpy

import pytest

from support.tools import ROOT


def test_the_table_of_config_keys_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    assert generator["page"]() == generator["PAGE"].read_text()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_each_link_of_the_manual_leads_somewhere(page):
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / name if name else page
        if not target.exists():
            broken.append(name)
        elif anchor:
            headings = re.findall(r"^#+ (.+)", prose(target), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", text).lower().replace(" ", "-") for text in headings]
            broken += [] if anchor in slugs else [f"{name}#{anchor}"]
    assert broken == []
