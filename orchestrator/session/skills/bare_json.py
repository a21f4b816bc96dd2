"""Single JSON strings, by way of the C half of `json`, which imports nothing."""

from _json import encode_basestring_ascii, scanstring

quoted = encode_basestring_ascii
_LONGEST_VALUE = 100_000


def string_at(document: bytes, key: bytes) -> str:
    """The first value of that key, at any depth. Empty if it is no string, or a very long one."""
    # Inside a JSON string the quotes would be escaped, so no message's text can match.
    marker = b'"%s":' % key
    start = document.find(marker)
    if start < 0:
        return ""
    start += len(marker)
    text = document[start : start + _LONGEST_VALUE].decode(errors="replace").lstrip()
    try:
        return scanstring(text, 1)[0] if text.startswith('"') else ""
    except ValueError:
        return ""
