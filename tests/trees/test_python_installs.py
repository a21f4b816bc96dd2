"""uv installs what pip would, and a virtualenv is copied like any other install."""

import pytest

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


def test_uv_installs_once_and_pip_still_works(python):
    python.add_uv()
    check = "one && pip show -q one && python -m pip check"
    python.repo.configure(qualityChecks=[check])
    assert [python.night(check), python.night(check)] == [GATE, []]
    assert python.used() == "1.0 by uv"


def test_without_uv_pip_installs_once(python):
    python.repo.configure(qualityChecks=[".venv/bin/one"])
    python.night(".venv/bin/one")
    next(python.wheels.glob("one-*")).unlink()
    python.night(".venv/bin/one")
    assert python.used() == "1.0 by pip"


def test_an_agents_edit_reaches_neither_the_gate_nor_uvs_cache(python):
    python.add_uv()
    own_install = f"uv pip install --no-index -f {python.wheels} --reinstall one"
    python.night(f"{own_install}; {BREAK_ONE}")
    python.commit({"requirements.txt": "one==1.0\n"})
    assert python.night("one") == GATE


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_pips_settings_decide_and_uvs_own_do_not(python, installer):
    repo = python.repo
    for index, version in (("main", "2.0"), ("extra", "3.0"), ("extra", "4.0"), ("uvs", "3.5")):
        wheel = python.wheel("one", version, repo.base / index / "one")
        with wheel.with_name("index.html").open("a") as page:
            page.write(f'<a href="{wheel.name}">{wheel.name}</a>\n')
    (repo.base / "limits.txt").write_text("one<4\n")
    (repo.base / "pip.conf").write_text(
        f"[global]\nindex-url = file://{repo.base}/extra\nconstraint = {repo.base}/limits.txt\n"
        f"[install]\nextra-index-url =\n    file://{repo.base}/main\n"
    )
    repo.env |= {"PIP_CONFIG_FILE": str(repo.base / "pip.conf"), "PIP_NO_INDEX": "0"}
    python.commit({"uv.toml": 'override-dependencies = ["one==2.0"]\n'})
    if installer == "uv":
        python.add_uv()
    python.night(UV_INDEX=f"file://{repo.base}/uvs")
    assert python.used() == f"3.0 by {installer}"


@pytest.mark.parametrize("reason", ["uv fails", "unknown setting", "own spelling"])
def test_pip_installs_where_uv_cannot_stand_in(python, reason):
    python.add_uv()
    if reason == "uv fails":
        python.repo.program("uv", "exit 2")
    elif reason == "unknown setting":
        python.repo.env["PIP_PREFER_BINARY"] = "1"
    else:
        python.repo.configure(setupCommands=["pip install -r requirements.txt"])
    python.night()
    assert python.used() == "1.0 by pip"


def test_an_editable_install_points_at_its_own_tree_and_follows_the_source(python):
    python.add_uv()
    python.commit({"pyproject.toml": PACKAGE, "shop/__init__.py": ""})
    check = """test "$(cd /; python -c 'import {0}; print(*{0}.__path__)')" = "$PWD/{0}\""""
    python.repo.configure(qualityChecks=["one && sh check.sh"])
    python.commit({"check.sh": check.format("shop")})
    assert [python.night("sh check.sh"), python.night("sh check.sh")] == [GATE, []]
    python.commit({"shop_two/__init__.py": "", "check.sh": check.format("shop_two")})
    next(python.wheels.glob("one-*")).unlink()  # So only the project itself can be installed.
    assert python.night("sh check.sh") == GATE


def test_a_package_from_outside_the_repository_is_installed_in_each_run(python):
    python.add_uv()
    python.commit({"requirements.txt": f"{python.wheel('one', '2.0', python.repo.base)}\n"})
    assert [python.night("one"), python.night("one")] == [GATE, GATE]
