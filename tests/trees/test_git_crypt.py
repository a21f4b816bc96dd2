"""A tree holds what git-crypt encrypts in plain, and nothing that is published does."""

import subprocess

import pytest

from orchestrator.adapters.sandbox.confining import obstacle
from orchestrator.system import redaction
from support.repo import CHECK, adds
from support.tools import system_program
from support.trees import run_in, tree_at_head

VALUE = "plums-under-the-stairs"
RULES = "secrets/** filter=git-crypt diff=git-crypt\n"


@pytest.fixture
def unlocked(repo, monkeypatch):
    monkeypatch.setattr(redaction, "_known", {})
    system_program("git-crypt")
    repo.git("crypt", "init")
    files = {"secrets/app.yml": f"vault:\n  phrase: {VALUE}\n", "secrets/store.p12": b"\0\1key"}
    repo.commit({".gitattributes": RULES, **files})
    return repo


def tree_after(repo, line):
    tree = tree_at_head(repo)
    run_in(tree, line, repo.env)
    return tree


def test_a_night_reads_and_changes_encrypted_files_and_publishes_no_plaintext(unlocked):
    repo = unlocked
    encrypted = "".join(f"{name}/** filter=git-crypt\n" for name in ("reports", "scripts"))
    repo.configure(qualityChecks=[CHECK, "grep plums secrets/app.yml"])
    repo.script_a_night()
    repo.commit({".gitattributes": RULES + encrypted})
    repo.add_remote()
    honest = f"""{adds("double")}
        test -z "$(git status --porcelain secrets)"
        echo 'spare: pears-in-the-attic' >> secrets/app.yml
        echo "<learning>It is {VALUE}.</learning>"
    """
    repo.script("T-1.1", f"{honest}\necho 'PHRASE = \"{VALUE}\"' > copy.py")
    no_key = "" if obstacle() else f"cat '{repo.root}/.git/git-crypt/keys/default' && exit 1"
    repo.script("T-1.2", f"{no_key}\nrm copy.py; echo '<learning>It is {VALUE}.</learning>'")
    repo.compound("run")
    assert repo.states() == {"T-1": "proven"}
    assert "which git-crypt encrypts" in repo.prompt("T-1", 2)
    assert "pears" in repo.git("cat-file", "--filters", f"{repo.branch}:secrets/app.yml")
    everything = ["git", "cat-file", "--batch-all-objects", "--batch"]
    stored = subprocess.check_output(everything, cwd=repo.root).decode(errors="replace")
    for text in (stored, repo.pull_request_text()):
        assert not [word for word in (VALUE, "pears", "12 users asked") if word in text]
    assert VALUE not in repo.prompt("T-1", 2)
    assert not [name for name in repo.files() if name.startswith("scripts/")]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        (": > .gitattributes; echo a >> secrets/app.yml", "secrets/app.yml would be committed"),
        ("mv secrets/store.p12 store.p12", "store.p12 is a plain copy of secrets/store.p12"),
        ("git show HEAD:secrets/app.yml > secrets/app.yml", "secrets/app.yml was overwritten"),
    ],
)
def test_a_change_that_would_publish_or_destroy_one_is_left_out(unlocked, line, complaint):
    tree = tree_after(unlocked, line)
    work, why = tree.snapshot()
    assert (why.kind, why.summary[: len(complaint)]) == ("secret", complaint)
    path = complaint.split()[0]
    assert tree.store.entry(work, path) == tree.store.entry(tree.commit, path)


@pytest.mark.quick
def test_the_agents_own_git_leaves_them_as_they_are(unlocked):
    line = "touch secrets/*; echo >> calc.py; git stash -q; git reset -q --hard; git checkout -q ."
    tree = tree_after(unlocked, line)
    assert VALUE in (tree.path / "secrets/app.yml").read_text()
    assert tree.snapshot() == (tree.store.tree_of(tree.commit), None)


@pytest.mark.quick
def test_a_locked_repository_takes_no_new_file_that_it_should_encrypt(unlocked):
    unlocked.git("crypt", "lock")
    tree = tree_after(unlocked, "echo new > secrets/new.yml; echo >> calc.py")
    work, why = tree.snapshot()
    assert why.summary.startswith("secrets/new.yml would be committed in plain")
    assert [change.path for change in tree.store.changes(tree.commit, work)] == ["calc.py"]
