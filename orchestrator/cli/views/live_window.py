"""Fits a long list of tasks into a short terminal."""

from collections import Counter

_MOST_PRESSING = ("running", "blocked", "todo", "done", "skipped")


def within(lines: list[str], room: int) -> list[str]:
    """`lines` are those of `task_lines`. The tasks that press least make way for a count."""
    if len(lines) <= room:
        return lines
    tasks: list[list[str]] = []
    for line in lines:
        if line.startswith("   "):
            tasks[-1].append(line)
        else:
            tasks.append([line])
    states = [task[0].split()[0] for task in tasks]
    shown, left = set(), room - 1
    for at in sorted(range(len(tasks)), key=lambda at: _MOST_PRESSING.index(states[at])):
        if (left := left - len(tasks[at])) < 0:
            break
        shown.add(at)
    hidden = Counter(state for at, state in enumerate(states) if at not in shown)
    others = ", ".join(f"{number} {state}" for state, number in hidden.items())
    return [*(line for at in sorted(shown) for line in tasks[at]), f"  and {others}"]
