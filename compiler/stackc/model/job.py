"""What a host's `job` and a spec's say together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stackc.diagnostics import Location
from stackc.model.node import Node
from stackc.model.value import Setting


@dataclass(frozen=True)
class Word:
    text: str
    location: Location


@dataclass(frozen=True)
class Mount:
    """Its paths may refer to variables of the batch script."""

    source: str
    target: str
    read_only: bool
    location: Location


def parse_mount(text: str, at: Location) -> Mount:
    source, target, mode = [*text.split(":"), "", ""][:3]
    return Mount(source, target or source, mode == "ro", at)


@dataclass(frozen=True)
class Volume:
    path: str
    source: Mapping[str, Any]  # as in a pod's `volumes`
    location: Location


@dataclass(frozen=True)
class InitContainer:
    image: str
    command: tuple[str, ...]


@dataclass(frozen=True)
class KubernetesSettings:
    namespace: str
    service_account: str
    pull_secrets: tuple[str, ...]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    node_selector: Mapping[str, str]
    tolerations: tuple[Mapping[str, Any], ...]
    clean_pod_policy: str
    retries: int
    shared_memory: str
    gpu_resource: str
    rdma_resource: str
    resources: Mapping[str, str | int]
    volumes: tuple[Volume, ...]
    init_containers: tuple[InitContainer, ...]
    kind: str
    training_runtime: str
    host_network: bool
    affinity: Mapping[str, Any]
    labelled_by: tuple[str, ...]
    sidecars: tuple[Mapping[str, Any], ...]
    resource_claims: tuple[Mapping[str, Any], ...]


@dataclass(frozen=True)
class JobSettings:
    """Text that is not stated is empty, and a count is None. Sizes are like 64G."""

    command: tuple[str, ...]
    launcher: str
    invocation: tuple[str, ...]  # the command's first words, if they start the launcher
    nodes: int | None
    ranks_per_node: int | None
    gpus_per_node: int | None
    cpus_per_rank: int | None
    model_parallel: int
    memory: str
    seconds: int | None
    account: str
    queue: str
    workdir: str
    port: int | None
    cache: str  # It may refer to the container's variables.
    verify: str
    allow_tcp: bool
    modules: tuple[str, ...]
    address_suffix: str
    proxy: str
    no_proxy: str
    select: str
    gres: bool
    edf: bool
    srun_mpi: str
    flags: Mapping[str, tuple[Word, ...]]  # by program
    env: tuple[Setting, ...]
    mounts: tuple[Mount, ...]
    kubernetes: KubernetesSettings
    document: Node  # for locations, and for the keys that belong to one component

    def at(self, key: str) -> Location:
        return self.document[key].location
