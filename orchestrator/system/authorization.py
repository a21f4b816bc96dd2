"""Puts a key or a token on an HTTP request."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from requests import PreparedRequest


def fits_in_a_header(key: str) -> bool:
    """One that was pasted may have brought a curly quote, a line break or an invisible space."""
    return key.isascii() and key.isprintable()


def authorization(value: str) -> Callable[["PreparedRequest"], "PreparedRequest"]:
    """For the `auth` of `requests`, which would replace a plain header by a login in ~/.netrc."""

    def sign(request: "PreparedRequest") -> "PreparedRequest":
        request.headers["Authorization"] = value
        return request

    return sign
