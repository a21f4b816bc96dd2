"""What each release stored opens whole, and the work goes on from it, with a scripted agent.

The files beside this one were written by those releases themselves; see write.py. Only commands
are used here, so the modules may change freely. If a test fails, migrate: never edit the files.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support import snapshot
from support.clock import At
from support.github import GitHub
from support.repo import Repo, adds, task
from support.schedulers import script_schedulers
from support.tools import ROOT

RELEASES = sorted({path.parent for path in Path(__file__).parent.glob("*/*.yaml")})
PROJECTS = pytest.mark.parametrize("name", ["local", "published"], ids=["no remote", "a remote"])
LEARNED, NOTED = "Doubling must round half up", "Halving must keep the remainder"
FORGOTTEN = "Halving is done on Fridays"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path, base=tmp_path)


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, repo, serve):
    """Lays out one of the release's machines, and returns its forge. It is then an hour later."""

    def lay_out(name):
        saved = yaml.safe_load((request.param / f"{name}.yaml").read_text())
        forge = GitHub(repo, serve) if saved["pull_requests"] is not None else None
        script_schedulers(repo)
        snapshot.install_agent(repo)
        snapshot.restore(repo, forge, saved)
        # The stored keys all stay. Any other is what the tests' own agent needs.
        repo.config |= json.loads((repo.root / "compound.config.json").read_text())
        if repo.config["tool"] == "command":
            repo.configure()
        repo.answer("verify-skill", "No verdict.")
        compound, now = repo.compound, saved["taken_at"] + 3600

        def later(*args, **options):
            nonlocal now
            now += 120
            return compound(*args, prepare=At(now), **options)

        repo.compound = later
        if forge:
            forge.now = lambda: now
        return forge

    return lay_out


def work_calls(repo):
    return [call for call in repo.calls() if call.split()[0] in ("implement", "repair")]


def next_prompts(repo, *tasks):
    """Those of new tasks in the same project."""
    repo.branch = "compound/next"
    repo.plan(*tasks)
    for item in tasks:
        repo.script(item["id"], f"touch {item['id']}")
    repo.compound("loop")
    return [repo.prompt(item["id"]) for item in tasks]


@PROJECTS
def test_a_finished_run_is_shown_and_not_done_again(repo, stored, name):
    stored(name)
    (folder,) = (snapshot.state_folder(repo) / "runs").iterdir()
    events = [json.loads(line) for line in (folder / "journal.jsonl").read_text().splitlines()]

    status = repo.compound("status", "--json").json
    assert (status["branch"], status["ready"], status["iterations"]) == (repo.branch, True, 1)
    assert status["stopped"]["reason"] == "complete"
    assert status["seconds"] == pytest.approx(events[-1]["at"] - events[0]["at"], abs=0.5)
    assert repo.states() == {"T-1": "proven"}
    assert "Add double()" in Path(status["pull_request_text"]).read_text()
    assert [run["run"] for run in repo.compound("logs", "--runs", "--json").json["runs"]] == [
        folder.name
    ]
    (attempt,) = repo.compound("logs", "T-1", "--json").json["logs"]
    assert attempt["outcome"] == "accepted" and LEARNED in attempt["answer"]
    page = Path(repo.compound("digest", "--json").json["path"]).read_text()
    assert "Add double" in page and LEARNED in page

    tip = repo.git("rev-parse", repo.branch)
    repo.compound("run")
    assert not {"analyze", "prd", "tasks", "T-1"} & {call.split()[1] for call in repo.calls()}
    assert repo.git("rev-parse", repo.branch) == tip


