"""Evaluates GitHub's expressions and GitLab's conditions, as far as a pull request decides them."""

import json
import re
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from orchestrator.adapters.ci.jobs import is_unresolved
from orchestrator.adapters.ci.yaml_files import bounded

_EXPRESSION = re.compile(r"\$\{\{(.{0,2000}?)\}\}", re.DOTALL)
_TOKEN = re.compile(
    r"""'(?:[^']|'')*'|"[^"]*"|/(?:\\.|[^/\\])*/i?|\$\{?\w+\}?|\d+(?:\.\d+)?(?![\w-])|[\w-]+"""
    r"|[=!][=~]|[<>]=?|&&|\|\||\S"
)
_COMPARISONS = ("==", "!=", "=~", "!~", "<", "<=", ">", ">=")
_LITERALS = {"true": True, "false": False, "null": None}
_STATUS = {"success": True, "always": True, "failure": False, "cancelled": False}
_SIMPLE_PATTERN = re.compile(r"(?!.*\)[*+{])(?:[^*+?{]*[*+?{]){0,5}[^*+?{]*", re.DOTALL)
_LONGEST_SUBJECT = 30


class Unknown(Enum):
    ANY = "any"
    UNSET = "unset"
    """A secret or a repository's variable. A pull request from a fork runs without it."""


class Partial(dict[str, Any]):
    """A context that has more keys than these."""

    def __init__(self, known: Mapping[str, Any], others: Any = Unknown.ANY) -> None:
        super().__init__(known)
        self.others = others


def may_hold(condition: str, context: Mapping[str, Any]) -> bool:
    """What cannot be told counts as true: most often it asks whether some folder has changed."""
    bare = condition.replace("${{", "(").replace("}}", ")")
    return not bare.strip() or _truth(evaluate(bare, context)) is not False


def filled(value: Any, context: Mapping[str, Any]) -> Any:
    """The value with its expressions replaced. One that stands alone may give a list."""
    if not isinstance(value, str):
        return value
    if (whole := _EXPRESSION.fullmatch(value.strip())) and "}}" not in whole[1]:
        result = evaluate(whole[1], context)
        if isinstance(result, list | dict) and not isinstance(result, Partial):
            return result
    return filled_text(value, context)


def filled_text(text: str, context: Mapping[str, Any]) -> str:
    def replace(match: re.Match[str]) -> str:
        result = evaluate(match[1], context)
        return match[0] if isinstance(result, Unknown | list | dict) else _text(result)

    return bounded(_EXPRESSION.sub(replace, bounded(text)))


def evaluate(expression: str, context: Mapping[str, Any]) -> Any:
    try:
        return _Evaluation(expression, context).whole()
    except (ValueError, IndexError, RecursionError):
        return Unknown.ANY


def matches(pattern: str, subject: str) -> bool | Unknown:
    """`pattern` is written as /this/. One that could take long to try is not tried."""
    body, _, flags = pattern.removeprefix("/").rpartition("/")
    if len(subject) > _LONGEST_SUBJECT or not _SIMPLE_PATTERN.fullmatch(body):
        return Unknown.ANY
    try:
        return bool(re.search(body, subject, re.IGNORECASE if flags else 0))
    except (re.error, OverflowError):
        return Unknown.ANY


class _Evaluation:
    def __init__(self, expression: str, context: Mapping[str, Any]) -> None:
        self._tokens = _TOKEN.findall(bounded(expression))[::-1]
        self._context = context

    def whole(self) -> Any:
        value = self._either()
        return Unknown.ANY if self._tokens else value

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else ""

    def _chain(self, operator: str, operand: Callable[[], Any], decides: bool) -> Any:
        left = operand()
        while self._take(operator):
            right = operand()
            if _truth(left) is None:
                left = decides if right is decides else Unknown.ANY
            elif _truth(left) is not decides:
                left = right
        return left

    def _either(self) -> Any:
        return self._chain("||", self._both, decides=True)

    def _both(self) -> Any:
        return self._chain("&&", self._comparison, decides=False)

    def _comparison(self) -> Any:
        left = self._negation()
        while operator := self._take(*_COMPARISONS):
            left = _compare(left, operator, self._negation())
        return left

    def _negation(self) -> Any:
        if self._take("!"):
            truth = _truth(self._negation())
            return Unknown.ANY if truth is None else not truth
        value = self._atom()
        while opening := self._take(".", "["):
            key = self._tokens.pop() if opening == "." else self._closed_by("]")
            value = _member(value, _text(key))
        return value

    def _closed_by(self, bracket: str) -> Any:
        value = self._either()
        if not self._take(bracket):
            raise ValueError(bracket)
        return value

    def _atom(self) -> Any:
        token = self._tokens.pop()
        if token == "(":
            return self._closed_by(")")
        if token[0] in "'\"":
            return token[1:-1].replace("''", "'")
        if token[0] == "/" or token[0].isdigit():
            return token
        if not self._take("("):
            return _LITERALS.get(token, _member(self._context, token.strip("${}")))
        arguments = []
        while not self._take(")"):
            arguments.append(self._either())
            self._take(",")
        return _call(token.lower(), arguments)


def _member(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        if key in value:
            return value[key]
        alike = (item for name, item in value.items() if name.lower() == key.lower())
        return next(alike, value.others if isinstance(value, Partial) else None)
    if isinstance(value, list):
        return value[int(key)] if key.isdigit() else Unknown.ANY if value else []
    return value if isinstance(value, Unknown) else None


def _is_unknown(value: Any) -> bool:
    return value is Unknown.ANY or (isinstance(value, str) and is_unresolved(value))


def _truth(value: Any) -> bool | None:
    """YAML's false reaches this as text."""
    return None if _is_unknown(value) else _text(value) not in ("", "false", "0")


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return "Object"
    if value is None or isinstance(value, Unknown):
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def _compare(left: Any, operator: str, right: Any) -> Any:
    if _is_unknown(left) or _is_unknown(right) or operator[0] in "<>":
        return Unknown.ANY
    if operator[1] == "~":
        same = matches(_text(right), _text(left))
    elif isinstance(left, bool) or isinstance(right, bool):
        same = _truth(left) == _truth(right)
    else:
        same = _text(left).lower() == _text(right).lower()
    return same if isinstance(same, Unknown) else same == (operator[0] == "=")


def _call(name: str, arguments: list[Any]) -> Any:
    if name in _STATUS:
        return _STATUS[name]
    if any(isinstance(value, Unknown) or _is_unknown(value) for value in arguments):
        return Unknown.ANY
    texts = [_text(value).lower() for value in arguments]
    match name, arguments:
        case "contains", [list(items), _]:
            return texts[1] in (_text(item).lower() for item in items)
        case "contains", [_, _]:
            return texts[1] in texts[0]
        case "startswith", [_, _]:
            return texts[0].startswith(texts[1])
        case "endswith", [_, _]:
            return texts[0].endswith(texts[1])
        case "fromjson", [str(text)]:
            return json.loads(text, parse_int=str, parse_float=str)
        case "format", [str(text), *values]:
            return bounded(re.sub(r"\{(\d)\}", lambda place: _text(values[int(place[1])]), text))
    return Unknown.ANY
