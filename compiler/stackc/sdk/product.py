"""What components, GPU platforms and fabrics have in common, and how each is found."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from stackc.diagnostics import Diagnostic, closest

if TYPE_CHECKING:
    from stackc.check.table import TableRow
    from stackc.model.inventory import Installed
    from stackc.model.plan import Section
    from stackc.model.spec import Spec
    from stackc.model.stack import Stack
    from stackc.model.steps import Pip
    from stackc.sdk.facts import Plugin
    from stackc.sdk.job import FabricGuard, Job, Needs
    from stackc.sdk.rule import Case, Rule
    from stackc.sdk.scan import Found, Scan
    from stackc.sdk.signature import Signature

FOLDER = Path(__file__).parents[1] / "products"
_NOT_PRODUCTS = ("fabrics", "gpus", "hpccm_blocks")
_P = TypeVar("_P", bound="Product")


class Interface:
    """A class whose subclasses may define only the public names that it declares.

    A misspelt attribute or method would otherwise never be read. A subclass that is meant to add
    names for its own subclasses says so: `class Autotools(Compiled, interface=True)`.
    """

    def __init_subclass__(cls, *, interface: bool = False) -> None:
        declared = {name for base in cls.__mro__[1:] for name in (*vars(base), *_annotated(base))}
        unknown = [n for n in (*vars(cls), *_annotated(cls)) if n[0] != "_" and n not in declared]
        if unknown and not interface:
            guess = closest(unknown[0], sorted(declared))
            advice = f"did you mean `{guess}`?" if guess else "a name of its own starts with `_`"
            raise TypeError(f"{cls.__name__} has `{unknown[0]}`, which nothing reads; {advice}")


def _annotated(cls: type) -> Iterable[str]:
    return getattr(cls, "__annotations__", ())


@dataclass(frozen=True, kw_only=True)
class SelfCheck:
    """A product's part in the script that an image checks itself with."""

    scripts: Sequence[Path] = ()  # shell that adds checks
    version: str = ""  # a command that prints its version; `$prefix` is where it lies
    library: str = ""  # one that programs ask the loader for, and may silently do without
    loads: Sequence[str] = ()  # libraries that must load, where the image has them
    blocking: Sequence[str] = ()  # the codes of its findings that can keep a job off the fabric


@dataclass(frozen=True)
class Measure:
    """A fact of a host that the self-check measures on its node.

    The rules that name it under `on_node` judge each sample, and the script gets their verdicts.
    """

    fact: str  # its key in a host profile
    of_image: str  # what the image has, for the message
    # Spans of what may be measured, each with a value that stands for it. The first to fit counts.
    samples: Sequence[tuple[str, str]]
    name: str = ""  # in the script, if not `fact`


class Product(Interface, interface=True):
    """Something that stackc knows of. Its methods are called where an image or a host has it."""

    name: str  # that of its module. `AwsOfiNccl` gets `aws_ofi_nccl`.
    title: str
    rules: Sequence[Rule] = ()
    selfcheck = SelfCheck()
    signatures: Sequence[Signature] = ()  # the lines of its failures in a log
    plugins: Sequence[Plugin] = ()  # those that it opens when it runs
    # Patterns of the files that `read_files` needs of an image: by name alone, and with contents.
    file_names: Sequence[str] = ()
    file_contents: Sequence[str] = ()

    def __init_subclass__(cls, *, interface: bool = False) -> None:
        super().__init_subclass__(interface=interface)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    def review(self, stack: Stack, spec: Spec) -> Iterable[Diagnostic]:
        """Report words of the spec that contradict each other, or that have no effect."""
        return ()

    def rows(self, case: Case) -> Iterable[TableRow]:
        """Return its rows in the table of `stackc check`, unless the usual one serves."""
        return ()

    def copies_in_use(self, case: Case) -> Iterable[tuple[str, list[Installed]]]:
        """Return the copies of a library that programs load, where that is not the image's."""
        return ()

    def read_files(self, scan: Scan) -> Iterable[Found]:
        """Return what a built image's files show of it."""
        return ()

    def opening(self, stack: Stack) -> Iterable[Section]:
        """Return what each stage of the build does before the components."""
        return ()

    def after_components(self, stack: Stack) -> Iterable[Section]:
        return ()

    def closing(self, stack: Stack) -> Iterable[Section]:
        """Return what the build does after the spec's steps."""
        return ()

    def before_pip(self, stack: Stack) -> Iterable[str]:
        """Return commands that come before each call of pip."""
        return ()

    def pip_flags(self, stack: Stack) -> Iterable[str]:
        return ()

    def installed_from(self, pip: Pip, stack: Stack) -> Iterable[str]:
        """Return the projects that it has installed already, from this step's lock."""
        return ()

    def expectations(self, stack: Stack) -> Iterable[str]:
        """Return the facts for its part of the self-check: a name, a space and a value."""
        return ()

    def measures(self, case: Case) -> Iterable[Measure]:
        return ()

    def kernel_command(self, job: Job) -> Sequence[str] | None:
        """Return a command that runs a kernel on each GPU, and prints `kernel ok` for each.

        Its exit status is 77 if the image lacks what that takes.
        """
        return None

    def off_tcp(self, job: Job, fabric: FabricGuard) -> Mapping[str, str]:
        """Return the variables that keep it off TCP, in a job that is held to the fabric."""
        return {}

    def job_needs(self, job: Job, scheduler: str, runtime: str) -> Iterable[Needs | Diagnostic]:
        """Return the mounts, variables and flags that a job with it needs."""
        return ()

    def installed_folders(self, job: Job) -> Iterable[tuple[str, str]]:
        """Return the titles and folders that a mount must not hide, beside components' prefixes."""
        return ()

    def enroot_variables(self, job: Job) -> Iterable[tuple[str, str]]:
        """Return the variables that enroot's hooks read."""
        return ()


@cache
def product_names(group: str = "") -> tuple[str, ...]:
    """Return the names of the components, or of those in `gpus` or `fabrics`."""
    entries = (path for path in (FOLDER / group).iterdir() if path.suffix in ("", ".py"))
    names = {path.stem for path in entries if path.name[0] not in "_."}
    return tuple(sorted(names - {*_NOT_PRODUCTS}))


def load_product(kind: type[_P], name: str, group: str = "") -> _P:
    """Import NAME.py, or product.py in the folder NAME, and return its product."""
    inner = "product" if (FOLDER / group / name).is_dir() else ""
    module = import_module(".".join(filter(None, ["stackc.products", group, name, inner])))
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, kind) and value.name == name:
            return value()
    wanted = name.title().replace("_", "")
    raise TypeError(f"{module.__name__} lacks `class {wanted}`, a kind of {kind.__name__}")
