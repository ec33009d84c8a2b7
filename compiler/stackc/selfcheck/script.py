"""Putting the self-check together from the parts of products."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from stackc import products
from stackc.catalog import Catalog, Row

_HERE = Path(__file__).parent
_ADDED = """\
# What images that are built on this one have added.
# shellcheck source=/dev/null
for part in "${0%/*}"/selfcheck.d/*.sh; do [ ! -f "$part" ] || . "$part"; done
"""


def whole_script(catalog: Catalog) -> str:
    """Return the script with every part, which serves any image."""
    parts = _parts(tuple(products.of_kind(*products.KINDS)), catalog)
    return "\n".join([*parts, _read(_HERE / "end.sh")])


@cache
def script_for(among: tuple[str, ...], catalog: Catalog) -> str:
    """Return an image's script, which also runs the parts that later images add."""
    return "\n".join([*_parts(among, catalog), _ADDED, _read(_HERE / "end.sh")])


def addition(among: tuple[str, ...], held: Sequence[tuple[str, ...]], catalog: Catalog) -> str:
    """Return the parts that a parent's script lacks. `held` are the products that it covers."""
    known = {part for each in held for part in _parts(each, catalog)}
    return "\n".join(part for part in _parts(among, catalog) if part not in known)


@cache
def _parts(among: tuple[str, ...], catalog: Catalog) -> list[str]:
    names = (product.partition(".")[2] for product in among if product.startswith("components."))
    data = {name: catalog.component(name).get("selfcheck", {}) for name in names}
    among += tuple(product for own in data.values() for product in own.get("with", ()))
    files = [products.folder(product) / "selfcheck.sh" for product in dict.fromkeys(among)]
    parts = [_read(file) for file in files if file.exists()]
    # Only some parts look at the node.
    helpers = [_read(_HERE / "node.sh")] * any("node_checks=" in part for part in parts)
    components = (line for name, own in data.items() for line in _of_component(name, own))
    return [_read(_HERE / "start.sh"), *components, _read(_HERE / "image.sh"), *helpers, *parts]


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _of_component(name: str, data: Row) -> Iterator[str]:
    if "loads" in data:
        yield f'must_load="$must_load {" ".join(data["loads"])}"'
    if "version" in data:
        yield f"version_of_{name}() {{ {data['version']}; }}"
