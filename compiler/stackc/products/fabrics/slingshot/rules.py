"""Whether an image reaches Slingshot, through libraries of its own or through the host's."""

from collections.abc import Iterator

from stackc import versions
from stackc.check.hardware import fabric_switched_off
from stackc.check.lockstep import out_of_step, version_unknown
from stackc.check.system import glibc_of_host
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.distro import system_of
from stackc.model.inventory import Installed
from stackc.products.fabrics import LIBFABRIC_OFF
from stackc.products.fabrics.slingshot import binds
from stackc.sdk.rule import Case, Checked, Outcome, about, not_judged, rule

_FIRST_OPEN_RELEASE = "12"
_ADD = "add `fabric: host`; if it is there, run `stackc lock --upgrade`"


def _lacking(case: Case, code: str, what: str, user: Installed | None, fix: str) -> Diagnostic:
    at = (user or case.image.base).location, case.at("nics", "shs", "binds")
    if case.base_is_known:
        return warning(code, f"the image has no {what}", *at, help=fix)
    return not_judged(f"the image is not known to have {what}", *at, help=fix)


@rule("slingshot", any_version=True)
def provider(case: Case) -> Iterator[Outcome]:
    image, user = case.image, case.image.find("fabric-user")
    may_use_it = (
        user
        or (image.platforms and image.find("torch"))
        or image.base.toolkit_version
        or not case.base_is_known
    )
    if not case.has_fabric("slingshot") or binds(case) or not may_use_it:
        return
    libfabric = image.find("libfabric")
    if libfabric and image.find("libcxi") and "libcxi" in (libfabric.wiring or ["libcxi"]):
        yield from [Checked("libfabric")] if libfabric.wiring else []
        return
    what = f"libfabric with the cxi provider, without which jobs on {case.the_host} run over TCP"
    fix = case.fix(_ADD, "build libcxi, and libfabric with --enable-cxi")
    fix += "; or state in the profile that it `binds` its own"
    yield _lacking(case, "slingshot-missing", what, user, fix)


@rule("slingshot", any_version=True)
def users(case: Case) -> Iterator[Outcome]:
    """NCCL and RCCL need the plugin, and an MPI must have been built with libfabric."""
    image = case.image
    if not case.has_fabric("slingshot") or not (binds(case) or image.find("libcxi")):
        return
    torch = image.find("torch")
    is_for_gpus = torch and any(platform.has_collectives for platform in image.platforms)
    user = image.find("nccl", "rccl") or (torch if is_for_gpus else None)
    if user and not image.find("aws_ofi_nccl"):
        what = f"aws-ofi-nccl, without which {case.named(user)} uses TCP in place of Slingshot"
        add = "add `aws_ofi_nccl: auto`"
        add += "" if image.base.toolkit else " and a toolkit, such as `cuda_toolkit: auto`"
        fix = case.fix(add, "build the plugin")
        yield about("aws_ofi_nccl", _lacking(case, "slingshot-missing", what, user, fix))
    mpi = image.find("mpi")
    if not mpi or binds(case, "mpich") or (mpi.wiring is None and mpi.route != "system"):
        return
    if "libfabric" in (mpi.wiring or ()):
        yield Checked(mpi.name)
    elif mpi.wiring is not None:
        message = f"{case.named(mpi)} is built without libfabric, so it cannot use Slingshot"
        fix = case.fix(_ADD, "build it with libfabric")
        yield about(mpi.name, warning("mpi-transport", message, mpi.location, help=fix))


@rule("slingshot")
def release(case: Case) -> Iterator[Outcome]:
    """The driver's commands are only added to, so an older libcxi should run on a newer one."""
    item, stated = case.image.find("libcxi"), case.host_version("shs")
    if not item or not case.host or binds(case) or not case.has_fabric("slingshot"):
        return
    at = item.location, case.at("shs")
    if not item.version:
        yield version_unknown(item, case)
    elif not stated:
        yield case.unstated(case.named(item), "shs", item.location)
    elif versions.compare(item.version, versions.series(stated)) > 0:
        message = (
            f"the image has {case.named(item)}, which may use commands that the driver of "
            f"SHS {stated} on {case.the_host} lacks"
        )
        fix = case.fix("write `libcxi: host`", f"build release/shs-{stated}")
        if not versions.at_least(stated, _FIRST_OPEN_RELEASE):
            fix = "no source of that release is public: write `binds: [libfabric]` in the profile"
        yield warning("shs-driver", message, *at, help=fix)
    elif case.is_exact("shs") and not versions.same(item.version, versions.series(stated)):
        yield out_of_step("shs", item, case, f"SHS {stated}", "`libcxi: host`", works=True)
    else:
        yield Checked("slingshot")


@rule("slingshot", any_version=True)
def bound_mpi(case: Case) -> Iterator[Outcome]:
    mpi = case.image.find("mpi")
    if not mpi or not binds(case, "mpich"):
        return
    if case.catalog.package(mpi.name).abi == "mpich":
        yield Checked(mpi.name)
        return
    message = (
        f"{case.the_host} binds its MPICH, which cannot stand in for {case.described(mpi)}: "
        "their ABIs differ"
    )
    fix = case.fix("write `mpich: auto` in its place", "build against MPICH")
    has_own_way = "libfabric" in (mpi.wiring or ())
    fix += ", or bind only `libfabric`" * has_own_way
    report = warning if has_own_way else error
    yield about(mpi.name, report("mpi-abi", message, mpi.location, case.at("binds"), help=fix))


@rule("slingshot")
def bound_libraries(case: Case) -> Iterator[Outcome]:
    if not binds(case):
        return
    base, own = case.image.runtime_base or case.image.base, case.image.find("libfabric")
    ours, theirs = system_of(base.os, case.catalog).get("glibc"), glibc_of_host(case)
    if not theirs:
        yield case.unstated("the image's glibc", "glibc", base.location)
    elif ours and not versions.at_least(ours, theirs):
        message = (
            f"{base.os} has glibc {ours}, and the libraries that {case.the_host} binds "
            f"were built for {theirs}: they may not load"
        )
        at, fix = case.at("glibc", "os"), f"use a base with glibc {theirs} or later"
        yield about("os", warning("glibc", message, base.location, at, help=fix))
    elif ours:
        yield from (Checked("os"), Checked("slingshot"))
    stated = case.host_version("libfabric")
    if own and not stated:
        yield about("libfabric", case.unstated(case.named(own), "libfabric", own.location))
    elif own and stated and own.version:
        yield Checked("libfabric")
        if versions.compare(own.version, versions.series(stated)) > 0:
            message = (
                f"what is linked against {case.described(own)} may not load "
                f"the {stated} that {case.the_host} binds"
            )
            fix = case.fix("write `libfabric: host`", f"build against {stated}")
            places = own.location, case.at("libfabric")
            yield about("libfabric", warning("bound-libfabric", message, *places, help=fix))


@rule("slingshot")
def switched_off(case: Case) -> Iterator[Diagnostic]:
    if case.has_fabric("slingshot") and (binds(case) or case.image.find("libcxi")):
        yield from fabric_switched_off(case, LIBFABRIC_OFF)


RULES = (provider, users, release, bound_mpi, bound_libraries, switched_off)
