"""Mounts that break the image."""

import posixpath
import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, warning
from stackc.job.model import Job, Mount
from stackc.job.settings import parse_mount
from stackc.model.inventory import VERBS_COMPONENTS
from stackc.model.stack import CUDA_HOME

_PROVIDER_LIST = "/etc/libibverbs.d"
_SYSTEM_FOLDER = re.compile(r"/|/etc|/usr|(/usr)?/(s?bin|lib|lib64|lib/\w+-linux-gnu)")
_VERBS_LIBRARY = re.compile(r"(/usr)?/lib.*/(libibverbs(/.*|\.so.*)?|lib[\w-]+-rdmav\d+\.so)")
_BIND_FLAG = re.compile(r"(?:--bind|-B|--container-mounts)(?:=(.*))?|-B(.+)")


def check_binds(job: Job) -> Iterator[Diagnostic]:
    volumes = job.settings["kubernetes"]["volumes"].entries
    mounts = [*job.mounts, *_in_flags(job)]
    mounts += [Mount("", path, False, n.key_location or n.location) for path, n in volumes.items()]
    for mount in mounts:
        if mount.target.startswith("/") and (found := _judge(mount, job)):
            yield found


def _in_flags(job: Job) -> Iterator[Mount]:
    for program in ("apptainer", "srun"):
        words = job.settings["flags"][program].items
        for word, following in zip(words, [*words[1:], None], strict=False):
            if match := _BIND_FLAG.fullmatch(word.text):
                listed = match[1] or match[2] or (following.text if following else "")
                yield from (parse_mount(text, word.location) for text in listed.split(","))


def _judge(mount: Mount, job: Job) -> Diagnostic | None:
    target, at = posixpath.normpath("/" + mount.target.lstrip("/")), mount.location
    elsewhere = "mount only what the program needs, or mount it at another path"
    if f"{target}/".startswith(f"{_PROVIDER_LIST}/"):
        message = (
            f"a mount over {target} makes the image's libibverbs look for the host's providers: "
            "it may then find no device, and NCCL falls back to sockets"
        )
        return error("job-bind", message, at, help="remove it: the image has its own providers")
    if _SYSTEM_FOLDER.fullmatch(target):
        message = f"a mount over {target} hides the image's own system files"
        return error("job-bind", message, at, help=elsewhere)
    if _VERBS_LIBRARY.fullmatch(target) and job.holds(*VERBS_COMPONENTS):
        message = f"a mount over {target} mixes two builds of libibverbs and its providers"
        return warning("job-bind", message, at, help="remove it: the image has its own")
    for title, prefix in _installed(job):
        if prefix.startswith(f"{target}/"):
            message = f"a mount over {target} hides the image's {title}, which is in {prefix}"
            return error("job-bind", message, at, help=elsewhere)
        if prefix == target:
            message = f"a mount over {target} replaces the {title} that stackc has checked"
            return warning("job-bind", message, at, help=elsewhere)
    return None


def _installed(job: Job) -> list[tuple[str, str]]:
    found = [(c.title, c.prefix) for c in job.stack.components.values() if c.prefix]
    if job.stack.base.cuda:
        found.append(("CUDA", CUDA_HOME))
    if job.holds("hpcx") and job.stack.base.kind == "ngc":
        found.append(("HPC-X", "/opt/hpcx"))
    return found
