"""Compile one stack spec into container recipes that are in step with the host.

The names below are the Python API. Every other module is internal.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stackc.api import Recipe, check_spec, compile_spec
    from stackc.diagnostics import Diagnostic, InputError, Location, RefusedError, StackcError

__all__ = [
    "Diagnostic",
    "InputError",
    "Location",
    "Recipe",
    "RefusedError",
    "StackcError",
    "check_spec",
    "compile_spec",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `stackc --help` does not pay for the compiler.
    if name not in __all__:
        raise AttributeError(f"module 'stackc' has no attribute {name!r}")
    from stackc import api, diagnostics

    return getattr(api if hasattr(api, name) else diagnostics, name)
