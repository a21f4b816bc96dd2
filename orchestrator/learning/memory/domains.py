"""CompoundMind's six domains, told apart by their usual words."""

from orchestrator.learning.words import stem, stems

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


def domains_of(text: str) -> list[str]:
    """The likeliest first. Empty if no word tells."""
    words = stems(text)
    hits = {name: len(words & usual) for name, usual in _STEMS.items()}
    return sorted((name for name in hits if hits[name]), key=lambda name: -hits[name])


def domain_of(text: str, heading: str = "") -> str:
    return (domains_of(text) or domains_of(heading) or ["general"])[0]


def domain_of_work(text: str) -> str:
    """In work on a repository a "post" or a "position" is code too."""
    return "system" if domains_of(text)[:1] == ["system"] else "coding"
