"""Short forms of the gate's verdicts, for assertions."""

from orchestrator.gate.verdict import Rejection


def summary(verdict):
    return verdict.summary if isinstance(verdict, Rejection) else (verdict.grade, verdict.doubt)


def retired(verdict):
    return {test.id: test.how for test in verdict.tests.retired}
