"""Work is carried to a later commit as `git merge` would carry it, and a conflict loses little."""

import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.gate.trees.replay import lost_change, replay, with_additions
from support.trees import store_of

FILES = ("a", "b", "lib/c", "lib/d")
CHANGES = {
    "edits the top": "sed -i.local '1s/$/ @/' a",
    "edits the end": "sed -i.local '$s/$/ @/' a",
    "edits in the folder": "sed -i.local '1s/$/ @/' lib/c",
    "deletes": "rm a",
    "renames": "mv a moved",
    "renames its own way": "mv a moved-@",
    "renames and edits": "sed -i.local '1s/$/ @/' a; mv a moved",
    "makes it executable": "chmod +x a",
    "makes it a link": "ln -sf b a",
    "makes it a folder": "rm a; mkdir a; echo @ > a/inner",
    "renames the folder": "mv lib src",
    "deletes the folder": "rm -r lib",
    "adds to the folder": "echo @ > lib/new-@",
    "adds a file": "echo @ > new",
    "adds the same file": "echo same > new",
    "adds a folder": "mkdir new; echo @ > new/@",
    "edits the picture": "printf '\\0@' > picture",
    "adds to the changelog": "echo @ >> CHANGELOG",
}


class Sides:
    def __init__(self, repo):
        self.repo = repo
        files = {name: "".join(f"{name} line {n}\n" for n in range(20)) for name in FILES}
        files |= {"picture": b"\0", "CHANGELOG": "", ".gitattributes": "CHANGELOG merge=union\n"}
        repo.commit(files)
        self.parent = repo.git("rev-parse", "HEAD")
        self.store = store_of(repo)

    def shell(self, line, check=True):
        where = {"cwd": self.repo.root, "env": self.repo.env, "capture_output": True}
        return subprocess.run(["bash", "-ec", line], check=check, **where).stdout.decode().strip()

    def commit(self, line):
        start = f"git checkout -qf {self.parent}; git clean -qfdx"
        return self.shell(f"{start}; {line}; git add -A; git commit -qm Work; git rev-parse HEAD")

    def replay(self, ours, theirs):
        self.work, self.tip = self.store.tree_of(self.commit(ours)), self.commit(theirs)
        return replay(self.store, self.parent, self.work, self.tip)

    def changed(self, tree):
        return [change.path for change in self.store.changes(self.tip, tree)]


@pytest.fixture
def sides(repo):
    return Sides(repo)


def test_every_pair_of_changes_ends_as_git_merge_ends(sides):
    ours, theirs = (
        {name: sides.commit(line.replace("@", who)) for name, line in CHANGES.items()}
        for who in ("ours", "theirs")
    )
    wrong = []
    for other, tip in theirs.items():
        for one, work in ours.items():
            merge = f"git reset -q --hard {tip}; git merge -q --no-edit {work} >&2; git write-tree"
            merged = sides.shell(merge, check=False)
            replayed = replay(sides.store, sides.parent, sides.store.tree_of(work), tip)
            # A conflict names only the work's own files, and leaves them as the tip has them.
            own = {change.path for change in sides.store.changes(sides.parent, work)}
            left = {change.path for change in sides.store.changes(tip, replayed.tree)}
            if merged != ("" if replayed.conflicts else replayed.tree) or (
                set(replayed.conflicts) - (own - left)
            ):
                wrong.append(f"one {one}, after another {other}")
    assert wrong == []


@pytest.mark.parametrize(
    ("ours", "theirs", "kept"),
    [
        ("renames", "edits the top", ["a", "moved"]),
        ("edits the top", "renames", ["moved"]),
        ("edits the top", "edits the end", ["a"]),
        ("adds to the folder", "edits in the folder", ["lib/new-ours"]),
    ],
)
def test_a_conflict_in_one_file_keeps_what_git_settles_in_the_others(sides, ours, theirs, kept):
    mine, other = (f"{CHANGES[name]}; echo @ >> b" for name in (ours, theirs))
    replayed = sides.replay(mine.replace("@", "ours"), other.replace("@", "theirs"))
    assert replayed.conflicts == ("b",)
    assert sides.changed(replayed.tree) == kept


