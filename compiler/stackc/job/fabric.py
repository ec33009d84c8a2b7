"""Keeping a job on the host's fabric: without these variables, NCCL and MPI go on over TCP."""

import re
from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.job.model import Job
from stackc.model.inventory import VERBS_COMPONENTS
from stackc.model.value import Setting

_TITLES = {"infiniband": "InfiniBand", "efa": "EFA"}
# Leaving a BTL out, as the common `btl=^openib` does, chooses no transport.
_MPI_TRANSPORT = re.compile(r"(?:^| |OMPI_MCA_)(pml|mtl|btl(?![= ]\^))[= ]")
_ALLOW = "write `allow_tcp: true` under `job` if that is meant"
# The first NCCL that reads NCCL_NET, and the first torch that comes with it.
_NCCL_NET_FROM = {"nccl": "2.10.3", "torch": "1.10"}


def is_guarded(job: Job) -> bool:
    return job.fabric is not None and not job.settings["allow_tcp"].flag


def _own_settings(job: Job) -> dict[str, Setting]:
    return {setting.name: setting for setting in (*job.stack.contents.env, *job.env)}


def fabric_variables(job: Job) -> dict[str, str]:
    """Without those that the spec or the host sets."""
    found = {}
    if job.fabric == "efa" and (
        job.is_older("aws_ofi_nccl", "1.7.0") or job.is_older("libfabric", "1.18.0")
    ):
        instance = job.stack.host.instance_type if job.stack.host else None
        if instance and instance.startswith(("p4", "p5")):
            found["FI_EFA_USE_DEVICE_RDMA"] = "1"
    if job.fabric == "efa" and job.is_older("aws_ofi_nccl", "1.6.0"):
        found["NCCL_PROTO"] = "simple"
    if is_guarded(job):
        found |= _nccl_guard(job) | _mpi_guard(job)
    return {name: value for name, value in found.items() if name not in _own_settings(job)}


def _nccl_guard(job: Job) -> dict[str, str]:
    found = {"FI_PROVIDER": "efa"} if job.fabric == "efa" else {}
    if job.gpu_vendor != "nvidia":
        return found
    if job.fabric == "infiniband":
        return {"NCCL_NET": "IB"}
    # Releases from 1.13.0 on call themselves Libfabric, and answer to the old name too.
    is_new = job.version("aws_ofi_nccl") and not job.is_older("aws_ofi_nccl", "1.13.0")
    return found | {"NCCL_NET": "Libfabric" if is_new else "AWS Libfabric"}


def _mpi_guard(job: Job) -> dict[str, str]:
    if job.mpi == "mpich" and job.fabric == "infiniband":
        on_ucx = job.holds("ucx") and not job.holds("libfabric")
        return {"UCX_TLS": "^tcp"} if on_ucx else {"FI_PROVIDER": "^tcp,sockets,udp"}
    settings = (f"{name}={setting.literal}" for name, setting in _own_settings(job).items())
    chosen = " ".join((*settings, *job.flags("mpirun"), *job.flags("mpiexec"), ""))
    if job.mpi != "openmpi" or _MPI_TRANSPORT.search(chosen):
        return {}
    if job.fabric == "efa":
        return {"OMPI_MCA_pml": "cm", "OMPI_MCA_mtl": "ofi"}
    if "ucx" in job.stack.components:
        return {"OMPI_MCA_pml": "ucx", "UCX_TLS": "^tcp"}
    return {"OMPI_MCA_btl": "^tcp", "UCX_TLS": "^tcp"}


def device_probe(job: Job) -> list[str]:
    """Shell lines that fail where the image's own libraries find no device."""
    if not is_guarded(job):
        return []
    probe = "fi_info -p efa" if job.fabric == "efa" else "ibv_devinfo"
    failure = f"{probe} finds no device, so the job would run over TCP"
    return [
        f"if command -v {probe.split()[0]} >/dev/null && ! {probe} >/dev/null; then",
        f'    echo "$(uname -n): {failure}" >&2',
        "    exit 1",
        "fi",
    ]


def check_tcp_settings(job: Job) -> Iterator[Diagnostic]:
    """Variables that turn the fabric off."""
    if not is_guarded(job):
        return
    off = {"NCCL_NET": "socket", "FI_PROVIDER": "tcp|sockets"}
    if job.fabric == "infiniband":
        off = {"NCCL_NET": "socket", "NCCL_IB_DISABLE": "1"}
    for name, setting in _own_settings(job).items():
        if name in off and re.fullmatch(off[name], setting.literal, re.IGNORECASE):
            message = f"{name}={setting.literal} keeps the job off the host's {_title(job)}"
            yield error("tcp-fallback", message, setting.location, help=f"remove it, or {_ALLOW}")


def check_fabric_support(job: Job) -> Iterator[Diagnostic]:
    """An image that cannot use the fabric, or that cannot be held to it."""
    if not is_guarded(job):
        return
    on_gpus = job.gpu_vendor == "nvidia"
    needed: tuple[str, ...] = (
        VERBS_COMPONENTS if job.fabric == "infiniband" else ("efa", "libfabric")
    )
    if job.fabric == "efa" and on_gpus:
        needed = ("aws_ofi_nccl",)
    if not job.holds(*needed):
        message = (
            f"the image is not known to hold what {_title(job)} needs, "
            "and without that the job fails rather than run over TCP"
        )
        fix = f"add `fabric: host`, or {_ALLOW}"
        yield warning("tcp-fallback", message, job.stack.base.location, help=fix)
    elif on_gpus and (old := [n for n, v in _NCCL_NET_FROM.items() if job.is_older(n, v)]):
        message = (
            "NCCL before 2.10 cannot be told to stay off sockets, "
            "so the job only tests that each node has a device before it starts"
        )
        fix = "run with NCCL_DEBUG=INFO, and give the log to `stackc diagnose`"
        yield note("tcp-fallback", message, job.location(old[-1]), help=fix)


def _title(job: Job) -> str:
    return _TITLES[job.fabric or "infiniband"]
