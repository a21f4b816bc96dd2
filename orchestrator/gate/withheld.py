"""Names the user's variables that a failing check may have needed."""

from orchestrator.gate.trees.environment import NEVER_FOR_CHECKS, Role
from orchestrator.gate.trees.runner import Runner
from orchestrator.system.git import words_in

_MOST_NAMED = 12
_THE_SHELLS_OWN = {"_", "OLDPWD", "SHLVL", "PS1", "VIRTUAL_ENV", "EDITOR", "PAGER", "COLUMNS"}


def withheld_advice(runner: Runner, commit: str) -> str:
    """A sentence to add to the fix, or nothing."""
    store, given = runner.tree.store, runner.variables(Role.CHECK)
    withheld = store.project.variables.keys() - given.keys() - NEVER_FOR_CHECKS - _THE_SHELLS_OWN
    lines = " ".join([*runner.checks, *(store.project.config.setup_commands or ())])
    in_commands = {name for name in withheld if f"${name}" in lines.replace("${", "$")}
    names = sorted(words_in(store.git, commit, withheld) | in_commands)
    if not names:
        return ""
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (
        f" The project mentions these variables of yours, which are withheld: "
        f'{", ".join(names[:_MOST_NAMED])}{more}. Give one a value for testing in "env", or pass '
        'your own with "passEnv".'
    )
