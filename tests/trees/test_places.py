"""Where trees, their temporary files and the config lie."""

import json
import subprocess
from pathlib import Path

import pytest

from orchestrator.system.project import open_project
from support.repo import task


def test_no_part_of_a_trees_path_is_hidden_and_its_tmpdir_has_room_for_a_socket(repo):
    long = repo.base / ("t" * 60)
    long.mkdir()
    key = open_project(repo.root, print).key
    left = [repo.home / base / key for base in (".cache/compound", ".local/share/compound/trees")]
    for folder in left:
        (folder / "0123abcd/gate").mkdir(parents=True)
    repo.plan(task("T-1"))
    listen = "import multiprocessing; multiprocessing.Manager().dict()"
    repo.script("T-1", f'python3 -c "{listen}"; printf "%s\\n" "$PWD" "$TMPDIR" > "$OUT/seen"; >x')
    repo.compound("loop", TMPDIR=str(long))
    tree, temporary = map(Path, (repo.base / "seen").read_text().splitlines())
    assert not [part for part in tree.relative_to(repo.home).parts if part.startswith(".")]
    assert len(str(temporary)) < 40
    assert not any(map(Path.exists, [tree, temporary.parent, *left]))


def test_a_service_that_shows_no_environment_ends_with_the_run(repo):
    repo.configure(setupCommands=['cd "$TMPDIR"; env -i setsid sleep 300 & echo $! >> "$OUT/pids"'])
    repo.plan(task("T-1"))
    repo.script("T-1", "touch done")
    repo.compound("loop")
    pids = ",".join((repo.base / "pids").read_text().split())
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
    assert pids
    assert all(state.startswith("Z") for state in states.stdout.split())


@pytest.mark.quick
@pytest.mark.parametrize(
    ("has_root_config", "start", "is_told"),
    [
        (False, ".", True),
        (False, "apps/web", True),
        (True, "apps/web/src", True),
        (True, ".", False),
    ],
)
def test_a_config_in_a_subfolder_is_not_ignored_without_a_word(
    repo, has_root_config, start, is_told
):
    config = json.dumps({"qualityChecks": ["npm test"]})
    repo.write({"apps/web/compound.config.json": config, "apps/web/src/a.js": ""})
    if not has_root_config:
        (repo.root / "compound.config.json").unlink()
    told = []
    open_project(repo.root / start, told.append)
    assert len(told) == is_told
    assert all("ignores apps/web/compound.config.json" in text for text in told)
