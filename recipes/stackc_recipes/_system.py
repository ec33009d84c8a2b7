"""Commands for the distribution's package manager and for the loader."""

import shlex
import textwrap
from collections.abc import Iterable, Sequence

import hpccm.config
from hpccm.common import linux_distro

from stackc_recipes._parts import Packages

APT_GET = "apt-get -o Acquire::Retries=5"
APT_INSTALL = f"DEBIAN_FRONTEND=noninteractive {APT_GET} install -y --no-install-recommends"
APT_REPLACE = f"{APT_INSTALL} --allow-change-held-packages --allow-downgrades"
# hwloc-devel and the like are in a repository that EL leaves off; yum ignores the absent name.
YUM_INSTALL = "yum install -y --setopt=crb.enabled=1 --setopt=powertools.enabled=1"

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


def clean_command() -> str:
    if uses_apt():
        return "rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb"
    return "rm -rf /var/cache/yum/* /var/cache/dnf/*"


def install_commands(packages: Packages) -> list[str]:
    names = names_of(packages)
    if not names:
        return []
    if uses_apt():
        return [f"{APT_GET} update", with_words(APT_INSTALL, names), clean_command()]
    return [with_words(YUM_INSTALL, names), clean_command()]


def remove_commands(packages: Packages, *, else_delete_files: bool) -> list[str]:
    """Remove the installed packages that match, held ones too, unless others depend on them.

    Those others must keep working. So the packages then stay on record, and either lose their
    files to a replacement on the loader's path, or wait for an installer to upgrade them.
    """
    patterns = names_of(packages)
    if uses_apt():
        query = with_words("dpkg-query -W -f '${db:Status-Abbrev}${Package}\\n'", patterns)
        find = f"old=$({query} 2>/dev/null | sed -n 's/^.i.//p')"
        trial = "dpkg --dry-run --force-hold --purge $old"
        remove = "apt-get purge -y --allow-change-held-packages $old"
        list_files = "dpkg -L $old"
    else:
        query = with_words("rpm -qa", patterns)
        find = f"old=$({query})"
        trial, remove, list_files = "rpm -e --test $old", "rpm -e $old", "rpm -ql $old"
    command = f'if [ -z "$old" ]; then :; \\\nelif {trial}; then {remove}; \\\n'
    if else_delete_files:
        command += f'else {list_files} | while read -r f; do [ -d "$f" ] || rm -f "$f"; done; '
    return [find, command + "fi"]


def register_libraries(name: str, folders: Sequence[str]) -> str:
    """Put folders first in the loader's cache, for logins that lose LD_LIBRARY_PATH."""
    conf = f"/etc/ld.so.conf.d/000-stackc-{name}.conf"
    return f"printf '%s\\n' {' '.join(folders)} > {conf} && ldconfig"