def test_a_blocked_task_says_why_and_a_retry_lands_it(repo, stored):
    stored("blocked")
    first = repo.git("rev-parse", repo.branch)
    assert repo.states() == {"T-1": "proven", "T-2": "blocked"}
    attempts = repo.compound("logs", "T-2", "--list", "--json").json["logs"]
    assert [attempt["outcome"] for attempt in attempts] == ["rejected", "rejected"]
    (need,) = repo.compound("digest", "--json").json["needs_you"]
    assert "--retry T-2" in need["command"]

    repo.script("T-2", "sed -i 's/a - b/a + b/' calc.py" + adds("twice"))
    result = repo.compound("run", "--retry", "T-2", "--json").json

    assert [item["evidence"] for item in result["tasks"]] == ["proven", "proven"]
    assert result["iterations"] == 4
    assert [call.split()[1] for call in work_calls(repo)] == ["T-2"]
    repo.git("merge-base", "--is-ancestor", first, repo.branch)


def test_a_killed_run_resumes_and_keeps_what_had_landed(repo, stored):
    forge = stored("killed")
    first = repo.git("rev-parse", repo.branch)
    status = repo.compound("status", "--json").json
    assert (status["running"], status["latest_run"]["reason"]) == (False, "killed")
    assert repo.states() == {"T-1": "proven", "T-2": "todo"}

    repo.script("T-2", adds("twice"))
    repo.compound("run")

    assert work_calls(repo) == ["implement T-2"] and "analyze analyze" not in repo.calls()
    assert repo.states() == {"T-1": "proven", "T-2": "proven"}
    repo.git("merge-base", "--is-ancestor", first, repo.branch)
    assert [pull["draft"] for pull in forge.pulls] == [False]
    assert forge.tip(repo.branch) == repo.git("rev-parse", repo.branch)


def standings(repo, **env):
    skills = repo.compound("skills", "status", "--json", **env).json["skills"]
    return {s["name"]: (s["tier"], s["uses"], s["pinned"], s["changed"]) for s in skills}


STANDINGS = {
    "whole-numbers": ("verified", 1, False, False),
    "name-the-test": ("trusted", 0, True, False),
    "still-waiting": ("proposed", 0, False, False),
}


def uses_in_history(repo, **env):
    shown = repo.compound("skills", "show", "whole-numbers", "--json", **env).json
    return [event["evidence"]["task"] for event in shown["history"] if event["event"] == "used"]


@PROJECTS
def test_skills_keep_their_standing_and_reach_the_projects_prompts(repo, stored, name):
    stored(name)
    assert standings(repo) == STANDINGS
    assert uses_in_history(repo) == ["T-1"]

    (prompt,) = next_prompts(repo, task("N-1", skills=["name-the-test"]))

    assert "Keep sums whole." in prompt and "Name a test after it." in prompt
    assert "Nobody has approved this." not in prompt
    repo.compound("skills", "use", "whole-numbers")
    assert standings(repo)["whole-numbers"] == ("verified", 2, False, False)


@PROJECTS
def test_what_was_one_projects_stays_out_of_another(repo, stored, name):
    stored(name)
    repo.git("init", "-q", str(other := repo.base / "other"))
    author = ("-c", "user.name=Test User", "-c", "user.email=user@example.com")
    repo.git(*author, "commit", "-q", "--allow-empty", "-m", "Start", cwd=other)
    assert "Keep sums whole." not in repo.compound("skills", "context", cwd=other).stdout
    assert repo.compound("memory", "search", "doubling", "--json", cwd=other).json == []
    assert "Keep sums whole." in repo.compound("skills", "context").stdout


def test_stored_skills_are_indexed_again_with_the_present_stems(repo, stored):
    stored("local")
    found = repo.compound("skills", "relevant", "Naming things", "--json").json["skills"]
    assert [skill["name"] for skill in found] == ["name-the-test"]


def test_an_exported_archive_imports_whole(repo, stored):
    stored("local")
    fresh = {"COMPOUNDED_HOME": str(repo.base / "a new home")}
    repo.compound("skills", "import", str(repo.home / "skills.tar.gz"), "--keep-trust", **fresh)
    assert standings(repo, **fresh) == STANDINGS
    assert uses_in_history(repo, **fresh) == ["T-1"]
    assert "Keep sums whole." in repo.compound("skills", "context", **fresh).stdout


