"""Claude Code's hooks: the prompt loop, and the skills' part in a session.

A plugin runs this package straight from a clone, on whatever `python3` is. So it keeps to the
standard library of Python 3.9, and imports nothing of ours but `core`.

An event goes from `hook` to `triage`, which ends most. `dispatch` gives the others to `loop`, and
then to `skills.events`.
"""
