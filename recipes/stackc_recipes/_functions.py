"""The shell functions that the blocks' commands call, so that a recipe says each thing once.

They depend on nothing but the package manager: a change to them would rebuild every layer.
"""

import re
from collections.abc import Iterable

# It lies outside /tmp and /var/tmp, which are the build host's own during %post.
WORK_DIR = "/stackc-build"
FILE = "/etc/stackc.sh"
LOAD = f". {FILE}"

# Without single quotes, which a recipe would have to escape. The retries are a loop, because older
# wget and git do not retry a failed name look-up.
_COMMON = rf"""stackc_retry() {{ for try in 1 2 3 4 5; do "$@" && break; [ $try -lt 5 ] && sleep $((try * 2)) || return 1; done; }}
stackc_verify() {{ printf "%s  %s\n" "$2" "$1" | sha256sum -c -; }}
stackc_download() {{ # FILE URL [SHA256]
  mkdir -p {WORK_DIR} && stackc_retry wget -nv --tries=1 --timeout=60 -O "$1" "$2" &&
  if [ -n "$3" ]; then stackc_verify "$1" "$3"; fi; }}
stackc_unpack() {{ # FOLDER ARCHIVE
  mkdir -p {WORK_DIR}/unpacked && tar -xf "$2" -C {WORK_DIR}/unpacked --no-same-owner &&
  mv {WORK_DIR}/unpacked/* "$1"; }}
stackc_sources() {{ # FOLDER URL [SHA256]
  stackc_download {WORK_DIR}/archive "$2" "$3" && stackc_unpack "$1" {WORK_DIR}/archive && cd "$1"; }}
stackc_use() {{ # PREFIX...
  for p in "$@"; do
    for v in PATH=bin CPATH=include LIBRARY_PATH=lib LD_LIBRARY_PATH=lib PKG_CONFIG_PATH=lib/pkgconfig
    do rest=$(printenv ${{v%=*}}); export "${{v%=*}}=$p/${{v#*=}}${{rest:+:$rest}}"; done; done; }}
stackc_register() {{ echo "$2" | tr : "\n" > "/etc/ld.so.conf.d/000-stackc-$1.conf" && ldconfig; }}
stackc_finish() {{ # NAME PREFIX
  cd / && rm -rf {WORK_DIR} "$2"/share/doc "$2"/share/man "$2"/share/*/examples &&
  stackc_register "$1" "$2/lib"; }}
"""  # noqa: E501
# apt only warns of a repository that it cannot reach, and would go on to install the distribution's
# packages of the same names. So `stackc_verbs` looks where they would come from.
_APT = r"""stackc_apt() { DEBIAN_FRONTEND=noninteractive apt-get -o Acquire::Retries=5 "$@"; }
stackc_install() { stackc_apt update && stackc_apt install -y --no-install-recommends "$@"; }
stackc_drop_index() { rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb; }
stackc_installed() { dpkg-query -W -f "\${db:Status-Abbrev}\${Package}\n" "$@" 2>/dev/null | sed -n "s/^.i.//p"; }
stackc_remove() { # unless other packages need them
  old=$(stackc_installed "$@")
  if [ -n "$old" ] && dpkg --dry-run --force-hold --purge $old; then
  apt-get purge -y --allow-change-held-packages $old && old=; fi; }
stackc_erase() { # or else their files
  stackc_remove "$@" && if [ -n "$old" ]; then
  dpkg -L $old | while read -r f; do [ -d "$f" ] || rm -f "$f"; done; fi; }
stackc_trust() { # KEYRING URL [SHA256]
  stackc_download /stackc-build/key "$2" "$3" && mkdir -p "${1%/*}" &&
  gpg --homedir /stackc-build --dearmor < /stackc-build/key >> "$1"; }
stackc_verbs() { # NAME HOST PATH PACKAGE...
  pins=/etc/apt/preferences.d/$1 host=$2 path=$3; shift 3
  printf "Package: %s\nPin: origin \"%s\"\nPin-Priority: 1001\n" "$*" "$host" > "$pins" &&
  stackc_apt update && apt-get download --print-uris libibverbs1 | grep -F "$path" &&
  stackc_apt install -y --no-install-recommends --allow-change-held-packages --allow-downgrades "$@"; }
"""  # noqa: E501
# hwloc-devel and the like are in a repository that EL leaves off; yum ignores the absent name.
_RPM = r"""stackc_install() { yum install -y --setopt=crb.enabled=1 --setopt=powertools.enabled=1 "$@"; }
stackc_drop_index() { rm -rf /var/cache/yum/* /var/cache/dnf/*; }
stackc_installed() { rpm -qa --qf "%{NAME}.%{ARCH}\n" "$@"; }
stackc_remove() { # unless other packages need them
  old=$(stackc_installed "$@")
  if [ -n "$old" ] && rpm -e --test $old; then rpm -e $old && old=; fi; }
stackc_erase() { # or else their files
  stackc_remove "$@" && if [ -n "$old" ]; then
  rpm -ql $old | while read -r f; do [ -d "$f" ] || rm -f "$f"; done; fi; }
"""  # noqa: E501
_NAMES = dict.fromkeys(re.findall(r"^(stackc_\w+)\(", _COMMON + _APT, re.MULTILINE))
_CALL = re.compile(rf"\b(?:{'|'.join(_NAMES)})\b")


def definitions(*, apt: bool) -> str:
    return _COMMON + (_APT if apt else _RPM)


def are_called_by(commands: Iterable[str]) -> bool:
    return any("stackc_" in command and _CALL.search(command) for command in commands)
