"""Projects that install real packages from local files, and a log of who installed."""

import io
import json
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
import virtualenv

from support.repo import task
from support.tools import system_program


class Installing:
    def __init__(self, repo):
        self.repo, self.nights = repo, 0

    def night(self, *scripts, expect=0, **how):
        """One run, with a task for each script, on a branch of its own. Returns who installed."""
        repo, log = self.repo, self.repo.base / "installs"
        self.nights += 1
        repo.branch = f"compound/night-{self.nights}"
        names = [f"N{self.nights}-{number}" for number in range(len(scripts) or 1)]
        repo.plan(*(task(name, dependsOn=[]) for name in names))
        for name, script in zip(names, scripts or ["true"], strict=True):
            repo.script(name, f"{script}\necho > {name}.txt")
        log.write_text("")
        self.result = repo.compound("loop", expect=expect, **how)
        return log.read_text().splitlines()

    def logs(self, name, program, verbs):
        """Puts the real program on PATH, behind a script that notes each install and its tree."""
        (self.repo.bin / name).unlink(missing_ok=True)
        self.repo.program(
            name,
            f"""
            case $1 in {verbs}) echo "{name} in $COMPOUND_JOB" >> "$OUT/installs";; esac
            exec '{program}' "$@"
            """,
        )

    def commit(self, files):
        self.repo.write(files)
        self.repo.git("add", *files)
        self.repo.git("commit", "-qm", "Work of the user's")

    def left_on_disk(self):
        return list(self.repo.home.glob("compound-trees/*/*/"))


class NodeProject(Installing):
    def __init__(self, repo):
        super().__init__(repo)
        self.logs("npm", system_program("npm"), "ci|install")
        repo.env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
        repo.configure(setupCommands=None, qualityChecks=["one"], maxAttempts=1, jobs=1)
        repo.commit({"vendor/one.tgz": self.tarball("one"), "package.json": self.manifest()})

    @staticmethod
    def manifest(**fields):
        return json.dumps({"dependencies": {"one": "file:vendor/one.tgz"}} | fields)

    @staticmethod
    def tarball(name, code="", **fields):
        manifest = {"name": name, "version": "1.0.0", "bin": {name: "index.js"}, **fields}
        files = {"package.json": json.dumps(manifest), "index.js": f"#!/usr/bin/env node\n{code}\n"}
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for path, text in files.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        return packed.getvalue()


class PythonProject(Installing):
    def __init__(self, repo):
        super().__init__(repo)
        self.wheels = repo.base / "wheels"
        self.wheels.mkdir()
        bundled = Path(virtualenv.__file__).parent.glob("seed/wheels/embed/setuptools-*.whl")
        shutil.copy(max(bundled), self.wheels)
        self.wheel("one", "1.0")
        repo.env = {k: v for k, v in repo.env.items() if not k.startswith(("PIP_", "UV_"))}
        repo.env |= {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1"}
        repo.env["PIP_FIND_LINKS"] = str(self.wheels)
        repo.configure(setupCommands=None, qualityChecks=["one"], maxAttempts=1, jobs=1)
        repo.commit({"requirements.txt": "one\n"})

    def install_with_uv(self, line):
        uv = Path(sys.executable).with_name("uv")
        self.repo.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(self.wheels)}
        self.repo.configure(setupCommands=[line])
        self.logs("uv", uv if uv.exists() else system_program("uv"), "pip|sync")

    def wheel(self, name, version, folder=None):
        """Its command notes the tree that it was installed for, and by what."""
        about = f"{name}-{version}.dist-info"
        code = f"""if True:
            import importlib.metadata, os, sys
            def main():
                by = importlib.metadata.distribution("{name}").read_text("INSTALLER").strip()
                assert os.path.dirname(sys.prefix) == os.path.dirname(os.getcwd()), sys.prefix
                open(os.environ["OUT"] + "/used", "w").write(f"{version} by {{by}}")
        """
        files = {
            f"{name}.py": code.rstrip() + "\n",
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        }
        files[f"{about}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{about}/RECORD"])
        path = (folder or self.wheels) / f"{name}-{version}-py3-none-any.whl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w") as archive:
            for member, text in files.items():
                archive.writestr(member, text)
        return path

    def used(self):
        return (self.repo.base / "used").read_text()


@pytest.fixture
def node(repo):
    return NodeProject(repo)


@pytest.fixture
def python(repo):
    return PythonProject(repo)
