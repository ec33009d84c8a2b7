"""cxi_stat, fi_info, /sys/class/cxi and lspci, and the packages that name an SHS release."""

import re
from collections.abc import Iterator

from stackc.inspect.host.findings import DOWN, INSTALLED, Fact
from stackc.inspect.host.patterns import field, line

SLINGSHOT = "Slingshot 11"

_DEVICE = line(r"Device: (cxi\d+)$")
_STATE = line(r"Link state: (\w+)")
_DOMAIN = line(r"domain: (cxi\d+)$")
_SYSFS = line(r"/sys/class/cxi/(cxi\d+)(?:/\S+:(\w+))?$")
_OTHER_SIGNS = re.compile(r"\nprovider: cxi$|/dev/cxi\d|controller.*Cassini", re.MULTILINE)
_PACKAGE = re.compile(r"cray-(?:libcxi|cxi-driver)\S*SHS(\d+\.\d+\.\d+)")
_LIBFABRIC = re.compile(r"/opt/cray/libfabric/(\d[\d.]*\d)")


def read(text: str) -> Iterator[Fact]:
    if "cxi" not in text and "Cassini" not in text:
        return
    pieces = _DEVICE.split(text)
    states = dict.fromkeys(_DOMAIN.findall(text), "")
    states |= {
        name: field(_STATE, block) for name, block in zip(pieces[1::2], pieces[2::2], strict=True)
    }
    for name, state in _SYSFS.findall(text):
        states[name] = state or states.get(name, "")
    if down := sorted(name for name, state in states.items() if state == "down"):
        yield Fact(DOWN, tuple(down))
    if len(states) > len(down) or (not states and _OTHER_SIGNS.search(text)):
        yield Fact("nics", (SLINGSHOT,))
    yield from [Fact("Slingshot adapters", len(states))] if states else []
    yield from (Fact("shs", release, INSTALLED) for release in _PACKAGE.findall(text))
    if folders := sorted(set(_LIBFABRIC.findall(text))):
        yield Fact("Cray's libfabric", tuple(folders))
