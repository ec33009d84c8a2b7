"""Steps that would leave a private ssh key in the image."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, warning
from stackc.model.stack import Stack
from stackc.model.steps import Copy, Script

_KEY_FILE = re.compile(r"(^|/)(id_(rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key)$")
# Its other modes read, convert or forget keys.
_KEYGEN = re.compile(r"(?:^|[;&|(]|\bsudo)\s*(?:\S*/)?ssh-keygen\b(?![^\n;&|]*\s-[RFly])", re.M)
_FIX = (
    "mount the keys when the container starts, as the MPI operator does; for a step, use `secrets`"
)


def check_private_keys(stack: Stack) -> Iterator[Diagnostic]:
    for step in stack.contents.all_steps:
        action = step.action
        if stack.stages == 2 and step.in_build_stage and not step.keep:
            continue
        if isinstance(action, Script) and _KEYGEN.search(action.text):
            message = (
                "this step makes a private key, which everyone who can pull the image then has"
            )
            yield warning("private-key-in-image", message, step.location, help=_FIX)
        elif isinstance(action, Copy) and any(
            map(_KEY_FILE.search, (action.source, action.destination))
        ):
            message = (
                "this step copies a private key, which everyone who can pull the image then has"
            )
            yield warning("private-key-in-image", message, step.location, help=_FIX)
