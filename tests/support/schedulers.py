"""Scripted stand-ins for the schedulers' commands, and systemd's own reading of a unit."""

import re
import shlex
import subprocess

from support.tools import ROOT, system_program

# Each keeps a file for a job that is on, and fails while a file `refuse` is there.
_SYSTEMCTL = """
    echo "$*" >> "$state/calls"
    [ -e "$state/refuse" ] && { echo "Failed to connect to bus" >&2; exit 1; }
    unit=${@: -1}
    case $2 in
        enable) [ -f "$HOME/.config/systemd/user/$unit" ] && touch "$state/$unit" ;;
        disable) rm "$state/$unit" ;;
        is-active) [ -e "$state/$unit" ] ;;
    esac
"""
_LAUNCHCTL = """
    echo "$*" >> "$state/calls"
    case $1 in
        bootstrap)
            on=$state/$(basename "$3" .plist)
            [ -f "$3" ] && [ ! -e "$on" ] && ! grep -qs -f "$state/refuse" "$3" && touch "$on" ;;
        bootout) rm "$state/${2##*/}" ;;
        print) [ -e "$state/${2##*/}" ] ;;
    esac
"""


def script_schedulers(repo):
    """Returns the folder that holds their state."""
    state = repo.base / "scheduler"
    state.mkdir()
    for name, script in (("systemctl", _SYSTEMCTL), ("launchctl", _LAUNCHCTL)):
        repo.program(name, f"state={shlex.quote(str(state))}\n{script}")
    repo.program("loginctl", "echo Linger=yes")
    return state


def actionlint_program():
    return system_program(str(ROOT / ".tools/actionlint/bin/actionlint"))


def read_by_systemd(*units):
    """The folder, command and variables of the service, from `systemd-analyze verify`."""
    verify = [system_program("systemd-analyze"), "verify", "--recursive-errors=no", *units]
    plain = subprocess.run(verify, capture_output=True, text=True, env={})
    assert (plain.returncode, plain.stderr) == (0, "")
    env = {"SYSTEMD_LOG_LEVEL": "debug"}
    dump = subprocess.run(verify, capture_output=True, text=True, env=env).stdout

    def values(key):
        return re.findall(rf"(?m)^\t+{key}: (.*)$", dump)

    # The dump quotes as for a shell. `$$` is undone only when the service starts.
    words = [re.sub(r"\\([$`])", r"\1", word) for word in shlex.split(values("Command Line")[0])]
    assert not any("$" in word.replace("$$", "") for word in words)
    command = [word.replace("$$", "$") for word in words]
    variables = dict(line.split("=", 1) for line in values("Environment"))
    return values("WorkingDirectory")[0], command, variables
