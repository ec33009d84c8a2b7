from stackc import versions
from stackc.components.nccl.resolve import from_cuda_repository
from stackc.model.component import Component
from stackc.model.spec import Request
from stackc.resolve.choice import Choice
from stackc.resolve.context import Context, refuse


def resolve(request: Request, context: Context) -> Component:
    base, at = context.base, request.location
    title, asked = context.catalog.component(request.name)["title"], request.version
    if base.added_toolkit and not context.parent:
        if not context.catalog.release("cuda", str(base.cuda)) or "." not in asked:
            fix = "write a release that `stackc versions cuda` lists, such as 12.8"
            raise refuse("unknown-version", f"the catalog does not know CUDA {asked}", at, help=fix)
        choice = Choice(str(base.cuda), "as the spec asks")
        return from_cuda_repository(request, choice, context, "base-os")
    if base.nvcc and (asked in ("auto", "base") or versions.same(asked, base.cuda or "")):
        return Component(request.name, title, base.cuda, "base", "the base has it", at)
    if base.cuda or context.parent:
        has = f"has CUDA {base.cuda}" if base.cuda else "is another spec's image"
        message = f"`{request.name}` is for a plain base, and this one {has}"
        fix = "use a `-devel-` image, or add it to the spec at the bottom"
        raise refuse("cuda-toolkit-missing", message, at, base.location, help=fix)
    fix = "write one such as 12.8, or `base: auto` for an image with the CUDA that fits the host"
    raise refuse("invalid-value", f"`{request.name}` needs a version", at, help=fix)
