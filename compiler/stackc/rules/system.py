"""The base's CPU architecture and system."""

import re
from collections.abc import Iterator

from stackc import versions
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.distro import UNKNOWN_OS, system_of
from stackc.model.hardware import platform_of
from stackc.model.host import ARCHS
from stackc.rules.case import Case, Checked, Outcome, about, for_any_version, in_row

_ARCH_WORDS = {**ARCHS, "arm64v8": "aarch64", "sbsa": "aarch64", "ppc64le": "ppc64le"}
_ARCH_IN_NAME = re.compile(rf"(?<![a-z0-9])({'|'.join(_ARCH_WORDS)})(?![a-z0-9])")
# The releases whose new symbols are behind the reports. Others added few that libraries use.
_GLIBC_STEPS = ("2.34", "2.38")


def cpu(case: Case) -> Iterator[Outcome]:
    base, wanted = case.image.base, case.host.arch if case.host else None
    in_name = _ARCH_IN_NAME.search(f"{base.image.repository}:{base.image.tag}")
    arch = _ARCH_WORDS[in_name[1]] if in_name else case.image.arch
    at = case.at("arch", "instance_type", "gpus")
    if arch and wanted:
        yield Checked("cpu")
    if arch and wanted and arch != wanted:
        message = f"the image is for {arch}, but {case.the_host} is {wanted}"
        fix = f"use a base for {wanted}"
        yield about("cpu", error("cpu-arch", message, base.location, at, help=fix))
    for gpu in case.gpu_names:
        own = platform_of(gpu, case.catalog).cpu_of(gpu, case.catalog)
        if own and wanted and own != wanted:
            message = f"{case.the_host} is {wanted}, but a {gpu} comes with an {own} CPU"
            fix = f"correct the profile: `arch: {own}`"
            yield about("cpu", warning("cpu-arch", message, at, case.at("gpus"), help=fix))


def _binds_libraries(case: Case) -> bool:
    """Return whether the host may have GPUs for which Apptainer binds its libraries."""
    if case.platforms:
        return any(platform.apptainer_flag for platform in case.platforms)
    return bool(case.host and case.host.gpus != ())


def glibc_of_host(case: Case) -> str | None:
    known = system_of(case.host.os if case.host else None, case.catalog)
    return case.host_version("glibc") or known.get("glibc")


def glibc(case: Case) -> Iterator[Outcome]:
    """Only Apptainer binds libraries that were built for the host's system into the image."""
    host, base = case.host, case.image.base
    if not host or not host.runtime or base.os == UNKNOWN_OS:
        return
    if host.runtime != "apptainer" or not _binds_libraries(case):
        yield Checked("os")
        return
    ours, theirs = system_of(base.os, case.catalog).get("glibc"), glibc_of_host(case)
    if not ours or not theirs:
        return
    yield Checked("os")
    if any(versions.at_least(theirs, v) and not versions.at_least(ours, v) for v in _GLIBC_STEPS):
        message = (
            f"{base.os} has glibc {ours} and {case.the_host} {theirs}: the OpenGL libraries that "
            "Apptainer binds for the GPUs may not load, nor `--fakeroot` work in a build there"
        )
        fix = "use a base as new as the host's system; computing on the GPUs is not affected"
        yield warning("glibc", message, base.location, case.at("os"), help=fix)


@for_any_version
def ubi_headers(case: Case) -> Iterator[Diagnostic]:
    image, base = case.image, case.image.base
    if image.hand_written or not base.os.is_el or not re.search(r"\bubi\d*\b", str(base.image)):
        return
    for item in image.items:
        if item.route == "source" and (
            headers := case.catalog.component(item.name).get("rpm_headers")
        ):
            message = f"{case.named(item)} needs {headers}, which UBI's own repositories may lack"
            fix = "use the `rockylinux` image, or build on a subscribed RHEL machine"
            yield warning("ubi-packages", message, base.location, item.location, help=fix)


BASE_RULES = in_row("os", cpu, glibc)
RULES = [*BASE_RULES, *in_row("os", ubi_headers)]