def test_a_rename_that_conflicts_goes_back_whole(sides):
    replayed = sides.replay(CHANGES["renames and edits"], "sed -i.local 1d a")
    assert (replayed.conflicts, sides.changed(replayed.tree)) == (("a", "moved"), [])
    assert "rename to moved" in lost_change(sides.store, sides.parent, sides.work, ["a", "moved"])


def test_a_long_lock_file_does_not_crowd_the_manifest_out_of_the_lost_change(sides):
    line = "seq -f '@ %g' 20000 > package-lock.json; echo @-library > package.json"
    replayed = sides.replay(line.replace("@", "ours"), line.replace("@", "theirs"))
    lost = lost_change(sides.store, sides.parent, sides.work, replayed.conflicts)
    assert "+ours-library" in lost
    assert "+ours 1\n" in lost
    assert len(lost) < 30_000


@pytest.mark.parametrize(
    "start",
    [
        "true",
        "echo '- old' > AGENTS.md; chmod +x AGENTS.md",
        "mkdir docs; echo '- old' > docs/notes.md; ln -s docs/notes.md AGENTS.md",
    ],
)
def test_additions_to_the_notes_never_conflict(sides, start):
    sides.parent = sides.commit(f"{start}; touch started")
    replayed = sides.replay("echo '- ours' >> AGENTS.md", "echo '- theirs' >> AGENTS.md")
    assert not replayed.conflicts
    [change] = sides.store.changes(sides.tip, replayed.tree)
    assert change.new.mode == change.old.mode
    assert sides.store.text(change.new).endswith("- theirs\n- ours\n")


@pytest.mark.parametrize(
    ("mine", "other", "joined"),
    [
        ("```sh|a|```", "```sh|b|```", "```sh|b|```|```sh|a|```"),
        ("```|# a|```", "```|# b|```", "```|# b|```|```|# a|```"),
        ("- a", "|## New|- b", "- a||## New|- b"),
        ("# N|- a|## Y|- y", "# N|- b|## X|- x", "# N|- b|- a|## X|- x|## Y|- y"),
        ("- a|```|a|```", "- a|```|a|```|- b", "- a|```|a|```|- b"),
    ],
)
def test_joined_notes_keep_their_code_blocks_and_their_headings(mine, other, joined):
    lines = (text.encode().split(b"|") for text in (mine, other))
    assert b"|".join(with_additions([], *lines)).decode() == joined


@pytest.mark.parametrize("seed", range(4))
def test_of_several_changes_each_is_kept_or_named(sides, seed):
    chance = random.Random(seed)
    for _ in range(6):
        ours, theirs = (
            "; ".join(f"({line}) || :" for line in chance.sample(list(CHANGES.values()), 3))
            for _ in "ab"
        )
        replayed = sides.replay(ours.replace("@", "ours"), theirs.replace("@", "theirs"))
        lost = lost_change(sides.store, sides.parent, sides.work, replayed.conflicts)
        said = sides.store.git.ask("grep", "-ah", "-e", "ours", "-e", "theirs", replayed.tree) or ""
        named = lost if replayed.conflicts else ""
        if sides.store.git.ask("grep", "-I", "ours", sides.work):
            assert "ours" in said + named, (ours, theirs)
        if sides.store.git.ask("grep", "-I", "theirs", sides.tip):
            assert "theirs" in said, (ours, theirs)


@given(
    st.integers(0, 6),
    st.lists(st.integers(0, 6), max_size=4),
    st.lists(st.integers(0, 6), max_size=4),
)
def test_notes_that_two_tasks_add_are_all_kept_in_order(length, mine, theirs):
    base = [b"old %d" % number for number in range(length)]

    def added(places, word):
        lines = list(base)
        for number, place in enumerate(places):
            lines.insert(place, b"%s %d" % (word, number))
        return lines

    sides = added(mine, b"mine"), added(theirs, b"theirs")
    joined = with_additions(base, *sides)
    assert sorted(joined) == sorted({*sides[0], *sides[1]})
    for side in sides:
        assert [line for line in joined if line in side] == side
