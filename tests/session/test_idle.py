"""Using tools is no progress. The turns are scripted, in the shape of Claude Code's transcript."""

import pytest

from orchestrator.core.turn_rules import MOST_IDLE_TURNS, MOST_TURNS_WITHOUT_CHANGE


def turn(session, number, command="git status", output="nothing to commit"):
    arguments = {"command": command, "description": f"Look for the {number}th time"}
    call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output}
    session.note(type="assistant", message={"content": [call]})
    session.note(type="user", message={"content": [result]})
    return session.stop(f"Turn {number} is done.", tools=False)


def until_it_ends(play, most=45):
    """Returns the number of the last turn and its message, or None twice."""
    for number in range(1, most + 1):
        if not (reply := play(number)).to_agent:
            return number, reply.to_user
    return None, None


@pytest.mark.parametrize("limit", ["", "--max-iterations 100"])
def test_the_same_look_each_turn_ends_as_idle(session, limit):
    session.start(f"Go {limit}")
    last, said = until_it_ends(lambda number: turn(session, number))
    assert last == 1 + MOST_IDLE_TURNS and "the last 5 made no progress" in said


def test_a_test_run_that_differs_only_in_its_times_is_the_same_look(session):
    session.start("Go")
    output = "Start at 03:0{0}:11\n3 passed in 0.1{0}s ({0}7 ms)"
    assert until_it_ends(lambda n: turn(session, n, "pytest", output.format(n)))[0] == 6


def test_going_round_a_few_commands_ends_as_idle(session):
    session.start("Go")
    commands = ("git status", "git diff", "ls")
    assert until_it_ends(lambda n: turn(session, n, commands[n % 3]))[0] == 3 + MOST_IDLE_TURNS


@pytest.mark.parametrize("texts", [["same"], ["this", "that"]], ids=["rewritten", "to and fro"])
def test_files_that_only_return_to_what_they_were_are_no_progress(repo, session, texts):
    session.start("Go")

    def play(number):
        repo.write({"calc.py": texts[number % len(texts)]})
        return turn(session, number)

    assert until_it_ends(play)[0] == len(texts) + MOST_IDLE_TURNS


def test_the_same_command_that_changes_a_file_each_turn_goes_on(repo, session):
    session.start("Go")

    def play(number):
        repo.write({"calc.py": f"{number:02}"})
        return turn(session, number, "make next", "")

    assert until_it_ends(play, MOST_TURNS_WITHOUT_CHANGE + 2) == (None, None)


WORK_ELSEWHERE = {
    "new calls": lambda n: (f"gh issue close {n}", ""),
    "new results": lambda n: ("./next-in-queue", f"Sent order {n}"),
}


@pytest.mark.parametrize("work", WORK_ELSEWHERE.values(), ids=WORK_ELSEWHERE)
def test_work_outside_the_files_goes_on_to_the_limit_that_the_user_gave(session, work):
    session.start("Go --max-iterations 23")
    last, said = until_it_ends(lambda n: turn(session, n, *work(n)))
    assert last == 23 and "at its limit" in said


def test_with_no_limit_even_new_looks_have_an_end(session):
    session.start("Go")
    last, said = until_it_ends(lambda n: turn(session, n, f"echo {n}", str(n)))
    assert last == MOST_TURNS_WITHOUT_CHANGE and "--max-iterations" in said
