"""Resolving a target under its lock and its site file."""

from dataclasses import replace

from stackc.diagnostics import Diagnostic
from stackc.load.targets import Target
from stackc.model.stack import Stack
from stackc.resolve.stack import resolve


def resolve_locked(target: Target) -> tuple[Stack, list[Diagnostic]]:
    stack, diagnostics = resolve(target)
    return replace(stack, site=target.site), diagnostics
