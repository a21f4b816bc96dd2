"""Claude Code's hooks: the prompt loop with its rules, and the skills' part in a session.

A plugin runs this package straight from a clone, on whatever `python3` is. So it keeps to the
standard library of Python 3.9, and imports nothing else of ours.
"""
