"""The hooks, the launchers and the results all lie where a confined check can reach them."""

from support.repo import adds, task
from support.tools import needs_sandbox

OLD_FAILURE = """
import unittest
class Old(unittest.TestCase):
    def test_red(self): self.fail()
"""


@needs_sandbox
def test_a_confined_check_that_resets_its_search_path_gives_results(repo):
    repo.configure(qualityChecks=["PYTHONPATH=. python3 -m unittest"], sandbox=True)
    repo.commit({"test_old.py": OLD_FAILURE})
    repo.plan(task("T-1", "double"))
    repo.script("T-1", adds("double"))
    repo.compound("loop")
    assert repo.states() == {"T-1": "proven"}
