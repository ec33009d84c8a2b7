"""What `fabric: host` adds on Slingshot."""

from stackc.diagnostics import Location
from stackc.fabrics.slingshot import binds
from stackc.model.machine import Machine
from stackc.resolve.context import Context


def needs_no_version(machine: Machine) -> bool:
    return True


def add_software(context: Context, at: Location) -> None:
    is_stated = context.host_version("shs") or binds(context)
    if context.locked and "libcxi" not in context.locked and not is_stated:
        return  # It was locked without, and the rule `slingshot-missing` says so.
    if not binds(context):
        context.imply("libcxi", "auto", at)
    # What is linked against a newer libfabric may not load the host's.
    is_hosts = binds(context) and context.host_version("libfabric")
    context.imply("libfabric", "host" if is_hosts else "auto", at)
    platform = context.platform
    if platform and platform.has_collectives and context.base.toolkit:
        context.imply("aws_ofi_nccl", "auto", at)
