"""The decision after each turn, over any run of turns."""

from dataclasses import dataclass

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.core.checks import GoalCheck, GoalResult
from orchestrator.core.tags import Claims
from orchestrator.core.text import utf16_length
from orchestrator.core.turn_rules import (
    MOST_IDLE_TURNS,
    Goal,
    LoopEnding,
    Progress,
    Turn,
    after_turn,
)
from orchestrator.core.turn_wording import brief, ended, objections

BLOCK_CAP = 8


@dataclass
class ScriptedWork:
    status: int
    changed: list
    output: str = ""

    def changed_tests(self):
        return dict.fromkeys(self.changed, "checksum")

    def run_checks(self, checks):
        return [GoalResult(check, self.status, self.output) for check in checks]


CLAIMS = st.builds(
    Claims, st.booleans(), st.sampled_from([""] * 9 + ["stuck"]), st.sampled_from(["", "", "why"])
)
TURNS = st.builds(Turn, CLAIMS, st.booleans(), st.booleans(), st.just(BLOCK_CAP - 1), st.booleans())
WORK = st.builds(ScriptedWork, st.integers(0, 2), st.lists(st.sampled_from("ab"), unique=True))


@given(st.integers(0, 12), st.lists(st.tuples(TURNS, WORK), min_size=12, max_size=30))
def test_a_loop_completes_exactly_when_its_promise_holds_and_keeps_its_bounds(limit, turns):
    goal = Goal("Go", "DONE", limit, [GoalCheck("make", required=True)], guards_tests=True)
    progress, explained, blocks, idle = Progress(), set(), 0, 0
    for number, (turn, work) in enumerate(turns, 1):
        assert progress.iteration == number <= (limit or number)
        step = after_turn(goal, progress, turn, work)
        explained = set(work.changed) if turn.claims.changes_tests else explained
        holds = turn.claims.promised and work.status == 0 and set(work.changed) <= explained
        assert (step.ending is LoopEnding.COMPLETE) == (holds and not turn.claims.blocked)
        if step.ending:
            assert f"after {number} iteration" in ended(step)
            return
        blocks = 1 if turn.used_tools else blocks + 1
        idle = 0 if turn.did_something_new or turn.changed_files else idle + 1
        assert blocks <= BLOCK_CAP and idle < MOST_IDLE_TURNS and not turn.claims.blocked
        progress = step.progress


def test_the_longest_brief_is_one_that_claude_code_delivers():
    checks = [GoalCheck(f"{n} " + "x" * 900, required=False) for n in range(200)]
    goal = Goal("x" * 30_000, "y" * 500, 0, checks, guards_tests=True)
    work = ScriptedWork(1, [f"tests/{n}.py (removed)" for n in range(5000)], "Error 🎉\n" * 99_999)
    step = after_turn(goal, Progress(), Turn(Claims(promised=True), True, True), work)
    assert 36_000 < utf16_length(brief(goal, step.progress, objections(step))) < 50_000