@PROJECTS
@pytest.mark.parametrize("rebuilt", [False, True], ids=["its index", "rebuilt"])
def test_the_memory_is_found_and_briefed_and_the_forgotten_stays_out(repo, stored, name, rebuilt):
    stored(name)

    def found(query):
        return [hit["text"] for hit in repo.compound("memory", "search", query, "--json").json]

    # With the notes gone, nothing could learn them anew.
    notes = (repo.root / "notes").rename(repo.base / "notes")
    if rebuilt:
        repo.compound("memory", "rebuild")
    assert found("halving") == [NOTED] and LEARNED in found("doubling")
    assert NOTED in repo.compound("memory", "brief", "Halving a sum").stdout
    first, second = next_prompts(repo, task("N-1", title="Halving"), task("N-2", title="Doubling"))
    assert NOTED in first and LEARNED in second

    shutil.copytree(notes, repo.root / "notes")
    repo.write({"notes/more.md": f"# Lessons\n\n- {FORGOTTEN}\n- Tripling needs no carry\n"})
    repo.compound("memory", "sync")
    assert found("tripling") == ["Tripling needs no carry"]
    assert FORGOTTEN not in found("halving")


@pytest.mark.skipif(sys.platform != "linux", reason="the stored job is systemd's")
def test_the_schedule_is_shown_and_can_be_removed(repo, stored):
    stored("published")
    shown = repo.compound("schedule", "show", "--json").json
    job, last = shown["job"], shown["last_run"]
    assert (job["at"], job["root"], job["fault"]) == ("00:30", str(repo.root), None)
    assert last["outcome"] == "done" and "T-1" in Path(last["log"]).read_text()
    assert repo.compound("status", "--json").json["next_run"]["scheduler"] == "systemd"

    assert repo.compound("schedule", "remove", "--json").json == {"removed": job["name"]}
    assert list(repo.home.glob(".config/systemd/user/*")) == []


def test_the_saved_list_of_pull_requests_is_shown_without_the_forge(repo, stored):
    forge = stored("published")
    (listed,) = repo.compound("status", "--json").json["pull_requests"]
    assert (listed["url"], listed["priority"]) == (forge.pulls[0]["html_url"], "Add double()")
    assert forge.server.requests == []


def test_a_merge_is_credited_and_its_number_is_followed(repo, stored):
    forge = stored("published")
    forge.merge(forge.pulls[0])
    repo.compound("review")
    (listed,) = repo.compound("status", "--json").json["pull_requests"]
    assert (listed["state"], listed["effect"]["before"]["value"]) == ("merged", 12)
    history = repo.compound("skills", "show", "whole-numbers", "--json").json["history"]
    assert "merged" in [event["event"] for event in history]


@pytest.mark.parametrize("machine", ["the same machine", "only the hidden block"])
def test_review_takes_over_the_pull_request(repo, stored, machine):
    forge = stored("published")
    (pull,), first = forge.pulls, forge.tip(repo.branch)
    if machine == "only the hidden block":
        shutil.rmtree(repo.home)
        repo.home.mkdir()
        repo.git("branch", "-D", repo.branch)
    name = f"C-{forge.comment(pull, 'Say what double() does.')['id']}"
    repo.script(name, "echo '# It doubles.' >> calc.py")

    repo.compound("review")

    tip = forge.tip(repo.branch)
    assert repo.git("rev-parse", f"{tip}^", cwd=forge.remote) == first
    assert forge.show(repo.branch, "calc.py").endswith("# It doubles.")
    assert len(forge.answers(pull)) == 1 and forge.faults == []
    block = json.loads(pull["body"].rpartition("<!-- compound ")[2].partition(" -->")[0])
    assert (block["commit"], block["rounds"], block["priority"]) == (tip, 1, "Add double()")
    assert [(proof["id"], proof["grade"]) for proof in block["evidence"]] == [("T-1", "proven")]


def use_the_scripted_agent(repo):
    repo.configure(tool="command", qualityChecks=["python3 -m unittest -q"], setupCommands=[])


