"""The failures that a user can act on. Each message gives the cause and the next step."""


class Refused(Exception):
    """A loop cannot start as it was asked for."""


class StoreRefused(Exception):
    """The skill store did not do what it was asked."""


class Damaged(Exception):
    """A loop's files cannot be used, so it ends."""
