import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error
from stackc.model.component import Component, Download
from stackc.model.spec import Request
from stackc.resolve import sources
from stackc.resolve.choice import choose
from stackc.resolve.context import Context, refuse
from stackc.resolve.pip_requirements import admits, requirements_of


def resolve(request: Request, context: Context) -> Component:
    name, data, base = request.name, context.catalog.component(request.name), context.base
    sources.refuse_options(request, ("prefix",), "pip installs it")
    is_plain = request.version == "auto" and not request.options.entries.keys() - {"version"}
    if is_plain and base.kind in data["extension"].get("in_bases", ()) and "torch" in base.provides:
        reason = "the base's, which was built for its torch"
        return Component(name, data["title"], None, "base", reason, request.location)
    component = sources.from_archive(request, choose(request, context), context)._replace(
        archive=None
    )
    return _for_fabric(component, request, context)


def _for_fabric(component: Component, request: Request, context: Context) -> Component:
    """Take the commit and the patch that upstream's release needs for the fabric's transport."""
    data, options = context.catalog.component(request.name)["extension"], dict(component.options)
    upstream = {}
    if "transports" in data and not request.options["git"]:
        fabric = context.fabrics[0].name if context.fabrics else None
        rows = [
            row
            for row in data["transports"]
            if row.get("version", component.version) == component.version
        ]
        if asked := options.get("transport"):
            rows = [row for row in rows if row["name"] == asked]
        row = next((row for row in rows if asked or fabric in row.get("fabrics", [fabric])), None)
        if not row:
            message = f"stackc cannot build {component.title} {component.version} for {asked}"
            raise refuse(
                "unused-option", message, request.location, help="write `auto` as its version"
            )
        options |= {"transport": row["name"], "ref": row.get("ref", options["ref"])}
        upstream = {"patch": Download(row["url"], sha256=row["sha256"])} if "url" in row else {}
    return component._replace(
        options=options, downloads=sources.further_downloads(request, upstream)
    )


def check(context: Context) -> Iterator[Diagnostic]:
    """Report a requirement that would replace one, and a torch for the CPU."""
    torch = context.resolved.get("torch")
    for name, own in context.resolved.items():
        data = context.catalog.component(name)
        if "extension" not in data or not own.installs:
            continue
        if torch and torch.options.get("variant") == "cpu":
            message = f"{own.title} cannot be compiled against torch's CPU build"
            fix = "take a build for the GPUs"
            yield error("torch-variant", message, own.location, torch.location, help=fix)
        for wanted in requirements_of(context.spec.contents) if own.version else ():
            is_it = re.fullmatch(data["recognise"]["pip"], wanted.project)
            if is_it and not admits(wanted, str(own.version), context):
                message = f"`{wanted.text}` would replace {own.title} {own.version}"
                fix = f"remove it, or give `{name}` that version"
                yield error("pip-extension", message, wanted.location, own.location, help=fix)
