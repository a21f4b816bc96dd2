"""Imports point one way, and the manual agrees with the code."""

import ast
import graphlib
import re
import runpy

import pytest

from support.tools import ROOT

PACKAGE = ROOT / "orchestrator"
OTHERS = "The other modules"


def layers():
    table = (ROOT / "docs/architecture.md").read_text().partition("## Layers")[2].split("## ")[0]
    rows = re.findall(rf"^\| (`.+?|{OTHERS}) \|", table, re.MULTILINE)
    return {
        name: depth
        for depth, row in enumerate(rows)
        for name in re.findall(r"`(\w+)(?:/|\.py)`", row) or [OTHERS]
    }


def imports():
    """Each of our modules, with those of ours that it imports anywhere in its text."""
    paths = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("orchestrator"):
                source = node.module.partition(".")[2]
                for alias in node.names:
                    inner = f"{source}.{alias.name}".lstrip(".")
                    found[module] |= {inner if inner in paths else source} & paths.keys()
    return found


def test_imports_point_down():
    depths, wrong = {**layers(), "__main__": -1}, []
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} - depths.keys() == {
        "dialects"
    }
    for module, targets in imports().items():
        for target in targets:
            own, other = (
                top if (top := name.partition(".")[0]) in depths else OTHERS
                for name in (module, target)
            )
            if own != other and depths[other] <= depths[own]:
                wrong.append((module, target))
    assert wrong == []


def test_no_import_leads_back_to_where_it_began():
    graph = imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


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
