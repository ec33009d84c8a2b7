"""What a torch wheel was built for."""

import re

from stackc import versions
from stackc.catalog import Catalog, Row
from stackc.gpus.cuda.models import best_target
from stackc.gpus.cuda.toolkits import toolkit
from stackc.model.inventory import Item

# The projects that are released with torch, and their columns in its rows.
COMPANIONS = {"torchvision": "vision", "torchaudio": "audio"}


def python_span(row: Row) -> str:
    """The Pythons that a release has wheels for. It is open where the row does not say."""
    return ":".join(row.get("python", ("", "")))


def cuda_of_variant(variant: str | None) -> str | None:
    """12.4 of `cu124`."""
    match = re.fullmatch(r"cu([0-9]{1,2})([0-9])", variant or "")
    return f"{match[1]}.{match[2]}" if match else None


def rocm_of_variant(variant: str | None) -> str | None:
    """7.2 of `rocm7.2`."""
    match = re.fullmatch(r"rocm(\d+(?:\.\d+)+)", variant or "")
    return match[1] if match else None


def rocm_builds(version: str, catalog: Catalog) -> list[str]:
    listed = catalog.component("torch")["rocm_builds"].get(versions.series(version), ())
    return [f"rocm{release}" for release in listed]


def series_row(version: str, catalog: Catalog) -> Row:
    """A release's row, with what it leaves out taken from the newest of its series."""
    newest = catalog.newest("torch", versions.series(version)) or {}
    return {**newest, **(catalog.release("torch", version) or {})}


def wheel_runs_on(version: str | None, cuda: str, capability: str, catalog: Catalog) -> bool:
    """Whether the wheel for this CUDA has machine code for a GPU."""
    floors = (toolkit(cuda, catalog) or {}).get("torch_from", {})
    floor = next(
        (v for span, v in floors.items() if version and versions.within(version, span)), ""
    )
    return bool(best_target(capability, cuda, catalog)) and versions.at_least(capability, floor)


def the_wheel(item: Item) -> str:
    variant = item.details.get("variant")
    return " ".join(filter(None, ["torch", item.version, variant and f"({variant})"]))
