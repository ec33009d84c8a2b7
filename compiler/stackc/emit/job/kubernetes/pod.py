"""The pod that runs on each node, which all kinds of job share."""

import re
from collections.abc import Iterable
from typing import Any

from stackc.emit.job.kubernetes import affinity
from stackc.sdk.job import Job

Manifest = dict[str, Any]
PORT = 29500  # where the ranks meet, unless the controller says
PEER_SECONDS = 1800  # for which a pod waits for another, whose node may have to boot and pull
ADDRESS = "POD_IP"  # the variable of a server's pod that has its address
_ARCH_LABELS = {"x86_64": "amd64", "aarch64": "arm64"}


def stated(**fields: Any) -> Manifest:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def literal(words: Iterable[str]) -> list[str]:
    """The kubelet fills in $(NAME) and turns $$ into $."""
    return [re.sub(r"\$(?=[$(])", "$$", word) for word in words]


def name_of(job: Job) -> str:
    """Each controller wants the names of its pods to be DNS-1035 labels."""
    name = re.sub(r"[^a-z0-9]+", "-", job.name.lower())
    name = name if name[0].isalpha() else f"job-{name}"
    suffix = "-worker-" if job.kind in ("mpijob", "pytorchjob") else "-node-0--abcde"
    return name[: 63 - len(f"{suffix}{job.nodes - 1}")].rstrip("-")


def manifest(job: Job, api: str, kind: str, spec: Manifest) -> Manifest:
    options = job.settings.kubernetes
    labels = stated(**{"kueue.x-k8s.io/queue-name": job.settings.queue}) | dict(options.labels)
    metadata = stated(name=name_of(job), namespace=options.namespace, labels=labels)
    return {"apiVersion": api, "kind": kind, "metadata": metadata, "spec": spec}


def run_policy(job: Job, backoff_limit: int | None) -> Manifest:
    return stated(
        cleanPodPolicy=job.settings.kubernetes.clean_pod_policy,
        backoffLimit=backoff_limit,
        activeDeadlineSeconds=job.settings.seconds,
    )


def template(job: Job, annotations: Any = None, nodes: Any = None, **pod: Any) -> Manifest:
    """Return a pod's template, with what even a pod that runs no rank needs."""
    options = job.settings.kubernetes
    spec = stated(
        serviceAccountName=options.service_account,
        imagePullSecrets=[{"name": name} for name in options.pull_secrets],
        tolerations=list(options.tolerations),
        nodeSelector={"kubernetes.io/arch": _ARCH_LABELS[job.stack.arch], **(nodes or {})},
        **{"affinity": affinity.of_any_pod(job), **pod},
    )
    return stated(metadata=stated(labels=options.labels, annotations=annotations), spec=spec)


def worker(job: Job, name: str, uid: int | None = None, **container: Any) -> Manifest:
    """Return the template of a node's pod, given its container's name and what that runs."""
    options, image = job.settings.kubernetes, str(job.stack.image)
    volumes, mounts = volumes_of(job)
    first = [
        stated(
            name=f"init-{number}",
            image=item.image or image,
            command=literal(item.command),
            volumeMounts=list(mounts),
        )
        for number, item in enumerate(options.init_containers, 1)
    ]
    # An ordinary container that goes on running would keep the job from ending.
    first += (
        stated(volumeMounts=list(mounts)) | dict(each) | {"restartPolicy": "Always"}
        for each in options.sidecars
    )
    # A container's own /dev/shm has 64 MiB, which collectives and data loaders outgrow.
    if not any(mount["mountPath"].rstrip("/") == "/dev/shm" for mount in mounts):
        memory = stated(medium="Memory", sizeLimit=_quantity(options.shared_memory))
        volumes.append({"name": "shared-memory", "emptyDir": memory})
        mounts.append({"name": "shared-memory", "mountPath": "/dev/shm"})
    env = [*container.pop("env", ())]
    env += ({"name": key, "value": value} for key, value in job.needs.pod_env.items())
    if options.host_network and (job.endpoint or job.launcher.has_own_workers):
        env.append({"name": ADDRESS, "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}})
    claims = [*options.resource_claims, *job.needs.claims]
    main = stated(
        name=name,
        image=image,
        **container,
        env=env,
        securityContext=stated(
            runAsUser=uid, capabilities={"add": ["IPC_LOCK"]} if job.fabric else None
        ),
        resources=_resources(job) | stated(claims=[{"name": each["name"]} for each in claims]),
        volumeMounts=mounts,
    )
    return template(
        job,
        {**job.needs.annotations, **options.annotations},
        options.node_selector,
        affinity=affinity.of_worker(job),
        hostNetwork=options.host_network or None,
        # Otherwise the pods would ask their nodes' DNS for each other.
        dnsPolicy="ClusterFirstWithHostNet" if options.host_network else None,
        resourceClaims=claims,
        initContainers=first,
        containers=[main],
        volumes=volumes,
    )


def _quantity(size: str) -> str:
    return size and f"{size}i"


def _resources(job: Job) -> Manifest:
    options = job.settings.kubernetes
    limits = stated(cpu=job.cpus_per_node, memory=_quantity(job.settings.memory))
    if job.platform and (gpus := options.gpu_resource or job.platform.kubernetes_resource):
        limits[gpus] = job.gpus_per_node
    devices = job.fabric.kubernetes_resources(job) if job.fabric else {}
    limits |= devices or ({options.rdma_resource: 1} if options.rdma_resource else {})
    limits |= options.resources
    limits = {name: amount for name, amount in limits.items() if amount}
    # Kubernetes refuses huge pages in a container that asks for neither CPUs nor memory.
    has_huge_pages = any("hugepages" in name for name in limits)
    needs_cpu = has_huge_pages and "cpu" not in limits and "memory" not in limits
    return stated(limits=limits, requests={"cpu": job.ranks_per_node} if needs_cpu else None)


def volumes_of(job: Job) -> tuple[list[Manifest], list[Manifest]]:
    """The volumes, and their mounts."""
    sources: dict[str, tuple[Manifest, bool]] = {}
    for mount in job.settings.mounts:
        on_host, inside = (path.replace("$$", "$") for path in (mount.source, mount.target))
        sources[inside] = {"hostPath": {"path": on_host}}, mount.read_only
    for volume in job.settings.kubernetes.volumes:
        sources[volume.path] = dict(volume.source), False
    for path in job.needs.scratch:
        sources.setdefault(path, ({"emptyDir": {}}, False))
    volumes, mounts = [], []
    for number, (path, (source, read_only)) in enumerate(sources.items(), 1):
        volumes.append({"name": f"volume-{number}", **source})
        mounts.append(stated(name=f"volume-{number}", mountPath=path, readOnly=read_only or None))
    return volumes, mounts
