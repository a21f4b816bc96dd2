"""Peak memory of the orchestrator when a scripted agent and a check print gigabytes.

Usage: python benchmarks/output_flood.py [GIGABYTES]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The orchestrator reports its own peak, which leaves its children out.
LAUNCHER = """
import atexit, resource, sys
unit = 1 if sys.platform == "darwin" else 1024
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit))
from orchestrator.cli import main
main()
"""
RESULT = json.dumps({"type": "result", "is_error": False, "result": "Done."})


def peak_megabytes(tool: str, flood: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        base = Path(name)
        root = base / "project"
        root.mkdir()
        agent = base / "claude"
        agent.write_text(
            f"#!/bin/sh\n[ \"$1\" = auth ] && exit\ntouch done\n{flood}\necho\necho '{RESULT}'\n"
        )
        agent.chmod(0o755)
        check = f"test ! -f done || {{ {flood}; }}"
        config = {"tool": tool, "agentCommand": str(agent), "qualityChecks": [check]}
        (root / "compound.config.json").write_text(json.dumps(config))
        (root / "prd.json").write_text(json.dumps({"tasks": [{"id": "1", "title": "Flood"}]}))
        env = {"HOME": name, "PATH": f"{base}{os.pathsep}{os.environ['PATH']}"}
        commit = "git -c user.name=b -c user.email=b@localhost commit -qm start"
        subprocess.run(
            f"git init -q && git add -A && {commit}", shell=True, cwd=root, env=env, check=True
        )
        argv = [sys.executable, "-c", LAUNCHER, "loop", "--prd", "prd.json"]
        done = subprocess.run(argv, cwd=root, env=env, check=True, capture_output=True, text=True)
        return int(done.stdout.split()[-1]) / 1e6


def main() -> None:
    size = int(float(sys.argv[1] if sys.argv[1:] else 2) * 1e9)
    quiet = peak_megabytes("command", "true")
    print(f"no output: {quiet:.0f} MB")
    floods = {"random bytes": "/dev/urandom", "one endless line": "/dev/zero"}
    for tool in ("command", "claude"):
        for kind, source in floods.items():
            peak = peak_megabytes(tool, f"head -c {size} {source}")
            print(f"{tool}, {kind}: {peak:.0f} MB, {peak / quiet:.2f} times that")


if __name__ == "__main__":
    main()
