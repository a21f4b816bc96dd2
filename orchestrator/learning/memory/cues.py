"""The words by which the plain rules tell what a statement is, how it went, and its domain."""

import re

from orchestrator.learning.words import stem, stems


def _any(words: str) -> re.Pattern[str]:
    """Matches any of the words. English ones match only whole, and `_` stands for a space."""
    listed = [word.replace("_", " ") for word in words.split()]
    spaced = "|".join(word for word in listed if word.isascii())
    unspaced = "".join(f"|{word}" for word in listed if not word.isascii())
    return re.compile(rf"\b(?:{spaced})\b{unspaced}", re.IGNORECASE)


MISTAKES = _any("mistakes? went_wrong failures? regrets? didn.t_work did_not_work 错误 失败 失敗")
REMEDY = re.compile(r"(?i)\W*(?:fix|solution|workaround|remedy)\W{0,2}:")
SUCCESSES = _any("wins? went_well what_worked successes")
PATTERNS = _any("patterns? conventions?")
LABELS = {
    "lesson": _any(
        r"""learn\w* lessons? takeaways? gotchas? insights? pitfalls? tips? til key_points?
        mistakes? went_wrong went_well what_worked failures? didn.t_work did_not_work wins?
        教训 经验 心得 学到 踩坑 教訓 学び 学んだ 反省 気づき 错误 失败 失敗 교훈 배운"""
    ),
    "decision": _any("decisions? decided 决定 決定"),
    "skill": _any("skills?"),
    "relationship": _any(r"people relationships relationship(?!_\w) contacts?"),
    "fact": _any(r"facts? findings? patterns? conventions? references? config\w* key 事实 事実"),
}
"""For a heading, or the label before a list or a statement."""
SENTENCES = {
    "decision": _any("decided chose opted settled_on went_with switched_(?:to|from) 决定 決定"),
    "skill": _any("learn(?:ed|t)_how_to (?:got|getting)_better_at mastered can_now"),
    "lesson": _any(
        """learn(?:ed|t) lesson realised realized turns_out turned_out mistake never always
        next_time should_have should_not_have shouldn.t_have remember_to note_to_self forgot
        root_cause the_fix_(?:was|is) fixed_.{1,80}_by gotcha beware avoid don.t do_not must
        (?:failed|broke|crashed)_because 教训 教訓 学到 不要 必须 必ず"""
    ),
    "fact": _any(
        """(?:is|are)_(?:located|stored|defined|hosted|configured) defaults_to expires
        (?:lives|runs|listens)_(?:on|in|at)"""
    ),
}
PERSON = re.compile(
    r"(?i:\b(?:met|talked|spoke|call|meeting|chat) (?:with|to) )[A-Z]\w+"
    r"|(?:^@?[A-Z][a-z]+(?: [A-Z][a-z]+)?|@\w+) (?:prefers|likes|dislikes|hates|told me)\b"
)
WEIGHTY = _any("critical crucial important never always must security data_loss outage 重要")
GRAVE = _any("critical crucial data_loss outage")

_BAD = _any(
    r"""mistakes? forgot broke failed crashed lost wasted regret\w* should_have should_not_have
    shouldn.t_have didn.t_work did_not_work went_wrong backfired outage was_wrong
    bad_(?:idea|call|decision) messed_up accidentally 失败 失敗 忘了 忘れ"""
)
_GOOD = _any(
    r"""worked works_well (?<!be_)fixed solved succeeded successful\w* a_success improved faster
    saved paid_off helped went_well good_(?:idea|call|choice|decision) profit\w* 成功"""
)
_CODE = re.compile(r"`[^`]*`|'[\w-]+'")


# CompoundMind's domains.
_USUAL_WORDS = {
    "coding": """api bug build class code commit compile component css database debug endpoint
        exception fixture function git import javascript json library lint method migration module
        npm package pytest python query react refactor regex repo schema sql test typescript""",
    "system": """backup certificate container cpu cron daemon deploy deployment disk dns docker
        firewall kubernetes linux nginx outage port reboot restart server ssh systemd tls vps""",
    "trading": """bet btc crypto eth futures leverage liquidity market polymarket portfolio
        position profit ticker trade trader volatility wallet""",
    "social": """audience community discord engagement follower hashtag instagram linkedin post
        reddit tweet twitter viral youtube""",
    "communication": """agenda apologise apologize conversation email explain feedback meeting
        negotiate presentation reply slack stakeholder telegram tone""",
}
_STEMS = {name: frozenset(map(stem, words.split())) for name, words in _USUAL_WORDS.items()}
DOMAINS = (*_STEMS, "general")


def outcome_of(text: str, otherwise: str = "neutral") -> str:
    prose = _CODE.sub("", text)
    bad, good = _BAD.search(prose), _GOOD.search(prose)
    return "mixed" if bad and good else "negative" if bad else "positive" if good else otherwise


def importance_of(text: str, usual: int) -> int:
    return 5 if GRAVE.search(text) else min(5, usual + bool(WEIGHTY.search(text)))


def domains_of(text: str) -> list[str]:
    """The likeliest first. Empty if no word tells."""
    words = stems(text)
    hits = {name: len(words & usual) for name, usual in _STEMS.items()}
    return sorted((name for name in hits if hits[name]), key=lambda name: -hits[name])


def domain_of(text: str, heading: str = "") -> str:
    return (domains_of(text) or domains_of(heading) or ["general"])[0]


def domain_of_work(text: str) -> str:
    """In work on a repository, words such as "post" and "position" are about code too."""
    return "system" if domains_of(text)[:1] == ["system"] else "coding"
