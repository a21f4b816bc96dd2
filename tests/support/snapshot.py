"""All that a compound left on a machine, as one text file that another machine can lay out again.

Nothing here imports compound: where things lie is worked out as the releases did it.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import yaml

from support.tools import ROOT

AGENT = "scripted-agent"
"""The config names the agent so, since a path would be in every commit's id."""
_REPOSITORIES = ("my project", "remote.git")
_FOLDERS = ("my project", "home", "scheduler", "session")
_OF_GIT = ("HEAD", "config", "exclude")
# Trees and bytecode are made again by whoever needs them.
_DISPOSABLE = {".cache", "__pycache__"}


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def state_folder(repo):
    return repo.home / ".local/state/compound" / digest(str(repo.root / ".git"))


def install_agent(repo):
    repo.program(AGENT, f"exec {repo.config['agentCommand']}")


def _placeholders(repo, forge, python, source):
    key = state_folder(repo).name
    return {
        "@PYTHON@": python,
        "@SOURCE@": str(source),
        "@PATH@": repo.env["PATH"],
        "@BASE@": str(repo.base),
        "@KEY@": key,
        "@SHORT_KEY@": key[:8],
        **({"@FORGE@": forge.server.url} if forge else {}),
    }


def save(repo, forge, python, source, path):
    """`python` and `source` are the release's. Returns the text."""
    snapshot = {
        "taken_at": time.time(),
        "repositories": {
            name: _git(repo, name, "fast-export", "--all").decode()
            for name in _REPOSITORIES
            if (repo.base / name).exists()
        },
        "pull_requests": forge.pulls if forge else None,
        "files": {str(file.relative_to(repo.base)): _read(file) for file in _files(repo)},
    }
    pairs = [(value, name) for name, value in _placeholders(repo, forge, python, source).items()]
    text = yaml.dump(
        _replaced(snapshot, pairs), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return text


def restore(repo, forge, snapshot):
    """Puts it in place of what `repo` and `forge` hold."""
    snapshot = _replaced(snapshot, _placeholders(repo, forge, sys.executable, ROOT).items())
    for name, history in snapshot["repositories"].items():
        shutil.rmtree(repo.base / name, ignore_errors=True)
        bare = ["--bare"] * name.endswith(".git")
        _git(repo, ".", "init", "-q", "-b", "main", *bare, name)
        _git(repo, name, "fast-import", "--quiet", stdin=history.encode())
    for name, file in snapshot["files"].items():
        _write(repo.base / name, file)
    repo.git("reset", "-q")
    if forge:
        forge.pulls = snapshot["pull_requests"]
        forge.git("fetch", "-q")


def _files(repo):
    for path in sorted(path for name in _FOLDERS for path in (repo.base / name).rglob("*")):
        inside = path.relative_to(repo.base)
        is_gits_own = ".git" in inside.parts and (
            path.name not in _OF_GIT or "logs" in inside.parts
        )
        is_databases_own = path.name.endswith((".db-wal", ".db-shm"))
        if path.is_file() and not (
            is_gits_own or is_databases_own or _DISPOSABLE & {*inside.parts}
        ):
            yield path


def _read(path):
    facts = {"modified": path.stat().st_mtime, "mode": f"{path.stat().st_mode & 0o777:o}"}
    if path.suffix == ".db":
        return facts | {"sql": _dump(path)}
    content = path.read_bytes()
    return facts | ({"bytes": content} if path.suffix == ".gz" else {"text": content.decode()})


def _write(path, file):
    path.parent.mkdir(parents=True, exist_ok=True)
    if "sql" in file:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(file["sql"])
    else:
        path.write_bytes(file.get("bytes") or file["text"].encode())
    path.chmod(int(file["mode"], 8))
    os.utime(path, (file["modified"],) * 2)


def _dump(path):
    """`iterdump` leaves out the pragmas, and cannot write a full-text table back."""
    with closing(sqlite3.connect(path)) as database:

        def ask(query):
            return database.execute(query).fetchall()

        lines = [
            f"PRAGMA {name} = {ask(f'PRAGMA {name}')[0][0]}"
            for name in ("journal_mode", "user_version")
        ]
        kinds = {name: kind for _, name, kind, *_ in ask("PRAGMA main.table_list")}
        for name, sql in ask("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL"):
            is_made_with_another = kinds.get(name) == "shadow" or name == "sqlite_sequence"
            lines += [] if is_made_with_another else [sql]
        for name in sorted(kinds, key=lambda name: (name == "sqlite_sequence", name)):
            if kinds[name] != "virtual" and name != "sqlite_schema":
                columns = ", ".join(f'quote("{c[1]}")' for c in ask(f"PRAGMA table_info({name})"))
                lines.append(f"DELETE FROM {name}")
                rows = ask(f"SELECT {columns} FROM {name}")
                lines += [f"INSERT INTO {name} VALUES ({', '.join(row)})" for row in rows]
        return "".join(f"{line};\n" for line in lines)


def _git(repo, folder, *args, stdin=None):
    return subprocess.check_output(
        ["git", *args], cwd=repo.base / folder, env=repo.env, input=stdin
    )


def _replaced(value, pairs):
    if isinstance(value, dict):
        return {_replaced(key, pairs): _replaced(item, pairs) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, pairs) for item in value]
    for old, new in pairs if isinstance(value, str) else ():
        value = value.replace(old, new)
    return value


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)

    def analyze_scalar(self, scalar):
        # PyYAML would fold a whole file into one line for a trailing space or a tab.
        analysis = super().analyze_scalar(scalar)
        analysis.allow_block = all(c.isprintable() or c in "\n\t" for c in scalar)
        return analysis


_Dumper.add_representer(str, _Dumper.represent_text)


def fire_hook(repo, source, name, **fields):
    """Sends an event of Claude Code's to the hooks of the compound in `source`."""
    (hook,) = json.loads((source / "hooks/hooks.json").read_text())["hooks"][name][0]["hooks"]
    args = [arg.replace("${CLAUDE_PLUGIN_ROOT}", str(source)) for arg in hook["args"]]
    transcript = repo.base / "session/transcript.jsonl"
    transcript.parent.mkdir(exist_ok=True)
    with transcript.open("a") as file:
        file.write('{"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}\n')
    event = {"hook_event_name": name, "session_id": "stored", "prompt_id": "p1", **fields}
    return subprocess.check_output(
        [hook["command"], *args],
        input=json.dumps(event | {"transcript_path": str(transcript), "cwd": str(repo.root)}),
        cwd=repo.root,
        env=repo.env | {"CLAUDE_PROJECT_DIR": str(repo.root), "CLAUDE_PLUGIN_ROOT": str(source)},
        text=True,
    )
