"""When a newer installer serves what was built against an older one.

libfabric's releases stay compatible with older ones (fabric(7), "ABI changes"), and Open MPI's
within a major version (its docs/version-numbering.rst). Nothing is linked against the NCCL plugin.
"""

from stackc import versions
from stackc.catalog import Catalog
from stackc.fabrics.verbs import upgrade as verbs
from stackc.model.lock import Release

LIBRARIES = (*verbs.LIBRARIES, "fabric", "mpi[a-z0-9_]*", "oshmem", "pmix")
FOLDERS = (*verbs.FOLDERS, "/opt/amazon")
PACKAGES = ()
_LINKED = ("rdma_core", "libfabric", "openmpi4", "openmpi5")


def obstacle(old: Release, new: Release, catalog: Catalog) -> str | None:
    if versions.compare(new.version, old.version) < 0:
        return f"{new} is older than {old}, and may lack symbols of it"
    was, now = (catalog.release("efa", each.version) or {} for each in (old, new))
    for part in (part for part in _LINKED if part in was or not was):
        if part not in was or part not in now:
            return f"the catalog does not know which {part} {new if part in was else old} has"
        # AWS numbers its own builds after `amzn`.
        before, after = (row[part].partition("amzn")[0] for row in (was, now))
        if versions.compare(after, before) < 0:
            return f"{new} has {part} {now[part]}, which is older than {was[part]}"
    return None
