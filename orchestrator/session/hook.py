"""What Claude Code runs for every event: `python3 -I -S hook.py EVENT`, with JSON on stdin.

Users' settings hold this file's path, so it cannot move.
"""

import os
import sys
from pathlib import Path


def main() -> None:
    name, payload = sys.argv[1], sys.stdin.buffer.read()
    if "COMPOUND_PHASE" in os.environ:  # One of the orchestrator's own agents.
        return
    # Last, so that nothing beside our package can stand in for the standard library.
    sys.path.append(str(Path(__file__).absolute().parents[2]))
    from orchestrator.session.triage import needs_handling

    if needs_handling(name, payload):
        # The handlers take several times as long to import as Python takes to start.
        from orchestrator.session.dispatch import dispatch

        dispatch(name, payload)


if __name__ == "__main__":
    main()
