"""pip and uv install into the tree's virtualenv, which is copied like any other install."""

GATE = ["uv in 0"]
PACKAGE = """
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "shop"
version = "1"
dependencies = ["one"]
[tool.setuptools.packages.find]
include = ["shop*"]
"""
BREAK_ONE = """echo 'raise SystemError' >> "$(python -c 'import one; print(one.__file__)')\""""


def test_a_uv_line_installs_once_and_pip_still_works(python):
    python.install_with_uv("uv pip install -r requirements.txt")
    check = "one && pip show -q one && python -m pip check"
    python.repo.configure(qualityChecks=[check])
    assert python.night(check) == GATE
    assert python.used() == "1.0 by uv"


def test_the_detected_pip_line_installs_once_and_never_through_uv(python):
    python.repo.program("uv", 'echo uv >> "$OUT/installs"')
    # The gate's first check takes the wheel away, so the agent's tree could not install it.
    python.repo.configure(qualityChecks=[f".venv/bin/one && rm -f '{python.wheels}'/one-*"])
    assert python.night(".venv/bin/one") == []
    assert python.used() == "1.0 by pip"


def test_an_agents_edit_reaches_neither_the_gate_nor_uvs_cache(python):
    python.install_with_uv("uv pip install -r requirements.txt")
    python.night(f"uv pip install --reinstall one; {BREAK_ONE}")
    assert python.night("one") == GATE


def test_an_editable_install_points_at_its_own_tree(python):
    python.install_with_uv("uv pip install -e .")
    check = """test "$(cd /; python -c 'import shop; print(*shop.__path__)')" = "$PWD/shop\""""
    python.commit({"pyproject.toml": PACKAGE, "shop/__init__.py": "", "check.sh": check})
    python.repo.configure(qualityChecks=["one && sh check.sh"])
    assert python.night("sh check.sh") == GATE
