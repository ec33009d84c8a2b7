"""An MPIJob for the Kubeflow MPI operator."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from stackc import yaml_text
from stackc.job import launcher_pod
from stackc.job.model import Job
from stackc.render.common import header

Manifest = dict[str, Any]


def write_mpijob(job: Job, runtime: str) -> str:
    comments = header(job.stack, ["Start it with kubectl create -f."])
    return "\n".join([*comments, yaml_text.dump(_mpijob(job))])


def _stated(**fields: Any) -> Manifest:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _literal(words: Iterable[str]) -> list[str]:
    """The kubelet fills in $(NAME) and turns $$ into $."""
    return [re.sub(r"\$(?=[$(])", "$$", word) for word in words]


def _name(job: Job) -> str:
    """The operator wants `NAME-worker-N` to be a DNS-1035 label."""
    name = re.sub(r"[^a-z0-9]+", "-", job.name.lower())
    name = name if name[0].isalpha() else f"job-{name}"
    return name[: 63 - len(f"-worker-{job.nodes - 1}")].rstrip("-")


def _ssh(job: Job) -> Mapping[str, Any]:
    """Without the component, the base's own server is taken to be root's."""
    component = job.stack.find("ssh-server")
    return {"uid": 0, "home": "/root", **(component.options if component else {})}


def _mpijob(job: Job) -> Manifest:
    options = job.settings.kubernetes
    return {
        "apiVersion": "kubeflow.org/v2beta1",
        "kind": "MPIJob",
        "metadata": _stated(name=_name(job), namespace=options.namespace, labels=options.labels),
        "spec": {
            "mpiImplementation": launcher_pod.mpi_of(job).operator_name,
            "slotsPerWorker": job.tasks_per_node
            if job.launcher.uses_mpirun
            else job.ranks_per_node,
            "sshAuthMountPath": f"{_ssh(job)['home']}/.ssh",
            "launcherCreationPolicy": "WaitForWorkersReady",
            "runPolicy": _stated(
                cleanPodPolicy=options.clean_pod_policy,
                backoffLimit=options.retries,
                activeDeadlineSeconds=job.settings.seconds,
            ),
            "mpiReplicaSpecs": {"Launcher": _launcher(job), "Worker": _workers(job)},
        },
    }


def _replicas(job: Job, replicas: int, annotations: Any = None, **pod: Any) -> Manifest:
    options = job.settings.kubernetes
    spec = _stated(
        serviceAccountName=options.service_account,
        imagePullSecrets=[{"name": name} for name in options.pull_secrets],
        tolerations=list(options.tolerations),
        **pod,
    )
    metadata = _stated(labels=options.labels, annotations=annotations)
    template = _stated(metadata=metadata, spec=spec)
    return {"replicas": replicas, "restartPolicy": "Never", "template": template}


def _launcher(job: Job) -> Manifest:
    name, uid = _name(job), _ssh(job)["uid"]
    first_worker = f"{name}-worker-0.{name}"
    variables = launcher_pod.mpi_of(job).launcher_variables(job) if job.launcher.uses_mpirun else {}
    # Only a launcher other than mpirun reads the job's files. A claim may not allow one more node.
    volumes, mounts = ([], []) if job.launcher.uses_mpirun else _volumes(job)
    main = _stated(
        name="launcher",
        image=str(job.stack.image),
        command=_literal(["/bin/sh", "-c", launcher_pod.launcher_script(job, first_worker), "sh"]),
        args=_literal(launcher_pod.launcher_arguments(job, first_worker, as_root=not uid)),
        env=[{"name": key, "value": value} for key, value in variables.items()],
        securityContext={"runAsUser": uid},
        volumeMounts=mounts,
    )
    return _replicas(job, 1, containers=[main], volumes=volumes)


def _workers(job: Job) -> Manifest:
    options, ssh, image = job.settings.kubernetes, _ssh(job), str(job.stack.image)
    volumes, mounts = _volumes(job)
    first = [
        _stated(
            name=f"init-{number}",
            image=item.image or image,
            command=_literal(item.command),
            volumeMounts=list(mounts),
        )
        for number, item in enumerate(options.init_containers, 1)
    ]
    # A container's own /dev/shm has 64 MiB, which collectives and data loaders outgrow.
    if not any(mount["mountPath"].rstrip("/") == "/dev/shm" for mount in mounts):
        memory = _stated(medium="Memory", sizeLimit=_quantity(options.shared_memory))
        volumes.append({"name": "shared-memory", "emptyDir": memory})
        mounts.append({"name": "shared-memory", "mountPath": "/dev/shm"})
    main = _stated(
        name="worker",
        image=image,
        command=["/usr/sbin/sshd", "-De"],
        readinessProbe={"tcpSocket": {"port": ssh["port"]}} if "port" in ssh else None,
        securityContext=_stated(
            runAsUser=ssh["uid"], capabilities={"add": ["IPC_LOCK"]} if job.fabric else None
        ),
        resources=_resources(job),
        volumeMounts=mounts,
    )
    return _replicas(
        job,
        job.nodes,
        {**job.needs.annotations, **options.annotations},
        nodeSelector=options.node_selector,
        initContainers=first,
        containers=[main],
        volumes=volumes,
    )


def _quantity(size: str) -> str:
    return size and f"{size}i"


def _resources(job: Job) -> Manifest:
    options = job.settings.kubernetes
    limits = _stated(cpu=job.cpus_per_node, memory=_quantity(job.settings.memory))
    if job.platform and (gpus := options.gpu_resource or job.platform.kubernetes_resource):
        limits[gpus] = job.gpus_per_node
    devices = job.fabric.kubernetes_resources(job) if job.fabric else {}
    limits |= devices or ({options.rdma_resource: 1} if options.rdma_resource else {})
    limits |= options.resources
    limits = {name: amount for name, amount in limits.items() if amount}
    # Kubernetes refuses huge pages in a container that asks for neither CPUs nor memory.
    has_huge_pages = any("hugepages" in name for name in limits)
    needs_cpu = has_huge_pages and "cpu" not in limits and "memory" not in limits
    return _stated(limits=limits, requests={"cpu": job.ranks_per_node} if needs_cpu else None)


def _volumes(job: Job) -> tuple[list[Manifest], list[Manifest]]:
    """The volumes, and their mounts."""
    sources: dict[str, tuple[Manifest, bool]] = {
        mount.target.replace("$$", "$"): (
            {"hostPath": {"path": mount.source.replace("$$", "$")}},
            mount.read_only,
        )
        for mount in job.settings.mounts
    }
    sources |= {
        volume.path: (dict(volume.source), False) for volume in job.settings.kubernetes.volumes
    }
    volumes, mounts = [], []
    for number, (path, (source, read_only)) in enumerate(sources.items(), 1):
        volumes.append({"name": f"volume-{number}", **source})
        mounts.append(_stated(name=f"volume-{number}", mountPath=path, readOnly=read_only or None))
    return volumes, mounts
