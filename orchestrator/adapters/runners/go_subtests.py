"""How Go's subtests are named.

`t.Run("one item", …)` in `TestPrice` is printed as `TestPrice/one_item`, and its result is named
`TestPrice::one_item`. The function has a result too, and fails when one of its subtests does.
"""


def is_test_file(path: str) -> bool:
    return path.endswith("_test.go")


def result_name(written: str) -> str:
    """From the name as Go prints it, or as a person copies it from the source."""
    return written.replace("/", "::").replace(" ", "_")


def function_of(name: str) -> str:
    """The test function that a result belongs to."""
    return name.partition("::")[0]


def holds(outer: str, inner: str) -> bool:
    """Whether `inner` is `outer` itself, or one of its subtests at any depth."""
    return f"{inner}::".startswith(f"{outer}::")
