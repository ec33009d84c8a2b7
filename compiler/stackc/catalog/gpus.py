"""From a GPU's name to its compute capability."""

import re

from stackc.catalog import Catalog, Row


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"[a-z0-9]+", name.lower())) + " "


def find_gpu(name: str, catalog: Catalog) -> Row | None:
    """The row with the longest model that stands in the name as whole words."""
    words = _words(name)
    matches = [
        (len(model), row)
        for row in catalog.releases("gpus")
        for model in row.get("models", ())
        if _words(model) in words
    ]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def arch_of(row: Row) -> str:
    return "sm_" + str(row["version"]).replace(".", "")
