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
    "page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name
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


def test_each_path_on_the_architecture_page_is_there():
    named = re.findall(r"`([\w/.]+(?:/|\.py|\.j2|\.json))`", prose(ROOT / "docs/architecture.md"))
    folders = [ROOT / name for name in ("orchestrator", "tests", "docs", "schemas", "examples")]
    there = [
        f"{path}/" if path.is_dir() else str(path) for f in folders for path in (f, *f.rglob("*"))
    ]
    assert len(named) > 50
    assert [name for name in named if not any(p.endswith(f"/{name}") for p in there)] == []
