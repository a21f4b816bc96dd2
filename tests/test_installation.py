"""The product, installed outside the checkout. This needs the package index."""

import os
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_dir

from support.tools import ROOT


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
    assert "3 of 3 tasks done" in done.stdout
    assert "pytest" in (repo.root / "compound.config.json").read_text()
    version = subprocess.check_output([repo.home / ".local/bin/compound", "--version"], text=True)
    assert version.startswith("compound, version ")
