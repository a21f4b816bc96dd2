"""Tells whether a message corrects the agent, by adding up signs for and against. English only.

A false alarm costs a skill a tier, so doubt goes to "no".
"""


def _each(*parts: str) -> tuple[str, ...]:
    """Every phrase that takes one of the |-separated choices from each part, as whole words."""
    phrases = [""]
    for part in parts:
        phrases = [f"{start} {choice}" for start in phrases for choice in part.split("|")]
    return tuple(f"{phrase} " for phrase in phrases)


ENOUGH = 5
# Rounded from a logistic regression on the tuning set of benchmarks/corrections.py.
WEIGHTS = {
    "accuses": 8, "refuses": 7, "faults that": 7, "takes back": 7, "restates": 6, "asks why": 6,
    "forbids": 4, "cites custom": 4, "their work": 3, "persists": 3, "sighs": 3, "contrasts": 2,
    "fault": 1, "denies": 1,
    "reassures": -9, "pleased": -7, "new task": -6, "asks": -3, "owns up": -3,
}  # fmt: skip
# After a question, these are how one answers.
_ALSO_ANSWERS = {"refuses", "forbids", "contrasts", "cites custom", "takes back", "denies"}

_NO = (
    *_each("nope|nah|not quite|not like|not what"),
    *_each("no", "no|dont|thats|i|the|not|use"),
    *_each("not", "that|the|this|there"),
    *_each("wrong|bad", "file|branch|folder|directory|repo|port|place|one|approach|idea|call"),
)
_BARE_NO = _each("no|hmm no|actually no|wrong|incorrect|stop|undo|revert|correction")
_THAT = _each("that|thats|this|it|its|those|these|still|thatll")
_NEGATIONS = _each("not|no|never|dont|doesnt|didnt|isnt|arent|wont|cant|shouldnt|nothing")
_FAULTS = _each(
    "wrong|incorrect|inaccurate|misleading|broke|breaks|broken|fail|fails|failing|worse|slower|bad|"
    "too|useless|garbage|hack|backwards|opposite|outdated|missing|gone|flaky|overkill|off|error|"
    "contradicts|unacceptable|over engineered|supposed|should be|should have"
)
_DEEDS = {
    "broke", "forgot", "misunderstood", "misread", "overwrote", "left", "put", "made", "got",
    "went", "said", "keep", "never", "only", "still", "didnt", "havent", "shouldnt", "cant", "not",
}  # fmt: skip
_NO_MISDEEDS = {"need", "fixed", "mentioned", "suggested", "saved", "nailed", "going", "doing"}
_THEIR_WORK = (" your ", *_each("you", "wrote|added|used|picked|made|did|changed|touched"))
_RESTATES = (
    *_each("i", "told you|said|asked|meant|mean|wanted"),
    *_each("i", "didnt|never", "ask|asked|say|said|mean|want"),
    *_each("we agreed|we talked|didnt i|who told you|how many times"),
)
_TAKES_BACK = (
    *_each("undo|revert|scratch|restore|back out", "that|this|it|them|your|the last"),
    *_each("put|change|roll|take", "that|this|it|them", "back|out"),
    *_each("undo the|back out the"),
)
_WHY = _each("why", "did you|would you|are you|have you|didnt you|on earth")
_FORBIDS = _each("dont|never|next time|from now on|i dont want|id rather you")
_CUSTOMS = _each("we", "use|never|always|dont use|dont do")
_SIGHS = _each("ugh|wtf|hey|hmm|hm|um|wait|actually|hold on|careful|ew")
_PRAISE = _each(
    "thanks|thank|nice|great|perfect|love|looks good|all good|good catch|too good|awesome|"
    "cool|helped|brilliant|appreciate|neat|cheers|exactly what|yes|youre right|were right"
)
_REASSURES = (
    *_each("no", "problem|worries|rush|idea|luck|way"),
    *_each("not", "a problem|a big deal|a blocker|urgent|bad|sure|something"),
    *_each("dont", "worry|forget|bother|spend"),
    *_each("never mind|have access|have to be|curious|to learn|fyi|you able"),
    *_each("why did you", "choose|pick|go with|decide"),
)
_TASKS = _each(
    "add|write|create|implement|make|show|print|find|explain|help|refactor|review|translate|"
    "document|lets|next|when|if|can|could|tell"
)
_QUESTIONS = _each("what|whats|how|is|does|do|which|are")
_OWNS_UP = _each("my mistake|my side|i was|i forgot|i broke|i had|i pasted|i gave|i changed|sorry")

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


def is_correction(message: str, answers_a_question: bool = False) -> bool:
    """`answers_a_question` only ever turns a yes into a no."""
    found = signs(message) - (_ALSO_ANSWERS if answers_a_question else set())
    return sum(WEIGHTS[sign] for sign in found) >= ENOUGH


def signs(message: str) -> set[str]:
    clauses = _clauses_of(message)
    if not clauses:
        return set()
    first, text = clauses[0], "".join(clauses)
    # In "Thanks, but …" the thanks are for manners.
    point = text.rpartition(" but ")[2]

    def opens(phrases: tuple[str, ...]) -> bool:
        return any(clause.startswith(phrases) for clause in clauses)

    found = {
        "refuses": first.startswith(_NO) or any(clause in _BARE_NO for clause in clauses[:2]),
        "accuses": any(map(_accuses, clauses)),
        "restates": _holds(text, _RESTATES),
        "faults that": any(
            (c.startswith(_THAT) or _holds(c, _THEIR_WORK)) and _holds(c, _NEGATIONS + _FAULTS)
            for c in clauses
        ),
        "takes back": opens(_TAKES_BACK),
        "asks why": opens(_WHY),
        "forbids": opens(_FORBIDS),
        "contrasts": any(clause.startswith(" not ") for clause in clauses[1:]),
        "cites custom": opens(_CUSTOMS),
        "their work": _holds(text, _THEIR_WORK),
        "fault": _holds(text, _FAULTS),
        "persists": _holds(text, (" still ", " again ", " same ", " like that ", " that way ")),
        "sighs": first.startswith(_SIGHS) or "??" in message[:500],
        "denies": _holds(text, _NEGATIONS),
        "pleased": _holds(point, _PRAISE),
        "reassures": _holds(text, _REASSURES),
        "new task": first.startswith(_TASKS) and not first.startswith(" next time "),
        "asks": first.startswith(_QUESTIONS),
        "owns up": _holds(text, _OWNS_UP),
    }
    return {sign for sign, is_there in found.items() if is_there}


def _accuses(clause: str) -> bool:
    """As in "you deleted it", "you're guessing" and "stop guessing"."""
    subject, verb = [*clause.split(), ""][:2]
    if verb in _NO_MISDEEDS:
        return False
    if subject in ("youre", "stop", "quit"):
        return verb.endswith("ing") or verb == "not" or " wrong " in clause
    is_regret = clause.startswith((" you should have ", " you were supposed "))
    return subject == "you" and (verb in _DEEDS or verb.endswith("ed") or is_regret)


def _holds(text: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase in text for phrase in phrases)


def _clauses_of(message: str) -> list[str]:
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
