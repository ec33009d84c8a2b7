from stackc.model.component import Component
from stackc.model.stack import Stack
from stackc_recipes._parts import Block
from stackc_recipes.nvshmem import nvshmem


def block(component: Component, stack: Stack) -> Block:
    return nvshmem(
        version=str(component.version),
        sha256=component.archive.sha256 if component.archive else None,
        prefix=str(component.prefix),
        has_pip="python" in stack.base.provides,
        **{key: component.options[key] for key in ("cuda", "platform", "variables")},
    )
