"""What a build needs for ROCm, beside its components."""

from collections.abc import Iterator

from stackc.model.plan import Section
from stackc.model.stack import Stack
from stackc.model.value import Reference, Setting


def opening(stack: Stack) -> Iterator[Section]:
    """AMD's images put only a few of its programs on PATH, through links."""
    toolkit = stack.base.toolkit_of("rocm")
    if toolkit and toolkit.prefix and stack.components:
        path = Setting("PATH", (Reference("PATH"), f":{toolkit.prefix}/bin"))
        title = f"ROCm {toolkit.version}: the base's"
        yield Section(title, (Setting("ROCM_PATH", (toolkit.prefix,)), path))
