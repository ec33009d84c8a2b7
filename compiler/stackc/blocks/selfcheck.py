"""What an image carries in order to check itself."""

from stackc.model.plan import Section
from stackc.model.stack import Stack


def sections(stack: Stack) -> list[Section]:
    return []
