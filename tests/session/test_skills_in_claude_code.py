"""Skills in the public Claude Code CLI, with a scripted model and the real store."""

import json

import pytest

from support.models import tool
from support.repo import wait_until


def load(name):
    return [tool("Skill", skill="compound-load-skill", args=name)]


def everything_heard(claude):
    return json.dumps(claude.server.requests[-1].body["messages"])


@pytest.mark.parametrize("installation", ["plugin", "init", "both"])
def test_a_skill_is_used_and_corrected_and_a_rule_is_learned(repo, claude, skills, installation):
    skills.add("write-changelog", "autonomous", "Newest entry first.", "Write a changelog")
    (skills.home / "USER.md").write_text("I maintain a bakery's shop.")
    if installation != "plugin":
        repo.compound("init")
    if installation != "init":
        claude.install_plugin()
    used = "Written.\n<skill-used>write-changelog</skill-used>"
    claude.type("Note the release.", load("write-changelog"), used)
    assert claude.heard().count("a bakery's shop") == claude.heard().count("Newest entry") == 1
    wait_until(lambda: skills.show("write-changelog")["uses"] == 1)
    offer = 'Mended.\n<rule-offer name="iso-dates">Write dates as YYYY-MM-DD.</rule-offer>'
    shown = claude.type("No, that's the wrong date format.", offer, resume=True)
    assert shown.count("from autonomous to trusted") == shown.count("Save this rule") == 1
    assert "Saved iso-dates" in claude.type("yes", "Noted.", resume=True)
    claude.type("Hello.", "Hello.")
    assert "iso-dates: Write dates as YYYY-MM-DD." in claude.heard()
    assert skills.standing("write-changelog") == ("trusted", 1, 0)


def test_an_agent_cannot_load_or_raise_what_the_user_has_not_allowed(claude, skills):
    skills.add("asks-first", "trusted", "Secret steps.", "Steps")
    skills.add("unapproved", "proposed", "Secret steps.", "Steps")
    claude.install_plugin()
    claude.type(
        "Go.", load("asks-first"), load("unapproved"),
        [tool("Skill", skill="compound:approve", args="unapproved")],
        [tool("Bash", command="compound skills approve unapproved")],
        [tool("Bash", command="compound skills trust-status")], "Done.",
    )  # fmt: skip
    heard = everything_heard(claude)
    assert "Secret steps" not in heard and "unapproved is proposed" in heard
    assert "trust-status" in skills.asked and "approve" not in skills.asked
    claude.type("/compound-load-skill asks-first", "Done.")
    assert "Secret steps." in claude.heard()


def test_slash_commands_take_text_and_cost_no_model_call(repo, claude, skills):
    example = claude.install_plugin() / "skills/compound-write-skill/example/SKILL.md"
    assert "proposed" in claude.type(f'/compound:propose "{example}"')
    assert "-> trusted" in claude.type("/compound:trust bisect-a-regression --to trusted")
    assert "bisect-a-regression" in claude.type("/compound:status")
    claude.type('/compound:export "~/my skills.tar.gz"')
    repo.env["COMPOUNDED_HOME"] = str(repo.base / "another home")
    claude.type('/compound:import "~/my skills.tar.gz" --keep-trust')
    assert skills.show("bisect-a-regression")["path"].startswith(repo.env["COMPOUNDED_HOME"])
    assert "no skill named" in claude.type('/compound:pin "$(touch made) !`touch made`"')
    assert claude.calls == 0 and not list(repo.base.rglob("made"))


def test_a_script_gets_its_answer_and_the_nudge_waits_for_the_next_message(claude, skills):
    claude.install_plugin()
    steps = [[tool("Bash", command=f"sleep 0.1; exit {int(n == 1)}")] for n in range(7)]
    assert claude.type("Set it up.", *steps, "The answer.").endswith("The answer.")
    assert claude.calls == 8
    (turn,) = skills.log
    assert (turn["decision"], turn["recovery"], turn["score"]) == ("nudge put off", True, 5)
    claude.type("Go on.", "Yes.", resume=True)
    assert "skills propose PATH" in claude.heard()


def test_a_loop_earns_its_skill_a_use(claude, skills):
    skills.add("write-changelog", "trusted", "Newest entry first.", "Write a changelog entry")
    claude.install_plugin()
    shown = claude.type(
        "/compound-loop Write a changelog entry --verify 'test -f CHANGES'",
        [tool("Bash", command="touch CHANGES")], "<skill-used>write-changelog</skill-used>",
        "<promise>COMPLETE</promise>",
    )  # fmt: skip
    assert "Newest entry first." in claude.heard() and "Skills applied" in shown
    assert skills.standing("write-changelog") == ("trusted", 1, 1)
