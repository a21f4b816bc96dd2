import json
from pathlib import Path

from support.repo import CALC, CHECK, TEST_CALC, finish

BENCHMARK = Path(__file__).parents[1] / "benchmarks/replay_history.py"


def test_each_source_commit_gets_its_ending(repo):
    repo.git("rm", "-q", "compound.config.json")
    repo.commit(message="Start")
    start = repo.git("rev-parse", "HEAD")
    more_tests = TEST_CALC + "\n    def test_zero(self):\n        self.assertFalse(add(0, 0))\n"
    repo.commit({"calc.py": f"# Sums.\n{CALC}", "tests/test_calc.py": more_tests}, "Add a test")
    repo.commit({"README.md": "Sums.\n"}, "Change no source")
    product = CALC.replace("+", "*")
    repo.commit({"calc.py": product, "tests/test_calc.py": more_tests.replace("5", "6")}, "Times")
    repo.commit({"calc.py": CALC}, "Break the tests")
    details = repo.base / "details.jsonl"

    options = ["--revisions", f"{start}..main", "--source", "calc.py", "--details", str(details)]
    options += ["--check", CHECK, "--setup", "true"]
    table = finish(repo.start(str(repo.root), *options, launcher=[str(BENCHMARK)])).stdout

    results = [json.loads(line) for line in details.read_text().splitlines()]
    assert [(result["step"]["subject"], result["ending"]) for result in results] == [
        ("Add a test", "landed at the first attempt"),
        ("Times", "objected, then landed as needs review"),
        ("Break the tests", "could not be judged"),
    ]
    assert [objection["kind"] for objection in results[1]["objections"]] == ["expectations"]
    assert "| all | 3 | 2 |" in table
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    assert not repo.git("status", "--porcelain")
