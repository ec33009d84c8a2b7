"""What a rule is given, and what it gives back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stackc import catalog
from stackc.catalog import Catalog
from stackc.catalog.gpus import Gpu, identify_gpu, other_vendor
from stackc.catalog.instances import efa_count
from stackc.diagnostics import Diagnostic, Location, note
from stackc.model.host import ABSENT, INBOX, Host
from stackc.model.inventory import Inventory, Item
from stackc.model.value import Setting

_BARE_IMAGE = re.compile(
    r"ubuntu|debian|centos|rockylinux|almalinux|oraclelinux|amazonlinux|ubi\d*(-minimal)?|python"
)


@dataclass(frozen=True)
class Finding(Diagnostic):
    """A diagnostic with the row of the table that it belongs to."""

    subject: str = field(default="", compare=False)


def about(subject: str, found: Diagnostic) -> Finding:
    return Finding(found.code, found.severity, found.message, found.help, found.locations, subject)


def title(name: str) -> str:
    return {"cuda": "CUDA", "gcc": "GCC"}.get(name) or str(catalog.component(name)["title"])


def named(item: Item) -> str:
    return " ".join(filter(None, [title(item.name), item.version]))


def held(item: Item) -> str:
    """The item's name, and whence it comes if its author did not ask for it."""
    bundle = "" if item.name in ("torch", "python") else " from the EFA installer"
    return named(item) + {"base": " from its base", "bundled": bundle}.get(item.route, "")


@dataclass(frozen=True)
class Case:
    host: Host | None
    image: Inventory
    policy: Mapping[str, str]  # lockstep by host fact, and under "default"
    catalog: Catalog

    def is_exact(self, fact: str) -> bool:
        return self.policy.get(fact, self.policy["default"]) == "exact"

    def host_version(self, fact: str) -> str | None:
        return self.host.version(fact) if self.host else None

    def stated(self, fact: str) -> str | None:
        """As `host_version`, but with `none` and `inbox`."""
        return self.host.versions.get(fact) if self.host else None

    def at(self, *facts: str) -> Location | None:
        """Where the profile states the first of these that it does."""
        stated = (self.host.location(f) for f in facts if self.host and self.host.document[f])
        return next(stated, None)

    @property
    def the_host(self) -> str:
        return f"host `{self.host.name}`" if self.host else "the host"

    def fix(self, in_spec: str, by_hand: str) -> str:
        return by_hand if self.image.hand_written else in_spec

    def unstated(self, what: str, fact: str, at: Location) -> Diagnostic:
        message = f"{what} was not compared with the host: {self.the_host} does not state `{fact}`"
        return note("fact-unknown", message, at, help=f"add `{fact}` to the host profile")

    @property
    def gpu_names(self) -> tuple[str, ...]:
        return (self.host.gpus or ()) if self.host else ()

    @cached_property
    def gpus(self) -> tuple[Gpu, ...]:
        """Those of the host's GPUs that the catalog knows."""
        found = (identify_gpu(name, self.catalog) for name in self.gpu_names)
        return tuple(gpu for gpu in found if gpu)

    @cached_property
    def geforce(self) -> str | None:
        """The name of one of the host's GPUs that is a consumer card."""
        names = [name for name in self.gpu_names if re.search("geforce|gtx|titan", name, re.I)]
        return next(iter(names + [gpu.name for gpu in self.gpus if gpu.kind == "geforce"]), None)

    @property
    def lacks_nvidia(self) -> bool:
        if self.host is None or self.host_version("driver"):
            return False
        is_other = self.host.gpus is not None and all(map(other_vendor, self.host.gpus))
        return is_other or self.stated("driver") == ABSENT

    @property
    def nics(self) -> tuple[str, ...]:
        return (self.host.nics or ()) if self.host else ()

    @property
    def has_efa(self) -> bool:
        if self.stated("efa"):
            return self.stated("efa") != ABSENT
        is_listed = any("efa" in nic.lower() for nic in self.nics)
        return is_listed or bool(efa_count(self.host, self.catalog))

    @property
    def has_verbs(self) -> bool:
        """Whether the host has InfiniBand or RoCE."""
        if self.host and self.host.nics is not None:
            return any(not re.search("efa|slingshot|cassini|cxi", nic, re.I) for nic in self.nics)
        return bool(self.host_version("ofed")) or (
            self.stated("ofed") == INBOX and not self.has_efa
        )

    @property
    def base_is_known(self) -> bool:
        """Whether the base can be taken to lack what it is not known to hold."""
        base = self.image.base
        is_bare = _BARE_IMAGE.fullmatch(base.image.repository.rpartition("/")[2])
        return base.kind != "other" or bool(is_bare)

    def setting(self, name: str, *, in_build: bool = False) -> Setting | None:
        """A variable as it ends up, with its own earlier values in place."""
        found = None
        for each in self.image.env + (self.image.build_env if in_build else ()):
            if each.name == name:
                kept = (":", *found.value) if found and name in each.references else ()
                found = Setting(name, (*each.value, *kept), each.location)
        return found

    def value(self, name: str) -> str | None:
        setting = self.setting(name)
        return setting.literal.strip() if setting else None
