"""Names the trouble for CLIs that report a failure only as prose."""

import re

from orchestrator.adapters.agents.protocol import Trouble

_SIGNS = (
    (Trouble.USAGE_LIMIT, r"hit your (?:usage )?limit|usage limit"),
    (Trouble.NO_CREDIT, r"\b402\b|quota|insufficient (?:credit|balance)|out of credit|credit bal"),
    (Trouble.LOGGED_OUT, r"\b401\b|unauthori[sz]ed|not logged in|api.key|log ?in again|amp login"),
    (Trouble.NO_MODEL, r"model_not_found|model .{0,80}(?:not found|not exist|not supported)"),
    (Trouble.USAGE_LIMIT, r"\b429\b|rate.limit|too many requests"),
    (
        Trouble.OVERLOADED,
        r"\b5[0-2]\d\b|overloaded|high demand|at capacity|disconnected|connection",
    ),
)


def trouble_in(failure: str, otherwise: Trouble) -> Trouble:
    """`failure` is the message of a failure event, never an agent's answer."""
    return next((kind for kind, sign in _SIGNS if re.search(sign, failure, re.I)), otherwise)
