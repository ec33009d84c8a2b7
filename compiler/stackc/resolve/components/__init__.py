"""Resolving one component. One that needs more than its catalog file has a module here, of its
own name, with `resolve(request, context) -> Component`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from stackc import versions
from stackc.model.spec import Request
from stackc.model.stack import Component
from stackc.resolve import provided
from stackc.resolve.choice import choose
from stackc.resolve.context import Context
from stackc.resolve.sources import from_archive

Resolver = Callable[[Request, Context], Component]


def resolve_component(request: Request, context: Context) -> Component:
    if request.version == "auto" and request.name in context.picks:
        request = replace(request, version=context.picks[request.name])
    if request.version == "base":
        return provided.from_base(request, context)
    if request.version == "bundled" or _bundle_serves(request, context):
        return provided.from_bundle(request, context)
    return _resolver(request.name)(request, context)


def _bundle_serves(request: Request, context: Context) -> bool:
    """The installer's parts are tested together, so they are taken wherever they will do."""
    name = request.name
    if request.options.entries.keys() - {"version"} or not provided.bundles(name, context):
        return False
    wanted: str | None = request.version
    if wanted == "auto":
        if name == "openmpi":  # The installer's knows neither the stack's UCX nor its PMIx.
            return not {"ucx", "pmix"} & context.resolved.keys()
        wanted = context.host_version(name) if name == "aws_ofi_nccl" else None
        if not wanted or not context.is_exact(name):
            return True
    elif wanted == "host":
        wanted = context.host_version(name)
    elif name == "openmpi":
        return False
    version = provided.bundled_version(name, context)
    return bool(wanted and version and versions.same(wanted, version))


@cache
def _resolver(name: str) -> Resolver:
    module = f"{__name__}.{name}"
    return import_module(module).resolve if find_spec(module) else _from_catalog


def _from_catalog(request: Request, context: Context) -> Component:
    return from_archive(request, choose(request, context), context)
