"""The kinds of job whose pods are told their number, and need neither ssh nor MPI.

The variables are those of kubeflow/trainer's pkg/runtime/framework/plugins/torch/torch.go and, at
v1.9, pkg/controller.v1/pytorch/envvar.go.
"""

from typing import Any

from stackc.job import container
from stackc.job.kubernetes import pod
from stackc.job.kubernetes.pod import PORT, Manifest, literal, stated
from stackc.job.model import Job

_TRAINER = "trainer.kubeflow.org/v1alpha1"
_NODE = "node"  # Trainer's name for the pods and for their container
_PATCHED = {
    "affinity", "containers", "imagePullSecrets", "nodeSelector", "serviceAccountName",
    "tolerations", "volumes",
}  # fmt: skip


def _pod(job: Job, name: str, rank: str, address: str, port: str, **more: Any) -> Manifest:
    """`rank`, `address` and `port` are shell text for what the controller tells the pod."""
    lines = [
        f'export MASTER_ADDR="{address}" MASTER_PORT="{port}"',
        f"export NNODES={job.nodes} WORLD_SIZE={job.ranks}",
    ]
    if own := job.launcher.rendezvous_lines(job):
        lines += ["nodes=$(seq \"$NNODES\" | sed 's/^/node-/')", *own]
    lines += [*container.environment(job), *container.change_folder(job)]
    if check := container.node_check(job):
        lines += ["(", *check, ") || exit"]
    lines += [*container.read_profiles(job), *job.launcher.task_lines(job, rank, "0")]
    command = ["/bin/sh", "-c", "\n".join(lines) + "\n", "sh"]
    arguments = job.launcher.arguments(job)
    return pod.worker(job, name, command=literal(command), args=literal(arguments), **more)


def _replicated(spec: Manifest, **labels: str) -> Manifest:
    template = stated(metadata=stated(labels=labels), spec=spec)
    return {"replicatedJobs": [{"name": _NODE, "template": template}]}


def trainjob(job: Job) -> list[Manifest]:
    template = _pod(job, _NODE, "$PET_NODE_RANK", "$PET_MASTER_ADDR", "$PET_MASTER_PORT")
    main = template["spec"]["containers"][0]
    trainer = stated(
        image=main["image"],
        command=main.pop("command"),
        args=main.pop("args", None),
        numNodes=job.nodes,
        numProcPerNode=job.ranks_per_node,
        resourcesPerNode=main.pop("resources", None),
    )
    spec = stated(trainer=trainer, activeDeadlineSeconds=job.settings.seconds)
    if template["spec"].keys() <= _PATCHED:
        del main["image"]
        patch = {"template": {"spec": _replicated({"template": template})}}
        # Trainer wants a domain before the name. This one can be nobody's.
        spec["runtimePatches"] = [{"manager": "stackc.invalid/job", "trainingRuntimeSpec": patch}]
        name = job.settings.kubernetes.training_runtime or "torch-distributed"
        return [pod.manifest(job, _TRAINER, "TrainJob", {"runtimeRef": {"name": name}} | spec)]
    # A TrainJob cannot change the rest of its runtime's pod, so it brings a runtime of its own.
    main |= stated(resources=trainer.get("resourcesPerNode"))
    step = {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}
    own = {
        "mlPolicy": {"numNodes": job.nodes, "torch": {}},
        "template": {"spec": _replicated({"backoffLimit": 0, "template": template}, **step)},
    }
    runtime = pod.manifest(job, _TRAINER, "TrainingRuntime", own)
    runtime["metadata"]["labels"] = {"trainer.kubeflow.org/framework": "torch"}
    spec = {"runtimeRef": {"kind": runtime["kind"], "name": pod.name_of(job)}} | spec
    return [runtime, pod.manifest(job, _TRAINER, "TrainJob", spec)]


def pytorchjob(job: Job) -> list[Manifest]:
    template = _pod(job, "pytorch", "$PET_NODE_RANK", "$MASTER_ADDR", "$MASTER_PORT")
    # The operator counts restarts against `backoffLimit` only under OnFailure.
    restart = "OnFailure" if job.settings.kubernetes.retries else "Never"
    spec = {
        "nprocPerNode": str(job.ranks_per_node),
        "runPolicy": pod.run_policy(job),
        "pytorchReplicaSpecs": {
            role: {"replicas": count, "restartPolicy": restart, "template": template}
            for role, count in (("Master", 1), ("Worker", job.nodes - 1))
            if count
        },
    }
    return [pod.manifest(job, "kubeflow.org/v1", "PyTorchJob", spec)]


def jobset(job: Job) -> list[Manifest]:
    name = pod.name_of(job)
    # Kubernetes gives each pod of an indexed Job its JOB_COMPLETION_INDEX.
    first = [{"name": "MASTER_ADDR", "value": f"{name}-{_NODE}-0-0.{name}"}]
    template = _pod(job, _NODE, "$JOB_COMPLETION_INDEX", "$MASTER_ADDR", str(PORT), env=first)
    template["spec"]["restartPolicy"] = "Never"
    nodes = stated(
        completionMode="Indexed",
        completions=job.nodes,
        parallelism=job.nodes,
        backoffLimit=0,
        activeDeadlineSeconds=job.settings.seconds,
        template=template,
    )
    spec = {
        "network": {"enableDNSHostnames": True},
        "failurePolicy": {"maxRestarts": job.settings.kubernetes.retries},
        **_replicated(nodes),
    }
    return [pod.manifest(job, "jobset.x-k8s.io/v1alpha2", "JobSet", spec)]
