"""The kinds of job whose pods are told their number, and need neither ssh nor MPI.

Sources: kubeflow/trainer v2.2.1 and v2.3.0 (pkg/runtime), its v1.9 for PyTorchJobs
(pkg/controller.v1), and kubernetes-sigs/jobset at 08dfbdfd.
"""

from collections.abc import Sequence
from typing import Any

from stackc.emit.job import container, traffic
from stackc.emit.job.kubernetes import pod
from stackc.emit.job.kubernetes.pod import PORT, Manifest, literal, stated
from stackc.hashes import short_hash
from stackc.sdk.job import Job

_TRAINER = "trainer.kubeflow.org/v1alpha1"
_NODE = "node"  # Trainer's name for the pods and for their container
_PATCHED = {
    "affinity", "containers", "imagePullSecrets", "nodeSelector", "serviceAccountName",
    "tolerations", "volumes",
}  # fmt: skip


def numbered_pod(
    job: Job, name: str, rank: str, address: str, port: str, first: Sequence[str] = (), **more: Any
) -> Manifest:
    """`rank`, `address` and `port` are shell text for what the controller tells the pod."""
    lines = [
        *first,
        f'export MASTER_ADDR="{address}" MASTER_PORT="{port}"',
        f"export NNODES={job.nodes} WORLD_SIZE={job.ranks}",
    ]
    if own := job.launcher.rendezvous_lines(job):
        lines += ["nodes=$(seq \"$NNODES\" | sed 's/^/node-/')", *own]
    lines += [*container.environment(job), *container.change_folder(job)]
    if check := container.node_check(job):
        lines += ["(", *check, ") || exit"]
    if job.driver:
        lines += [f'own_node="{rank}"', job.driver]
    else:
        lines += container.read_profiles(job)
        lines += traffic.around_pod_program(job, job.launcher.task_lines(job, rank, "0"))
    command = ["/bin/sh", "-c", "\n".join(lines) + "\n", "sh"]
    arguments = () if job.driver else job.launcher.arguments(job)
    return pod.worker(job, name, command=literal(command), args=literal(arguments), **more)


def _replicated(spec: Manifest, **labels: str) -> Manifest:
    template = stated(metadata=stated(labels=labels), spec=spec)
    return {"replicatedJobs": [{"name": _NODE, "template": template}]}


def _jobset_spec(job: Job, template: Manifest, more: Manifest, **labels: str) -> Manifest:
    """Return a JobSet's spec that starts all pods again, `retries` times, if one of them fails.

    By default a pod would restart alone, six times, and then be deleted with its log.
    """
    template["spec"]["restartPolicy"] = "Never"
    retries = job.settings.kubernetes.retries
    policy: Manifest = {"maxRestarts": retries}
    if retries and "activeDeadlineSeconds" in more:
        reasons = {"onJobFailureReasons": ["DeadlineExceeded"]}
        policy["rules"] = [{"name": "outOfTime", "action": "FailJobSet", **reasons}]
    nodes = more | {"backoffLimit": 0, "template": template}
    return {"failurePolicy": policy, **_replicated(nodes, **labels)}


def _trainer_pod(job: Job) -> Manifest:
    return numbered_pod(job, _NODE, "$PET_NODE_RANK", "$PET_MASTER_ADDR", "$PET_MASTER_PORT")


def beyond_a_patch(job: Job) -> list[str]:
    """Return the fields of the job's pod that a TrainJob cannot set in a runtime."""
    return sorted(_trainer_pod(job)["spec"].keys() - _PATCHED)


def trainjob(job: Job) -> list[Manifest]:
    template = _trainer_pod(job)
    main = template["spec"]["containers"][0]
    trainer = stated(
        image=main["image"],
        command=main.pop("command"),
        args=main.pop("args", None),
        numNodes=job.nodes,
        numProcPerNode=job.ranks_per_node,
    )
    spec = stated(trainer=trainer, activeDeadlineSeconds=job.settings.seconds)
    if (name := job.settings.kubernetes.training_runtime) and not beyond_a_patch(job):
        del main["image"]
        trainer |= stated(resourcesPerNode=main.pop("resources", None), env=main.pop("env", None))
        patch = {"template": {"spec": _replicated({"template": template})}}
        # Trainer wants a domain before the name. This one can be nobody's.
        spec["runtimePatches"] = [{"manager": "stackc.invalid/job", "trainingRuntimeSpec": patch}]
        return [pod.manifest(job, _TRAINER, "TrainJob", {"runtimeRef": {"name": name}} | spec)]
    # The resources stay in the runtime: given `resourcesPerNode`, Trainer drops the claims.
    runtime = _own_runtime(job, template)
    reference = {"kind": runtime["kind"], "name": runtime["metadata"]["name"]}
    return [runtime, pod.manifest(job, _TRAINER, "TrainJob", {"runtimeRef": reference} | spec)]


