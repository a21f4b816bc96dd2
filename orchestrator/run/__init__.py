"""One piece of work, from a report or a plan to commits on a branch."""
