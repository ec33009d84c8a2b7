"""Commands for the distribution's package manager and for the loader."""

import shlex
import textwrap
from collections.abc import Iterable, Sequence

import hpccm.config
from hpccm.common import linux_distro

from stackc_recipes._parts import Packages

APT_GET = "stackc_apt"
APT_INSTALL = f"{APT_GET} install -y --no-install-recommends"
APT_REPLACE = f"{APT_INSTALL} --allow-change-held-packages --allow-downgrades"
DROP_INDEX = "stackc_drop_index"

VERBS = Packages(
    apt=[
        "ibverbs-providers", "ibverbs-utils", "libibmad*", "libibnetdisc*", "libibumad*",
        "libibverbs*", "libmlx4-*", "libmlx5-*", "librdmacm*", "rdma-core",
    ],
    rpm=["libibumad*", "libibverbs*", "libmlx4*", "libmlx5*", "librdmacm*", "rdma-core*"],
)  # fmt: skip


def uses_apt() -> bool:
    return bool(hpccm.config.g_linux_distro == linux_distro.UBUNTU)


def names_of(packages: Packages) -> list[str]:
    return sorted(set(packages.apt if uses_apt() else packages.rpm))


def with_words(command: str, words: Iterable[str]) -> str:
    """The command, with its arguments on continuation lines."""
    # NUL stands in for the spaces inside a word, so that no line breaks there.
    text = " ".join(shlex.quote(word).replace(" ", "\0") for word in words)
    lines = textwrap.wrap(text, 88, break_long_words=False, break_on_hyphens=False)
    return " \\\n    ".join([command, *lines]).replace("\0", " ")


def call(function: str, words: Sequence[str]) -> str:
    """Return the command on one line, if it fits there."""
    line = f"{function} {shlex.join(words)}"
    return line if len(line) <= 92 else with_words(function, words)


def install_commands(packages: Packages) -> list[str]:
    names = names_of(packages)
    return [call("stackc_install", names), DROP_INDEX] if names else []


def remove_commands(packages: Packages, *, else_delete_files: bool) -> list[str]:
    """Remove the installed packages that match, held ones too, unless others depend on them.

    Those others must keep working. So the packages then stay on record, and either lose their
    files to a replacement on the loader's path, or wait for an installer to upgrade them.
    """
    return [call("stackc_erase" if else_delete_files else "stackc_remove", names_of(packages))]


def register_libraries(name: str, folders: Sequence[str]) -> str:
    """Put folders first in the loader's cache, for logins that lose LD_LIBRARY_PATH."""
    return f"stackc_register {name} {':'.join(folders)}"