def _own_runtime(job: Job, template: Manifest) -> Manifest:
    """Return a TrainingRuntime, which alone can say how often a TrainJob restarts."""
    step = {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}
    spec = {
        "mlPolicy": {"numNodes": job.nodes, "torch": {}},
        "template": {"spec": _jobset_spec(job, template, {}, **step)},
    }
    runtime = pod.manifest(job, _TRAINER, "TrainingRuntime", spec)
    # It outlives its TrainJob. Under the same name, an earlier job's would stand in for it.
    runtime["metadata"]["name"] += f"-{short_hash(repr(spec), 8)}"
    runtime["metadata"]["labels"] = {"trainer.kubeflow.org/framework": "torch"}
    return runtime


def pytorchjob(job: Job) -> list[Manifest]:
    master, worker = (
        numbered_pod(job, "pytorch", "$PET_NODE_RANK", "$MASTER_ADDR", "$MASTER_PORT")
        for _ in range(2)
    )
    worker["spec"].setdefault("initContainers", []).append(_wait_for_master(job))
    retries = job.settings.kubernetes.retries
    # The operator adds up the restarts of all pods, and fails the job on reaching the limit. It
    # counts only under OnFailure. Before v1.9.4, a limit of 0 would have it delete the failed pod.
    limit = retries * job.nodes + 1 if retries else None
    restart = "OnFailure" if retries else "Never"
    roles = (("Master", 1, master), ("Worker", job.nodes - 1, worker))
    spec = {
        "nprocPerNode": str(job.ranks_per_node),
        "runPolicy": pod.run_policy(job, limit),
        "pytorchReplicaSpecs": {
            role: {"replicas": count, "restartPolicy": restart, "template": template}
            for role, count, template in roles
            if count
        },
    }
    return [pod.manifest(job, "kubeflow.org/v1", "PyTorchJob", spec)]


def wait_for_name(name: str) -> list[str]:
    """Return shell lines that end once another pod's name resolves."""
    return [
        "waited=0",
        f'until getent hosts "{name}"; do',
        f'    if [ "$waited" -ge {pod.PEER_SECONDS} ]; then',
        f'        echo "gave up on {name} after $waited s: its pod has not started" >&2',
        "        exit 1",
        "    fi",
        "    sleep 2",
        "    waited=$((waited + 2))",
        "done",
    ]


def _wait_for_master(job: Job) -> Manifest:
    """Return an init container that ends once the master's name resolves, and so the master runs.

    The operator adds one after it, which would fail the job after 200 seconds.
    """
    lines = wait_for_name(f"{pod.name_of(job)}-master-0")
    return {
        "name": "wait-for-master",
        "image": str(job.stack.image),
        "command": literal(["/bin/sh", "-c", "\n".join(lines) + "\n"]),
        # A namespace's quota may refuse a container without them.
        "resources": {"limits": {"cpu": "100m", "memory": "64Mi"}},
    }


def jobset(job: Job) -> list[Manifest]:
    name = pod.name_of(job)
    # Kubernetes gives each pod of an indexed Job its JOB_COMPLETION_INDEX.
    first = [{"name": "MASTER_ADDR", "value": f"{name}-{_NODE}-0-0.{name}"}]
    template = numbered_pod(
        job, _NODE, "$JOB_COMPLETION_INDEX", "$MASTER_ADDR", str(PORT), env=first
    )
    nodes = stated(
        completionMode="Indexed",
        completions=job.nodes,
        parallelism=job.nodes,
        activeDeadlineSeconds=job.settings.seconds,
    )
    spec = {"network": {"enableDNSHostnames": True}, **_jobset_spec(job, template, nodes)}
    return [pod.manifest(job, "jobset.x-k8s.io/v1alpha2", "JobSet", spec)]
