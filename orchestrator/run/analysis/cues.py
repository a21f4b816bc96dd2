"""The words by which a report says that something is urgent, broken, wanted or finished.

Chinese and Japanese put no spaces between words, and Korean joins particles to them. So `\\b` is
held to ASCII here, and words of those languages are matched anywhere.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE | re.ASCII)


def names(english: str, others: str) -> re.Pattern[str]:
    """Of columns and fields. They are whole words, so that "Prior week" names no priority."""
    return _any_of(rf"(?<![a-z])(?:{english})s?(?![a-z])", others)


URGENCY = (
    (
        _any_of(r"\b(?:p0|critical|urgent|blocker|sev.?[01])\b", "紧急|緊急|严重|至急|最優先|긴급"),
        8,
    ),
    (_any_of(r"\b(?:p1|high(?:est)?|priority\s*#?1)\b", "高优先|高優先|優先度.?高|높음|🔴"), 6),
    (_any_of(r"\b(?:p2|medium|priority\s*#?2)\b", "中优先|中優先|優先度.?中|중간|🟠|🟡"), 3),
    (
        _any_of(
            r"\b(?:p[3-9]|low(?:est)?|minor|nice.to.have|someday)\b",
            "低优先|低優先|優先度.?低|낮음|🟢",
        ),
        -2,
    ),
)
HARM = _any_of(
    r"\b\w{0,40}(?:error|exception)s?\b",
    r"\b(?:crash|fail|broken|bug|outage|timeout|leak|vulnerab|wrong|regress)\w{0,20}",
    r"\b(?:can.?t|cannot|50[0-4])\b",
    "错误|錯誤|报错|崩溃|失败|失敗|故障|无法|無法|超时|漏洞",
    "エラー|バグ|不具合|障害|クラッシュ|できない|できません",
    "오류|에러|버그|실패|장애",
)
GOOD_NEWS = _any_of(
    r"\b(?:errors|crashes|failures|(?:error|crash|failure) rate) (?:are |is |were |has |have )?"
    r"(?:down|fell|fallen|dropped|improved|decreased)\b"
)
ALL_WELL = _any_of(
    r"\b(?:no|zero|0|without)\s+(?:\w+\s+)?(?:err|fail|crash|bug|iss)",
    r"^none\b|^(?:fixed|resolved|shipped) (?:the|an?)\b",
    "(?:没有|沒有|无|無)(?:错误|錯誤|故障|问题|問題)",
    "(?:エラー|不具合|障害|問題)は?(?:なし|ありません)",
    "(?:오류|에러|장애|문제)[가는]? ?없",
)
TO_DO = _any_of(
    r"priorit|issue|bug|error|problem|recommend|to.?do|backlog|action|debt|next|feedback",
    "优先|優先|问题|問題|待办|待辦|建议|任务|課題|不具合|改善|タスク",
    "우선|문제|이슈|할 ?일|과제|버그|개선",
)
FINISHED = _any_of(
    r"(?<!not )(?<!be )(?<!yet )\b(?:done|completed|resolved|fixed|shipped|closed|cancell?ed)\b",
    r"(?:^|[(\[:-] ?)complete\W*$",
    r"\bwon.?t (?:fix|do)\b",
    "已完成|已解决|已修复|(?<![未待])完成$|(?<!未)完了|対応済|解決済|修正済|(?<!미)완료|해결됨",
)
BACKGROUND = _any_of(
    r"\b(?:how to|instructions|appendix|changelog|archived?|glossary|legend|raw (?:data|logs?))\b",
    r"\b(?:wins|went well|accomplishments)\b",
    "附录|附錄|付録|부록",
)
SECTION_NAME = _any_of(
    r"(?:(?:open|known|top|new|urgent|critical|high|medium|low|p\d|priority|priorities|issues|bugs"
    r"|errors|problems|to.?do|backlog|next|steps|feedback|requests|recommendations|summary|metrics"
    r"|notes|wins|done|completed|fixed|resolved|in progress)(?: |$))+"
)
DETAILS = _any_of(
    r"\b(?:repro(?:duce|duction|ducer)?|stack ?traces?|traceback|backtrace|workaround)\b",
    r"^\W*(?:expected|actual|observed|current) (?:behaviou?r|results?|output)",
    r"^\W*(?:relevant |additional |error )?(?:steps|stack|expected|actual|logs?|log output|output"
    r"|details|context|environment|versions?|screenshots?|examples?)\W*$",
    "复现|重现|再現|堆栈|スタックトレース|재현",
)
"""A heading under which a report goes on about the trouble that it has just named."""
TICKED = _any_of(r"\[[x✓✔-]\]|~~|[✅☑☒✔✓]")


def closes_section(heading: str) -> bool:
    """Whether what stands under this heading is finished work or mere background."""
    return bool(FINISHED.search(heading) or BACKGROUND.search(heading) or "~~" in heading)
