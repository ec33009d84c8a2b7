"""gdrcopy."""

from collections.abc import Iterator
from pathlib import Path

from stackc import versions
from stackc.diagnostics import Diagnostic, error, warning
from stackc.model.host import ABSENT
from stackc.products.gdrcopy.job import pod_needs
from stackc.products.gpus.cuda.models import geforce_of, gpus_of, the_gpu
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import Archive
from stackc.sdk.facts import Files, Recognise, Upstream
from stackc.sdk.job import Job, Needs
from stackc.sdk.product import Measure, SelfCheck
from stackc.sdk.rule import Case, Checked, Outcome, rule
from stackc_recipes.gdrcopy import gdrcopy

_FIRST_FOR_BLACKWELL = "2.5.1"
_FIRST_WITHOUT_MODULE = ("2.6", "610")  # through dma-buf, on a driver for CUDA 13.3


@rule("gdrcopy", on_node=["gdrcopy"])
def module(case: Case) -> Iterator[Outcome]:
    item, stated = case.image.find("gdrcopy"), case.host_version("gdrcopy")
    if not item or not item.version:
        return
    at, is_own = (item.location, case.at("gdrcopy")), item.route != "base"
    library, driver = _FIRST_WITHOUT_MODULE
    has_dma_buf = versions.at_least(case.host_version("driver") or "0", driver)
    needs_none = has_dma_buf and versions.at_least(item.version, library)
    if stated:
        yield Checked("gdrcopy")
    if stated and versions.key(stated)[0] != versions.key(item.version)[0]:
        message = f"{case.described(item)} cannot open the gdrdrv {stated} of {case.the_host}"
        fix = "use the host's major release, or update the module"
        yield (error if is_own else warning)("gdrcopy-module", message, *at, help=fix)
    elif is_own and case.stated("gdrcopy") == ABSENT and not needs_none:
        message = f"{case.described(item)} will go unused: {case.the_host} has no gdrdrv module"
        yield warning("gdrcopy-module", message, *at, help="load the module, or remove gdrcopy")


@rule("gdrcopy", on_node=["gpus"])
def gpus(case: Case) -> Iterator[Diagnostic]:
    item = case.image.find("gdrcopy")
    if not item or item.route == "base":
        return
    at = item.location, case.at("gpus", "instance_type")
    if geforce_of(case):
        message = f"gdrcopy does not work with the {geforce_of(case)} of {case.the_host}"
        yield warning("gdrcopy-gpu", message, *at, help="remove it")
    elif item.version and versions.key(item.version) < versions.key(_FIRST_FOR_BLACKWELL):
        for gpu in (gpu for gpu in gpus_of(case) if versions.at_least(gpu.capability, "10")):
            message = f"{case.described(item)} is older than its support for {the_gpu(case, gpu)}"
            yield warning("gdrcopy-gpu", message, *at, help=f"use {_FIRST_FOR_BLACKWELL}")


class Gdrcopy(Archive):
    title = "gdrcopy"
    summary = "The library for the host's gdrdrv module."
    order = 30
    follows_host = "exact"
    kernel_module = "gdrdrv"
    recognise = Recognise(
        archive="gdrcopy", files="libgdrapi", packages="libgdrapi|gdrcopy(-devel)?"
    )
    files = Files(r"libgdrapi\.so\.(\d+\.\d+)")
    selfcheck = SelfCheck(
        scripts=(Path(__file__).with_name("selfcheck.sh"),),
        version=r'first_library libgdrapi.so.2 | sed "s/.*\.so//"',
        library="libgdrapi.so.2",
    )
    url = "https://github.com/NVIDIA/gdrcopy/archive/v{version}.tar.gz"
    upstream = Upstream(git="https://github.com/NVIDIA/gdrcopy.git", tags=r"v(\d+\.\d+(?:\.\d+)?)")
    fields = 2
    option_groups = ("archive", "source", "args")
    rules = (module, gpus)
    sources = (
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/gdrcopy/package.py",
        "https://github.com/easybuilders/easybuild-easyconfigs/tree/9ba1c109b9",
        "https://github.com/NVIDIA/gdrcopy/tags",
    )

    def block(self, build: Build) -> Block:
        return gdrcopy(args=build.args(), **build.archive_arguments())

    def job_needs(self, job: Job, scheduler: str, runtime: str) -> Iterator[Needs]:
        return pod_needs(job)

    def measures(self, case: Case) -> Iterator[Measure]:
        if (own := case.image.find(self.name)) and own.version:
            series, major = versions.series(own.version), own.version.partition(".")[0]
            samples = [(ABSENT, ABSENT), (series, series), (major, f"{major}.99"), (":", "99")]
            yield Measure("gdrcopy", case.described(own), samples, "gdrdrv")
