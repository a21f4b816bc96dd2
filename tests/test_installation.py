"""The product, installed outside the checkout. This needs the package index."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import user_cache_dir

from support.tools import ROOT, system_program, tool_program


def test_install_py_sets_a_project_up_and_runs_the_demo(repo):
    (repo.root / "compound.config.json").unlink()
    # A home of its own, with the way to the package index that pip has outside it.
    pip_settings = [Path.home() / name for name in (".config/pip/pip.conf", ".pip/pip.conf")]
    env = {"PIP_CONFIG_FILE": str(next(filter(Path.exists, pip_settings), ""))}
    env |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    env |= {"PIP_CACHE_DIR": user_cache_dir("pip"), "TMPDIR": str(repo.base)} | repo.env
    done = subprocess.run(
        [sys.executable, ROOT / "install.py", repo.root, "--demo"],
        cwd=repo.home,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "4 of 4 tasks done" in done.stdout
    assert "pytest" in (repo.root / "compound.config.json").read_text()
    version = subprocess.check_output([repo.home / ".local/bin/compound", "--version"], text=True)
    assert version.startswith("compound, version ")


def started_by_python_39(home, *args):
    env = {"HOME": str(home), "PATH": str(home / "bin")}
    argv = [tool_program("python3.9", "python"), ROOT / "install.py", *args]
    return subprocess.run(argv, env=env, capture_output=True, text=True)


def test_started_by_an_old_python_it_goes_on_with_a_newer_one(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3.99").write_text("#!/bin/sh\nexit 127\n")  # As pyenv's shims may.
    (tmp_path / "bin/python3.99").chmod(0o755)
    (tmp_path / "bin/python3.11").symlink_to(Path(sys.executable).resolve())
    (tmp_path / "bin/git").symlink_to(system_program("git"))
    done = started_by_python_39(tmp_path, "no such project")
    assert f"so {tmp_path}/bin/python3.11 is used" in done.stderr
    assert (done.returncode, "no such project is not a folder" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform == "darwin", reason="there it looks beyond PATH and HOME")
def test_with_no_newer_python_it_says_how_to_get_one(tmp_path):
    done = started_by_python_39(tmp_path)
    assert (done.returncode, "brew install python" in done.stderr) == (3, True)
