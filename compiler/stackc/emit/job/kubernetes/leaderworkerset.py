"""A LeaderWorkerSet, which keeps a server running on a group of pods, and its Service.

Source: kubernetes-sigs/lws v0.10.0 (api/leaderworkerset/v1, pkg/utils/pod, pkg/utils/controller).
"""

from collections.abc import Iterator

from stackc.diagnostics import Diagnostic, error, warning
from stackc.emit.job.kubernetes import pod
from stackc.emit.job.kubernetes.indexed import numbered_pod, wait_for_name
from stackc.emit.job.kubernetes.pod import PORT, Manifest, stated
from stackc.sdk.job import Endpoint, Job

_LABEL = "leaderworkerset.sigs.k8s.io"
_PORT_NAME = "api"
_PERIOD = 10  # seconds between probes
_START_SECONDS = 2 * 3600  # A server may first download its model, and compile kernels for it.


def leaderworkerset(job: Job) -> list[Manifest]:
    endpoint = job.endpoint
    assert endpoint and endpoint.port
    group: Manifest = {"size": job.nodes, "restartPolicy": "RecreateGroupOnPodRestart"}
    selector = {f"{_LABEL}/name": pod.name_of(job)}
    if job.nodes == 1 or endpoint.on_every_node:
        group["workerTemplate"] = _pod(job, **_listening(endpoint))
    else:
        group |= {"leaderTemplate": _pod(job, **_listening(endpoint)), "workerTemplate": _pod(job)}
        selector[f"{_LABEL}/worker-index"] = "0"
    # The leader gets ready only once its workers have joined it.
    spec = {"replicas": 1, "startupPolicy": "LeaderCreated", "leaderWorkerTemplate": group}
    port = {"name": _PORT_NAME, "port": endpoint.port, "targetPort": _PORT_NAME}
    service = {"type": "ClusterIP", "selector": selector, "ports": [port]}
    metadata = stated(
        name=service_name(job),
        namespace=job.settings.kubernetes.namespace,
        labels=dict(job.settings.kubernetes.labels),
    )
    return [
        pod.manifest(job, "leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec),
        {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": service},
    ]


def service_name(job: Job) -> str:
    """The controller takes the set's own name, for the Service by which the pods meet."""
    return f"{pod.name_of(job)}-{_PORT_NAME}"


def _pod(job: Job, **more: object) -> Manifest:
    leader = "$LWS_LEADER_ADDRESS"
    # One pod that ends for want of the name would have the whole group made anew.
    first = wait_for_name(leader) if job.nodes > 1 else []
    template = numbered_pod(job, "server", "$LWS_WORKER_INDEX", leader, str(PORT), first, **more)
    # A Service NAME in the namespace would set NAME_PORT, which servers take for their own setting.
    template["spec"]["enableServiceLinks"] = False
    return template


def _listening(endpoint: Endpoint) -> Manifest:
    """Return the port and the probes of a container that takes requests."""

    def probe(failures: int) -> Manifest:
        get = {"path": endpoint.health, "port": _PORT_NAME, "scheme": endpoint.scheme.upper()}
        test = {"httpGet": get} if endpoint.health else {"tcpSocket": {"port": _PORT_NAME}}
        # A server may answer by running its model, behind the requests that it has already.
        return test | {"periodSeconds": _PERIOD, "timeoutSeconds": 30, "failureThreshold": failures}

    return {
        "ports": [{"name": _PORT_NAME, "containerPort": endpoint.port}],
        "startupProbe": probe(_START_SECONDS // _PERIOD),
        "readinessProbe": probe(3),
        "livenessProbe": probe(12),
    }


def check_server(job: Job) -> Iterator[Diagnostic]:
    """Report a command that the Service and the probes would not reach."""
    endpoint, at = job.endpoint, job.settings.at("command")
    if not endpoint or not endpoint.port:
        message = "a LeaderWorkerSet is for a server, and the command's port is not known"
        fix = "state it in `job.port`; for a program that ends, use `--kind jobset`"
        yield error("job-server", message, at, help=fix)
    elif endpoint.is_local:
        message = "the server listens only inside its pod, where no Service or probe reaches it"
        yield error("job-server", message, at, help="leave the address to stackc")
    elif job.settings.kubernetes.host_network and not job.launcher.endpoint(job):
        message = "on the host's network, the server may listen on every address of its node"
        fix = f"have it listen on ${pod.ADDRESS}, which is the node's address in the cluster"
        if pod.ADDRESS not in " ".join(job.command):
            yield warning("job-server", message, at, help=fix)
