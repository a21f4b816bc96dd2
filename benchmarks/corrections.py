"""Precision and recall of the correction detector, beside substring rules.

Usage: python benchmarks/corrections.py [--mistakes]. That lists mistakes on the tuning set only.
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from orchestrator.session.skills.corrections import is_correction

TUNING, HELD_OUT = "corrections.txt", "corrections_held_out.txt"
THREE_PHRASES = ("no,", "undo", "are you sure")
MORE_PHRASES = (
    *THREE_PHRASES, "wrong", "incorrect", "don't", "do not", "not what", "that's not", "revert",
    "stop", "instead", "actually", "i said", "i told you", "i meant", "why did you", "you forgot",
)  # fmt: skip


@dataclass(frozen=True)
class Message:
    text: str
    corrects: bool
    after_question: bool


def messages(name: str) -> list[Message]:
    found, heading = [], ""
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("["):
            heading = line
        elif line and not line.startswith("#"):
            text = line.replace("\\n", "\n")
            found.append(Message(text, "correction" in heading, "question" in heading))
    return found


def substrings(phrases: tuple[str, ...]) -> Callable[[Message], bool]:
    return lambda message: any(phrase in message.text[:250].lower() for phrase in phrases)


def detector(message: Message) -> bool:
    return is_correction(message.text, message.after_question)


def share(hits: int, total: int) -> str:
    """With Wilson's 95% interval."""
    z = 1.96
    middle = (hits + z * z / 2) / (total + z * z)
    spread = z * math.sqrt(hits * (total - hits) / total + z * z / 4) / (total + z * z)
    return f"{hits / total:.2f} ({hits}/{total}, {middle - spread:.2f} to {middle + spread:.2f})"


def table() -> list[str]:
    rules = {
        "The detector": detector,
        "3 substrings": substrings(THREE_PHRASES),
        f"{len(MORE_PHRASES)} substrings": substrings(MORE_PHRASES),
    }
    rows = ["| Set | Rule | Precision | Recall |", "|---|---|---|---|"]
    for title, file in (("Held out", HELD_OUT), ("Tuning", TUNING)):
        part = messages(file)
        for name, rule in rules.items():
            flagged = [message for message in part if rule(message)]
            hits = sum(message.corrects for message in flagged)
            recall = share(hits, sum(message.corrects for message in part))
            rows.append(
                f"| {title}, {len(part)} | {name} | {share(hits, len(flagged))} | {recall} |"
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true")
    if not parser.parse_args().mistakes:
        print("\n".join(table()))
        return
    for message in messages(TUNING):
        if detector(message) != message.corrects:
            print("missed     " if message.corrects else "false alarm", repr(message.text))


if __name__ == "__main__":
    main()
