"""Packages and steps that put into the image what only works on the host."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, warning
from stackc.model.spec import Spec
from stackc.model.steps import Git, Script

_PEER_MEMORY = r"nv_peer_mem\w*|nvidia[-_]peer[-_]memory"
_MODULE_PACKAGE = re.compile(rf"[\w.+-]+-dkms|{_PEER_MEMORY}")
_DRIVER_PACKAGE = re.compile(
    r"(cuda-drivers|nvidia-(driver|open|utils)|libnvidia-compute)(-\d+.*)?"
)
_FETCHES_MODULE = re.compile(rf"^[^#\n]*://\S*?({_PEER_MEMORY})", re.MULTILINE)
_FIX = "remove it, and install it on the host"


def check_host_software(spec: Spec) -> Iterator[Diagnostic]:
    for package in spec.document["packages"].items:
        name = package.text.partition("=")[0]
        if _MODULE_PACKAGE.fullmatch(name):
            message = f"`{name}` is a kernel module, which has no effect in an image"
            yield warning("kernel-module", message, package.location, help=_FIX)
        elif _DRIVER_PACKAGE.fullmatch(name):
            message = f"`{name}` is the GPU driver, whose libraries must be the host's"
            yield warning("gpu-driver", message, package.location, help=_FIX)
    for step in spec.contents.all_steps:
        action = step.action
        text = action.text if isinstance(action, Script) else ""
        if match := _FETCHES_MODULE.search(action.url if isinstance(action, Git) else text):
            message = f"{match[1]} is a kernel module, which has no effect in an image"
            yield warning("kernel-module", message, step.location, help=_FIX)
