"""Events with plain values for the fields that a test does not care about."""

from orchestrator.state.events import Accepted, Grade, Landed


def accepted(task, **fields):
    plain = {"title": task, "commit": "c", "parent": "a", "grade": Grade.CHECKED, "files": ()}
    plain |= {"checks": {}, "verify": (), "plan_committed": True}
    return Accepted(task, **plain | fields)


def landed(task):
    return Landed(task, "c", Grade.CHECKED)
