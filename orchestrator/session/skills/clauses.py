"""A message's own words, clause by clause, in one spelling."""

_READ_CHARACTERS = 4000
_READ_CLAUSES = 8
_FILLERS = (
    " please ",
    " ok ",
    " okay ",
    " oh ",
    " so ",
    " and ",
    " also ",
    " just ",
    " because ",
    " i think ",
)
_SPELLINGS = {
    "that is": "thats", "this is": "thats", "it is": "its", "you are": "youre", "do not": "dont",
    "did not": "didnt", "does not": "doesnt", "should not": "shouldnt", "is not": "isnt",
    "have not": "havent", "youve": "you", "whyd": "why did", "you just": "you", "u": "you",
    "i already": "i", "i explicitly": "i", "i only": "i",
}  # fmt: skip
_MARKS = (
    dict.fromkeys(map(ord, "-()[]*_/"), " ")
    | dict.fromkeys(map(ord, "'\u2019"), "")
    | dict.fromkeys(map(ord, ".,;:!?\u2013\u2014"), "\n")
)


def clauses_of(message: str) -> list[str]:
    """The first few, in lower case and without apostrophes, each with a space at both ends."""
    text = _own_words(message[:_READ_CHARACTERS]).lower().translate(_MARKS)
    clauses = []
    for part in text.replace(" except ", " but ").replace(" but ", "\nbut\n").split("\n"):
        clause = f" {' '.join(part.split())} "
        for long, short in _SPELLINGS.items():
            clause = clause.replace(f" {long} ", f" {short} ")
        clause = clause.removesuffix("too ") if clause.endswith(" too ") else clause  # "As well"
        while clause.startswith(_FILLERS):
            clause = clause[clause.index(" ", 1) :]
        if clause.strip():
            clauses.append(clause)
        if len(clauses) == _READ_CLAUSES:
            break
    return clauses


def _own_words(message: str) -> str:
    """Without code and quotations."""
    text = message.replace("\u201c", '"').replace("\u201d", '"')
    for mark in ("```", "`", '"'):
        text = " x ".join(text.split(mark)[::2])
    return "\n".join(line for line in text.split("\n") if not line.startswith((">", "  ", "\t")))
