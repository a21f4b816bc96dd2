"""Tells whether a message corrects the agent. It reads English only.

A false alarm costs a skill a tier, so doubt goes to "no". Every prompt passes through here, which
is why this does without `re`: importing and compiling would take longer than Python's start.
"""


def _each(*parts: str) -> tuple[str, ...]:
    """Every phrase that takes one of the |-separated choices from each part, as whole words."""
    phrases = [""]
    for part in parts:
        phrases = [f"{start} {choice}".rstrip() for start in phrases for choice in part.split("|")]
    return tuple(f"{phrase} " for phrase in phrases)


_READ_CHARACTERS = 4000
_READ_CLAUSES = 8
_FILLERS = _each("please|ok|okay|oh|um|uh|hmm|ugh|oops|wait|hey|so|and|also|actually|sorry|just")
_SPELLINGS = {
    "that is": "thats", "this is": "thats", "it is": "its", "you are": "youre", "do not": "dont",
    "did not": "didnt", "does not": "doesnt", "should not": "shouldnt", "is not": "isnt",
    "that isnt": "thats not", "this isnt": "thats not", "youve": "you", "whyd": "why did",
    "you just": "you", "you have not": "you havent",
}  # fmt: skip
_IT = "that|this|it|those|these|them"
_MISDEEDS = (
    "broke|forgot|missed|ignored|misunderstood|misread|overwrote|skipped|hardcoded|duplicated|"
    "messed|screwed|keep|made it up|made that up|were supposed|werent supposed|shouldnt|"
    "should have|havent|cant just|only did|never|went ahead|said the|didnt"
)
_DEEDS = _each(
    "you", "deleted|removed|changed|renamed|dropped|left|committed|pushed|staged|edited|used|put"
)
_HARMLESS = (
    *_each("you", "didnt even|didnt need|should have access|never know"),
    *_each("why did you", "choose|pick|go with|decide"),
)
_INVITES = _each("you", "can|could|may|should|werent")
_RESTATES = _each("i", "said|wanted|asked")
_FAULTS = _each(
    "wrong|incorrect|inaccurate|misleading|broke|breaks|broken|fails|doesnt|didnt|dont|isnt|"
    "introduced|contradicts|too much|too many|too formal|too long|error"
)
_THEIR_WORK = (
    *_each("your", "last|", "fix|change|changes|edit|patch|answer|code|commit|test|version"),
    *_each("you", "wrote|added|used|picked|made|chose|did"),
)
_PRAISE = _each("thanks|thank|nice|great|perfect|love|good|awesome|cool|works|helped")

_REFUSALS = _each("no|nope|nah|no no|no no no|wrong|incorrect|stop|not quite|undo|revert")
# These could as well answer a question.
_WEAK_OPENINGS = (
    *_each("we", "dont|never", "use|do"),
    *_each("no", "no|dont|thats|i meant|not"),
    *_each("dont", "touch|use|just|do that|do this|skip|commit|push|change|edit"),
    *_each("not", "that one|that file|this one|there"),
    *_each("it|that", "should be|should have"),
    *_each("i dont want|from now on|should have been"),
    *_each("next time", "dont|ask|use|check|run|please"),
)
_OPENINGS = (
    *_each("you", _MISDEEDS),
    *_each("youre", "wrong|overcomplicating|not listening|ignoring|breaking"),
    *_each("thats|its", "|all|still|just|completely", "wrong|incorrect|backwards|a hack"),
    *_each("thats", "|way|far", "too|overkill|over engineered|the opposite|outdated"),
    *_each("thats not", "right|correct|true|it|quite|what|how|where|the|going to work"),
    *_each("that|this|it", "didnt work|didnt help|didnt fix|made it worse|broke|wont work"),
    *_each("|its|thats", "still", "broken|failing|fails|wrong|not|doesnt"),
    *_each("not", "what i|like that|like this"),
    *_each("wrong", "file|branch|directory|folder|repo|place|one|again|approach|function"),
    *_each("undo|revert|scratch|roll back", f"{_IT}|your|the last|what you"),
    *_each("put|change|roll|switch", _IT, "back"),
    *_each("why", "did you|would you|are you|have you|didnt you"),
    *_each("|way|far", "too", "verbose|many|much|long|complicated|complex"),
    *_each("bad idea|correction|i meant|who told you|how many times do i|didnt i|id rather you"),
)
_ANYWHERE = (
    *_each("i", "|already|just|explicitly", "told you|asked you not|asked for a|asked for an"),
    *_each("i", "didnt|never", "ask|asked|say|said|tell you|want"),
    *_each("i only", "asked|wanted"),
    *_each("as i said|like i said|not what i|we talked about this"),
    *_each("youre in|you used|you edited|thats|is in|are in|you have it|you got", "the wrong"),
)
_SPACED = {ord(mark): " " for mark in "-()[]*_/"} | {ord(mark): "" for mark in "'\u2019"}
_ENDS = {ord(mark): "\n" for mark in ".,;:!?\u2013\u2014"}


def is_correction(message: str, answers_a_question: bool = False) -> bool:
    """`answers_a_question` only ever turns a yes into a no."""
    clauses = _clauses(message)
    if clauses[:1] == [" yes "]:  # As in "Yes, revert it".
        return any(_objects(clause) for clause in clauses if clause.startswith(" but "))
    if any(map(_objects, clauses)):
        return True
    if answers_a_question or not clauses:
        return False
    if clauses[0].startswith(_WEAK_OPENINGS):
        return True
    if clauses[0].startswith(_RESTATES) and any(c.startswith(" not ") for c in clauses[1:]):
        return True
    is_pleased = any(word in clause for clause in clauses for word in _PRAISE)
    is_blunt = clauses[0] in _REFUSALS or any(clause.startswith(_DEEDS) for clause in clauses)
    return is_blunt and not is_pleased


def _objects(clause: str) -> bool:
    is_objection = clause.startswith(" but ")
    clause = clause.removeprefix(" but") if is_objection else clause
    if clause.startswith(_HARMLESS):
        return False
    if clause.startswith(_OPENINGS) or any(phrase in clause for phrase in _ANYWHERE):
        return True
    if clause.startswith((" you ", " youre ")) and clause.endswith((" again ", " wrong ")):
        return not clause.startswith(_INVITES)
    if is_objection and clause.startswith(_DEEDS):
        return True
    if clause.startswith((" stop ", " quit ")):
        return clause.split()[:2][-1].endswith("ing")
    said_of_work = [clause.partition(work[:-1])[2] for work in _THEIR_WORK if work in clause]
    return any(fault in said for said in said_of_work for fault in _FAULTS)


def _clauses(message: str) -> list[str]:
    """The first few, in plain lower case, each with a space at both ends."""
    text = _own_words(message[:_READ_CHARACTERS]).lower().translate(_SPACED).translate(_ENDS)
    clauses = []
    for part in text.replace(" except ", " but ").replace(" but ", "\nbut ").split("\n"):
        clause = f" {' '.join(part.split())} "
        for long, short in _SPELLINGS.items():
            clause = clause.replace(f" {long} ", f" {short} ")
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
