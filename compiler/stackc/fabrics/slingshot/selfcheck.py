from collections.abc import Iterator

from stackc.model.stack import Stack


def facts(stack: Stack) -> Iterator[str]:
    if stack.holds("libcxi") and stack.holds("libfabric"):
        yield "cxi yes"
