"""What a distribution brings."""

from stackc.catalog import Catalog, Row
from stackc.model.distro import Distro


def system_name(os: Distro, el: str = "el") -> str:
    """`ubuntu22.04`, `debian12` or `el9`: a name without the point release."""
    return str(os) if os.name == "ubuntu" else f"{el if os.is_el else os.name}{os.major}"


def system_of(os: Distro | None, catalog: Catalog) -> Row:
    """Its row, which is empty for an unknown system."""
    return (catalog.release("systems", system_name(os)) or {}) if os else {}
