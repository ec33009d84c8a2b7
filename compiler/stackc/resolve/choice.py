"""Choosing a component's version."""

from dataclasses import dataclass

from stackc import catalog, versions
from stackc.diagnostics import note
from stackc.model.host import VERSION_FACTS
from stackc.model.spec import Request
from stackc.resolve.context import Context, refuse

_LOCKSTEP_FACTS = ("efa", "nccl", "aws_ofi_nccl", "gdrcopy")


@dataclass(frozen=True)
class Choice:
    version: str
    reason: str


def follows_host(name: str, context: Context) -> bool:
    """Whether `auto` means the host's version."""
    if name in ("mlnx_ofed", "doca_ofed"):
        return bool(context.host_version("ofed"))
    return name in _LOCKSTEP_FACTS and bool(context.host_version(name)) and context.is_exact(name)


def choose(request: Request, context: Context) -> Choice:
    """For a request of a version, `host` or `auto`."""
    name = request.name
    if request.version == "host" or (request.version == "auto" and follows_host(name, context)):
        version = host_version(request, name, context)
        # A module or a tool may state only X.Y, and then the newest X.Y.Z is in step.
        row = context.catalog.newest(name, version)
        return Choice(row["version"] if row else _complete(request, version, context), _as(context))
    if request.version == "auto":
        return newest(request, context)
    return Choice(_complete(request, request.version, context), "as the spec asks")


def newest(request: Request, context: Context) -> Choice:
    rows = [row for row in context.catalog.releases(request.name) if not row.get("avoid")]
    checked = [row for row in rows if row.get("sha256")]
    reason = "the newest with a known checksum" if checked else "the newest in the catalog"
    return Choice((checked or rows)[0]["version"], reason)


def _as(context: Context) -> str:
    return f"as on host {context.host.name}" if context.host else ""


def host_version(request: Request, fact: str, context: Context) -> str:
    host, asked = context.host, f"`{request.name}: host`"
    if fact not in VERSION_FACTS:
        message = f"{asked} cannot be resolved: a host profile has no such fact"
        raise refuse(
            "host-fact-missing", message, request.location, help="write a version or `auto`"
        )
    if host is None:
        message, fix = f"{asked} needs a host", "add `host:` to the spec, or pass --host FILE"
        raise refuse("host-fact-missing", message, request.location, help=fix)
    if version := host.version(fact):
        return version
    stated = host.versions.get(fact)
    cause = f"has `{fact}: {stated}`" if stated else f"does not state `{fact}`"
    fix = f"give the profile a version for `{fact}`, or write a version or `auto` in the spec"
    message = f"{asked} cannot be resolved: host `{host.name}` {cause}"
    raise refuse("host-fact-missing", message, request.location, host.location(fact), help=fix)


def _complete(request: Request, version: str, context: Context) -> str:
    """The release that a version names, in the form that its download has."""
    name, data = request.name, catalog.component(request.name)
    fields, parts = data.get("fields", 3), version.split(".")
    if len(parts) > fields and parts[-1] == "0":
        version = ".".join(parts[:-1])
    if row := context.catalog.release(name, version):
        return str(row["version"])
    is_plain = version.replace(".", "").isdigit()
    if is_plain and len(parts) < 3 and (row := context.catalog.newest(name, version)):
        return str(row["version"])
    if is_plain:
        version += ".0" * (fields - len(parts))
    if not (request.options["url"] or request.options["file"]):
        report_unknown(request, version, context)
    return version


def report_unknown(request: Request, version: str, context: Context) -> None:
    known = [row["version"] for row in context.catalog.releases(request.name)]
    is_newer = versions.key(version) > versions.key(known[0])
    standing = f"newer than the catalog's {known[0]}" if is_newer else "not in the catalog"
    message = f"{catalog.component(request.name)['title']} {version} is {standing}"
    fix = "it is built like the known releases; check that it exists, or add a row to the site file"
    context.diagnostics.append(note("unknown-version", message, request.location, help=fix))