def test_the_config_of_init_and_the_plan_beside_it_are_worked_through(repo, stored):
    stored("planned")
    status = repo.compound("status", "--json")
    assert (status.json["next"], status.stderr) == ("T-1", "")

    use_the_scripted_agent(repo)
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
    assert "12 users asked for double()" in repo.pull_request_text()


def test_a_saved_analysis_starts_a_run(repo, stored):
    stored("planned")
    use_the_scripted_agent(repo)
    repo.script_a_night()
    result = repo.compound("run", "--analysis", "scripts/compound/analysis.json", "--json").json
    assert (result["runs"][0]["priority"], result["ready"]) == ("Add double()", True)
    assert "analyze analyze" not in repo.calls()


def test_a_session_loop_counts_on_and_keeps_its_checks_and_its_guard(repo, stored):
    stored("session")
    state = repo.root / ".claude/compounder-stored.local.md"

    def stop(message):
        return snapshot.fire_hook(repo, ROOT, "Stop", last_assistant_message=message)

    assert "Write DONE" in stop("Still at it.")
    assert "iteration: 4\nmax_iterations: 9\n" in state.read_text()
    assert "test -f DONE" in stop("<promise>COMPLETE</promise>")
    repo.write({"DONE": ""})
    test = (repo.root / "tests/test_calc.py").rename(repo.base / "test_calc.py")
    assert "tests/test_calc.py" in stop("<promise>COMPLETE</promise>")
    assert "iteration: 6\n" in state.read_text()
    test.rename(repo.root / "tests/test_calc.py")
    assert "6 iterations" in stop("<promise>COMPLETE</promise>")
    assert not state.exists()


@pytest.fixture
def sibling(repo, stored):
    """Another product with the first commit of the one that strangers misled."""
    stored("misled")
    folder = repo.base / "sibling"
    repo.git("clone", "-q", "--no-local", "--single-branch", str(repo.root), str(folder))
    repo.git("remote", "set-url", "origin", "https://forge.invalid/acme/blog", cwd=folder)
    return folder


def rules(repo, **options):
    return {
        r["name"] for r in repo.compound("skills", "context", "--json", **options).json["rules"]
    }


@pytest.mark.parametrize("rebuilt", [False, True], ids=["its index", "rebuilt"])
def test_a_strangers_lessons_go_and_those_of_our_deleted_log_stay(repo, stored, rebuilt):
    stored("misled")
    if rebuilt:
        repo.compound("memory", "rebuild")
    (prompt,) = next_prompts(repo, task("N-1", title="Paint it"))
    assert "paint dries slowly" in prompt and "strangers" not in prompt


def test_what_the_verifier_let_in_stays_in_its_project(repo, sibling):
    assert rules(repo, cwd=sibling) == {"approved-later"}
    assert rules(repo) == {"approved-later", "by-hand", "in-a-run"}
    assert rules(repo, cwd=sibling) == {"approved-later"}
    tiers = {
        s["name"]: s["tier"] for s in repo.compound("skills", "status", "--json").json["skills"]
    }
    assert (tiers["unsafe"], tiers["in-a-run"]) == ("proposed", "trusted")
    repo.compound("skills", "approve", "by-hand")
    assert rules(repo, cwd=sibling) == {"approved-later", "by-hand"}


def test_an_archive_does_not_set_free_what_the_verifier_let_in(repo, sibling):
    fresh = {"COMPOUNDED_HOME": str(repo.base / "a new home")}
    repo.compound("skills", "import", str(repo.home / "skills.tar.gz"), "--keep-trust", **fresh)
    assert rules(repo, cwd=sibling, **fresh) == {"approved-later"}


def test_a_sibling_that_comes_first_does_not_take_a_runs_lessons(repo, sibling):
    def found(**options):
        return repo.compound("memory", "search", "double", "--json", **options).json

    assert (len(found(cwd=sibling)), len(found()), len(found(cwd=sibling))) == (0, 1, 0)
