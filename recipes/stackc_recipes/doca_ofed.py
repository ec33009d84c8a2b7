"""DOCA-OFED user space, from NVIDIA's repository."""

import shlex

import hpccm.building_blocks as upstream

from stackc_recipes._download import UPSTREAM, Source
from stackc_recipes._repository import Repository, VerbsRepositoryBlock, keyring_of, yum_definition
from stackc_recipes._system import uses_apt

_NEW_KEYS = "https://linux.mellanox.com/public/repo/doca/public_keys"


class doca_ofed(VerbsRepositoryBlock):
    """`version` is DOCA's, not OFED's. `repository` replaces the folder of the packages.

    `new_key` is trusted beside `key`. Without either, they are NVIDIA's old key and that of 2026.
    """

    def __init__(
        self,
        *,
        version: str,
        oslabel: str,
        repository: str | None = None,
        key: Source = UPSTREAM,
        new_key: Source | None = None,
    ) -> None:
        if key == UPSTREAM and not new_key:
            name = "debian-gpg-public-key.gpg" if uses_apt() else "rpm-gpg-public-key.asc"
            new_key = Source(f"{_NEW_KEYS}/nvidia-doca-{name}")
        vendor = Repository.of(upstream.doca_ofed(version=version, oslabel=oslabel))
        url = (repository or vendor.url).rstrip("/")
        if uses_apt():
            definition = "/etc/apt/sources.list.d/doca_ofed.list"
            line = shlex.quote(f"deb [signed-by={keyring_of('doca_ofed')}] {url}/ ./")
            define = f"echo {line} > {definition}"
        else:
            definition = "/etc/yum.repos.d/doca_ofed.repo"
            define = yum_definition("doca_ofed", url)
        super().__init__(vendor, key, url, definition, [define], new_key)
