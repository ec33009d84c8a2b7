"""What is done once the spec's steps have run: the self-check, and the image's own record."""

import posixpath
from collections.abc import Iterator

from stackc import shell
from stackc.emit.plan import updates
from stackc.emit.plan.functions import writing
from stackc.emit.selfcheck import EXPECTED, SCRIPT
from stackc.emit.selfcheck.facts import expected
from stackc.emit.selfcheck.script import whole_script
from stackc.model.lock import IMAGE_LOCK, NO_HOST
from stackc.model.plan import ScriptFile, Section, Shell
from stackc.model.stack import Stack
from stackc.resolve.lock.text import image_lock_text
from stackc.sdk.hardware import Hardware

_KEEP_PATH = (
    "mkdir -p /etc/profile.d",
    "/bin/sh -c 'export -p' | grep '^export PATH=' > /etc/profile.d/00-stackc-path.sh",
)
_OCI = "org.opencontainers.image"
_PACKAGES = "/usr/local/share/stackc/packages"
# dpkg also lists what was removed and has left its settings, and rpm the keys that it trusts.
_LIST_DEBS = (
    "dpkg-query -W -f '${db:Status-Abbrev}${Package} ${Version} ${Architecture}\\n' | \\\n"
    "    sed -n 's/^.i.//p'"
)
_LIST_RPMS = "rpm -qa --qf '%{NAME} %{EVR} %{ARCH}\\n' | \\\n    sed '/^gpg-pubkey /d'"


def sections(stack: Stack) -> list[Section]:
    hardware = [product for product in stack.products if isinstance(product, Hardware)]
    last_first = [stack.catalog.package(name).known for name in reversed([*stack.components])]
    products = dict.fromkeys((*hardware, *last_first, *stack.products))  # pip may bring others
    found = [section for each in products for section in each.closing(stack)]
    if stack.base.os.name == "debian":
        title = "Debian's /etc/profile resets PATH, and `enroot start` uses a login shell."
        found.append(Section(title, (Shell(_KEEP_PATH),)))
    return found


def labels(stack: Stack) -> dict[str, str]:
    """The spec's own labels are laid over these."""
    base = stack.last_image
    held = (" ".join(filter(None, [c.title, c.version])) for c in stack.components.values())
    # Each is set even where it says little, or the image would show its base's as its own.
    return {
        f"{_OCI}.title": stack.name,
        f"{_OCI}.description": ", ".join([*held, f"on {stack.base.os}"]),
        f"{_OCI}.version": stack.image.tag or "latest",
        f"{_OCI}.base.name": str(base).partition("@")[0],
        f"{_OCI}.base.digest": base.digest or "",
    }


def late_sections(stack: Stack) -> Iterator[Section]:
    """Yield the image's last layers. A child writes the script again, so that it fits the facts."""
    yield from updates.sections(stack)
    if stack.has_selfcheck:
        title = "The self-check, which jobs run on each node before their program."
        script = ScriptFile("selfcheck.sh", SCRIPT, whole_script())
        yield Section(title, (writing(script),), is_late=True)
    # `stackc verify` reads the facts too, so they are written even without the script.
    lock = image_lock_text(stack.host.name if stack.host else NO_HOST, stack.all_pins)
    packages = _LIST_DEBS if stack.base.os.uses_apt else _LIST_RPMS
    commands = (
        f"umask 022 && mkdir -p {posixpath.dirname(IMAGE_LOCK)}",
        f"{shell.print_lines(expected(stack))} \\\n    > {EXPECTED}",
        f"{shell.print_lines(lock)} \\\n    > {IMAGE_LOCK}",
        f"{packages} | LC_ALL=C sort > {_PACKAGES}",
    )
    title = "The image's lock, its packages, and what the self-check expects"
    yield Section(title, (Shell(commands),), is_late=True)
