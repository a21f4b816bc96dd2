"""What Claude Code runs for every event: `python3 -I -S hook.py EVENT`, with JSON on stdin.

Nearly always there is no loop, and the turn is routine. That case imports nothing slow, not even
`json` or `pathlib`.
"""

import os
import sys


def main() -> None:
    payload = sys.stdin.buffer.read()
    if "COMPOUND_PHASE" in os.environ:  # One of the orchestrator's own agents.
        return
    # Last, so that nothing beside our package can stand in for the standard library.
    sys.path.append(os.path.abspath(os.path.join(__file__, "../../..")))
    from orchestrator.core.places import may_concern_a_loop
    from orchestrator.session.skills.sieve import may_concern_skills

    if may_concern_a_loop(sys.argv[1], payload) or may_concern_skills(sys.argv[1], payload):
        from orchestrator.session.dispatch import dispatch

        dispatch(payload)


if __name__ == "__main__":
    main()
