"""What an EC2 instance type tells of a host."""

from dataclasses import replace

from stackc.catalog import Catalog, Row
from stackc.catalog.gpus import identify_gpu
from stackc.model.host import Host


def instance_of(host: Host | None, catalog: Catalog | None = None) -> Row | None:
    """The row of the host's type. SageMaker's `ml.p5.48xlarge` is `p5.48xlarge`."""
    if not host or not host.instance_type:
        return None
    return (catalog or Catalog()).release("instances", host.instance_type.removeprefix("ml."))


def efa_count(host: Host | None, catalog: Catalog | None = None) -> int | None:
    """How many EFA devices a node has; None if that is not known."""
    row = instance_of(host, catalog) or {}
    return int(row["efa"]) if "efa" in row else None


def with_instance_facts(host: Host, catalog: Catalog | None = None) -> Host:
    """The host, with the GPUs and the CPU of its type wherever the profile is silent.

    A superchip such as GH200 tells the CPU too.
    """
    row = instance_of(host, catalog)
    if not row or "gpu" not in row:
        gpus = [identify_gpu(name, catalog or Catalog()) for name in host.gpus or ()]
        is_arm = any(gpu and gpu.has_arm_cpu for gpu in gpus)
        return replace(host, arch=host.arch or "aarch64") if is_arm else host
    count = int(row["gpus"]) if "gpus" in row else None
    return replace(
        host,
        arch=host.arch or row.get("arch", "x86_64"),
        gpus=(row["gpu"],) if host.gpus is None else host.gpus,
        gpus_per_node=count if host.gpus_per_node is None else host.gpus_per_node,
    )
