from dataclasses import replace

from stackc import catalog, versions
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve import sources
from stackc.resolve.choice import Choice, choose, follows_host
from stackc.resolve.context import Context, refuse
from stackc.resolve.provided import from_base

_UBUNTU_RELEASES = ("20.04", "22.04", "24.04", "26.04")


def resolve(request: Request, context: Context) -> Component:
    base, options = context.base, request.options
    is_plain = not options.entries.keys() - {"version"}
    in_base = base.provides.get("nccl")
    if request.version == "auto" and is_plain and in_base and not follows_host("nccl", context):
        return from_base(request, context, "the base's, which was built for its CUDA")
    choice = choose(request, context)
    if is_plain and in_base == choice.version:
        return from_base(request, context, f"{choice.reason}; the base has it")
    cuda = versions.series(options["cuda"].text or base.cuda or "")
    if _method(request, choice, cuda, context) == "package":
        return _packages(request, choice, cuda, context)
    sources.refuse_options(request, (*sources.REPOSITORY_OPTIONS, "cuda"), "NCCL is compiled")
    return sources.from_archive(request, choice, context)


def _repository_os(context: Context) -> str | None:
    os = context.base.os
    if os.name == "ubuntu" and os.version in _UBUNTU_RELEASES:
        return "ubuntu" + os.version.replace(".", "")
    return f"rhel{os.major}" if os.is_el and 8 <= os.major <= 10 else None


def _method(request: Request, choice: Choice, cuda: str, context: Context) -> str:
    options = request.options
    if options["method"]:
        return options["method"].text
    if any(options[key] for key in sources.ARCHIVE_OPTIONS):
        return "source"
    if any(options[key] for key in (*sources.REPOSITORY_OPTIONS, "cuda")):
        return "package"
    row = context.catalog.release("nccl", choice.version) or {}
    # The builds were seen for x86_64, and only under systems that their CUDA release supports.
    is_seen = cuda in row.get("packages", ()) and context.arch == "x86_64"
    return "package" if is_seen and _repository_os(context) else "source"


def _packages(request: Request, choice: Choice, cuda: str, context: Context) -> Component:
    label = _repository_os(context)
    if not label and not (request.options["repository"] and request.options["key"]):
        message = f"stackc knows no NCCL packages for {context.base.os}"
        fix = "write `method: source`, or give both `repository` and `key`"
        raise refuse("nccl-package", message, request.location, context.base.location, help=fix)
    if not cuda:
        message = "NCCL's packages are named by CUDA release, and the base's is not known"
        fix = "write `base: {image: ..., cuda: X.Y}`"
        raise refuse("nccl-package", message, request.location, context.base.location, help=fix)
    keys = catalog.component("nccl")["keys"]
    key = "{repository}/" + keys.get(label, keys["ubuntu"])
    arch = "sbsa" if context.arch == "aarch64" else context.arch
    component = sources.from_repository(request, choice, key, os=label or "", arch=arch)
    return replace(component, options={"cuda": cuda})
