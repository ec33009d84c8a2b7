"""libfabric."""

from collections.abc import Iterator
from dataclasses import replace

from stackc.check.implied import packages_of
from stackc.diagnostics import Diagnostic, warning
from stackc.model.component import Component
from stackc.model.spec import Request, Spec
from stackc.model.stack import Stack
from stackc.resolve.contradictions import contradiction, surely_lacks
from stackc.sdk.build import Block, Build
from stackc.sdk.build_systems import TOOLKIT_SWITCHES, Archive
from stackc.sdk.choice import choose
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import (
    Dep,
    Files,
    Issue,
    Opens,
    Option,
    Plugin,
    Recognise,
    Upstream,
    VersionIn,
    limit,
    on,
)
from stackc.sdk.product import SelfCheck
from stackc.sdk.roles import GPU_TOOLKIT
from stackc.sdk.rule import Case, rule
from stackc.sdk.signature import Weight, signature, transport, unexplained
from stackc.sdk.sources import from_archive
from stackc_recipes.libfabric import libfabric


@rule("libfabric", any_version=True)
def second_libfabric(case: Case) -> Iterator[Diagnostic]:
    image, libfabric = case.image, case.image.find("libfabric")
    packages = packages_of(image, "libfabric")
    if image.base.os.uses_apt:  # Debian's Open MPI depends on libfabric1.
        packages += packages_of(image, "openmpi")
    if libfabric and libfabric.route != "system" and packages:
        message = (
            f"`{packages[0].text}` puts the distribution's libfabric beside "
            f"{case.described(libfabric)}; a plugin or MPI that loads the older one fails"
        )
        at = packages[0].location, libfabric.location
        yield warning("two-libfabrics", message, *at, help="remove the package")


_SIGNATURES = (
    signature(
        "device-missing", Weight.CLUE, "fi_getinfo: -61", "",
        "libfabric has no such provider, or the provider sees no device",
        "add `fabric: host` to the spec, and give the container the fabric's devices",
    ),
    # Under FI_LOG_LEVEL=info. tcp names its fabrics after subnets: ofiwg/libfabric#5149 and #9158.
    transport("libfabric", "Opened fabric: ", r"fabric: (?:TCP-IP|[\da-f.:]{3,39}/\d+)\s*$", "tcp"),
    transport("libfabric", "Opened fabric: ", r"fabric: ((?i:efa|cxi|psm\d|IB))\b"),
    # Each provider that it tries and passes over warns, so a warning alone proves nothing.
    unexplained("libfabric", Weight.REMARK, "<warn>", r"libfabric:.*<warn>"),
)  # fmt: skip


class Libfabric(Archive):
    title = "libfabric"
    summary = "The fabric library, from source or from the EFA installer."
    order = 40
    provides = ("transport", "fabric-user")
    depends = (
        Dep(GPU_TOOLKIT, optional=True),
        Dep("gdrcopy", optional=True),
        Dep("libcxi", optional=True),
        Dep("xpmem", optional=True),
        limit("libcxi", "14:", when="2.5.0", code="libfabric-cxi", routes=("source",)),
    )
    recognise = Recognise(
        archive="libfabric", files="libfabric", packages="libfabric(1|-dev|-devel|-bin)?"
    )
    files = Files(
        r"libfabric\.so\.1[.\d]*",
        version=(
            VersionIn(file=r"pkgconfig/libfabric\.pc", text=r"Version: *([\d.]+\d)"),
            VersionIn(text=r"\0([12]\.\d+\.\d+)(?:[a-z][\w.]*)?\0"),
        ),
        plugins={"libcxi": r"libcxi-fi\.so"},
    )
    plugins = (
        Plugin(r"libefa-fi\.so", "libfabric.so.1", on("efa"), "libfabric finds no EFA"),
        Plugin(r"libcxi-fi\.so", "libfabric.so.1", on("slingshot"), "libfabric finds no Slingshot"),
        Plugin(r"lib\w+-fi\.so", "libfabric.so.1"),
    )  # fmt: skip
    selfcheck = SelfCheck(version="fi_info --version | grep ^libfabric:", loads=("libfabric.so.1",))
    url = "https://github.com/ofiwg/libfabric/releases/download/v{version}/libfabric-{version}.tar.bz2"
    upstream = Upstream(git="https://github.com/ofiwg/libfabric.git")
    option_groups = ("archive", "configure", "source")
    options = {
        **TOOLKIT_SWITCHES,
        "providers": Option(
            "Providers without which the build fails. By default `efa` on an EFA host, "
            "`verbs` beside a verbs component, and `cxi` beside `libcxi`.",
            type="array",
            items=Option(
                type="string",
                pattern="^[a-z0-9_]+$",
                error_help="write a provider's name, such as `verbs`",
            ),
        ),
    }
    opens = (
        Opens("libcudart.so", "cuda", routes=("source", "bundled")),
        Opens("libgdrapi.so", "gdrcopy"),
    )
    known_issues = (
        Issue(when="2.4.0amzn1.0", models=("GB200",), fabric="efa",
              effect="cannot register the memory of this GPU for programs that pass it no dma-buf, "
              "such as NIXL",
              fix="use libfabric 2.5.1 or later, which EFA installer 1.50.0 has",
              source="https://github.com/ai-dynamo/dynamo/pull/9727"),
        Issue(when="2.3.1amzn2.0", fabric="efa", rare=True,
              effect="cuts the data of a completion to two bytes",
              fix="use EFA installer 1.45.1 or later",
              source="https://docs.aws.amazon.com/AWSEC2/latest/UserGuide/efa-changelog.html"),
    )  # fmt: skip
    signatures = _SIGNATURES
    rules = (second_libfabric,)
    sources = (
        "https://github.com/ofiwg/libfabric/blob/v2.1.0/src/hmem_cuda.c",
        "https://github.com/spack/spack-packages/blob/1e8cf059e3/repos/spack_repo/builtin/packages/libfabric/package.py",
        "https://github.com/conda-forge/libfabric-feedstock",
    )

    def resolve(self, request: Request, context: Context) -> Component:
        choice = choose(request, context)
        if "amzn" in choice.version and not (request.options["url"] or request.options["file"]):
            message = f"libfabric {choice.version} is AWS's build, which only the EFA installer has"
            fix = "write `libfabric: bundled`, with the `efa` release that holds it"
            raise refuse("not-bundled", message, request.location, help=fix)
        component = from_archive(request, choice, context)
        providers = []
        if context.find("verbs"):
            is_efa = "efa" in context.resolved or context.host_version("efa")
            providers.append("efa" if is_efa else "verbs")
        providers += ["cxi"] * bool(context.find("libcxi"))
        return replace(component, options={"providers": providers, **component.options})

    def review(self, stack: Stack, spec: Spec) -> Iterator[Diagnostic]:
        request = spec.components.get("libfabric")
        for provider in request.options["providers"].items if request else ():
            if request and provider.text in ("verbs", "efa") and surely_lacks("verbs", stack):
                message = f"the provider `{provider.text}` needs verbs, and the stack has none"
                yield contradiction(message, provider.location, request.location)

    def block(self, build: Build) -> Block:
        return libfabric(
            providers=build.options["providers"],
            cuda=build.toolkit("cuda"),
            rocm=build.toolkit("rocm"),
            libcxi=build.wiring.get("libcxi"),
            gdrcopy=build.wiring.get("gdrcopy"),
            **build.autotools_arguments(),
        )
