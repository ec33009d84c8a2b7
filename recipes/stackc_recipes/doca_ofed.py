"""DOCA-OFED user space, from NVIDIA's repository."""

import shlex

import hpccm.building_blocks as upstream

from stackc_recipes._download import UPSTREAM, Source
from stackc_recipes._repository import Repository, VerbsRepositoryBlock, keyring_of, yum_definition
from stackc_recipes._system import uses_apt


class doca_ofed(VerbsRepositoryBlock):
    """`version` is DOCA's, not OFED's. `repository` replaces the folder of the packages."""

    def __init__(
        self, *, version: str, oslabel: str, repository: str | None = None, key: Source = UPSTREAM
    ) -> None:
        vendor = Repository.of(upstream.doca_ofed(version=version, oslabel=oslabel))
        url = (repository or vendor.url).rstrip("/")
        if uses_apt():
            line = shlex.quote(f"deb [signed-by={keyring_of('doca_ofed')}] {url}/ ./")
            define = f"echo {line} > /etc/apt/sources.list.d/doca_ofed.list"
        else:
            define = yum_definition("doca_ofed", url)
        super().__init__(vendor, key, url, [define])
