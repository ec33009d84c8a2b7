"""What an image says about where it came from."""

from stackc.model.plan import Section
from stackc.model.stack import Stack


def labels(stack: Stack) -> dict[str, str]:
    """The spec's own labels are laid over these."""
    return {
        "org.opencontainers.image.title": stack.name,
        "org.opencontainers.image.base.name": str(stack.base.image),
    }


def sections(stack: Stack) -> list[Section]:
    """The image's last layer."""
    return []
