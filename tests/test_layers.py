"""Imports point one way, and the manual's generated part is current."""

import ast
import runpy

from support.tools import ROOT

LAYERS = [
    "__main__",
    "cli",
    "onboarding prompt_loop",
    "scheduling",
    "pipeline",
    "nightly",
    "pursuit",
    "preparation following",
    "night",
    "branching readiness publishing",
    "digest authorship",
    "views",
    "planning",
    "analysis",
    "loop",
    "gate",
    "trees",
    "trust memory",
    "agents",
    "models forge",
    "stacks",
]


def depth(name):
    if name == "session":  # It imports nothing else of ours.
        return len(LAYERS) + 1
    return next((at for at, layer in enumerate(LAYERS) if name in layer.split()), len(LAYERS))


def test_imports_point_down():
    upward = []
    for path in (ROOT / "orchestrator").rglob("*.py"):
        own = path.relative_to(ROOT / "orchestrator").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("orchestrator"):
                targets = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                upward += [(path.name, name) for name in targets if depth(name) < depth(own)]
    assert upward == []


def test_the_table_of_config_keys_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    assert generator["page"]() == generator["PAGE"].read_text()
