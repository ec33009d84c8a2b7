"""Starting vLLM on a job's nodes.

Read from the wheels of 0.8.5, 0.9.0, 0.11.0, 0.11.1, 0.21.0 and 0.36.0: entrypoints/cli/serve.py,
engine/arg_utils.py, config/parallel.py and envs.py.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stackc import versions
from stackc.diagnostics import Diagnostic, note
from stackc.products.python.job import check_installed
from stackc.products.python.server import CODE, Call, OwnWorkers, Server, may_share_node
from stackc.sdk.job import Cache, Endpoint, Job

_OWN_JOINING = "0.11.1"  # `--nnodes`. Before it, a model that spans nodes needs Ray.
_REPLICAS_JOINING = "0.9.0"  # `--headless`, for nodes that each hold whole replicas
_API_SERVER = "vllm.entrypoints.openai.api_server"
_CLI = "vllm.entrypoints.cli.main"
_EXECUTOR, _REPLICA_BACKEND = "--distributed-executor-backend", "--data-parallel-backend"
_REPLICAS, _LOCAL = "--data-parallel-size", "--data-parallel-size-local"
_EXTERNAL = "--data-parallel-external-lb"
# With these, each node takes requests for its own replicas.
_BALANCING = (_EXTERNAL, "--data-parallel-hybrid-lb", "--data-parallel-multi-port-external-lb")
_NIXL = re.compile(r"Nixl\w*Connector")
# By default this is localhost. vLLM both listens there and tells it to its peers.
_SIDE_CHANNEL = """\
# Other servers ask at this address where the KV cache lies.
case $SERVER_HOST in
'' | 0.0.0.0 | ::) side=$(getent ahosts "$(uname -n)" | sed 's/ .*//; q') ;;
*) side=$SERVER_HOST ;;
esac
export VLLM_NIXL_SIDE_CHANNEL_HOST="${VLLM_NIXL_SIDE_CHANNEL_HOST:-${side:-localhost}}"
""".splitlines()
# For a node that jobs share. Each replica adds its rank to the port.
_SIDE_PORT = (
    "export VLLM_NIXL_SIDE_CHANNEL_PORT="
    '"${VLLM_NIXL_SIDE_CHANNEL_PORT:-$((5600 + MASTER_PORT % 250 * 8))}"'
)

CACHES = (Cache("VLLM_CACHE_ROOT", unless=("XDG_CACHE_HOME",)),)


def _is_older(job: Job, floor: str) -> bool:
    version = job.python_version("vllm")
    return bool(version and not versions.at_least(version, floor))


class VllmServer(Server):
    name = program = "vllm serve"
    title, project = "vLLM", "vllm"
    spellings = ("vllm serve", f"-m {_CLI} serve", f"-m {_API_SERVER}")
    port = 8000
    address_variable = "VLLM_HOST_IP"
    sizes = (
        "--tensor-parallel-size", "--pipeline-parallel-size", _REPLICAS,
        "--prefill-context-parallel-size",
    )  # fmt: skip
    of_one_node = ("--node-rank", "--data-parallel-rank", "--data-parallel-start-rank")
    first_node = ("--master-addr", "--data-parallel-address")
    advice = "--tensor-parallel-size {gpus} --pipeline-parallel-size {nodes}"
    options = (
        "--tensor-parallel-size -tp", "--pipeline-parallel-size -pp", f"{_REPLICAS} -dp",
        "--prefill-context-parallel-size -pcp", f"{_LOCAL} -dpl", "--nnodes -n", "--node-rank -r",
        "--master-addr", "--master-port", "--data-parallel-rank -dpn",
        "--data-parallel-start-rank -dpr", "--data-parallel-address -dpa", _EXECUTOR,
        f"{_REPLICA_BACKEND} -dpb", f"{_EXTERNAL} -dpe", "--data-parallel-hybrid-lb -dph",
        "--data-parallel-multi-port-external-lb -dpm", "--api-server-count -asc", "--headless",
        "--uds", "--grpc", "--model",
    )  # fmt: skip

    def uses_ray(self, call: Call) -> bool:
        job, backends = call.job, (call.given.get(_EXECUTOR), call.given.get(_REPLICA_BACKEND))
        # On one node, it starts Ray by itself.
        is_needed = "ray" in backends or (_is_older(job, _OWN_JOINING) and not _by_replicas(call))
        return super().uses_ray(call) or (job.nodes > 1 and is_needed)

    def has_peers(self, job: Job) -> bool:
        return any(_NIXL.search(word) for word in job.command)

    def start_lines(self, call: Call, rank: str) -> list[str]:
        lines = super().start_lines(call, rank)
        if self.has_peers(call.job) and self.listening(call):
            lines += [*_SIDE_CHANNEL, *[_SIDE_PORT] * may_share_node(call.job)]
        return lines

    def brings_ray(self, job: Job) -> bool:
        """Later releases no longer require it."""
        return _is_older(job, "0.11.2")

    def joining(self, call: Call, rank: str) -> Mapping[str, str]:
        if self.uses_ray(call):
            return {} if call.given.get(_REPLICA_BACKEND) == "ray" else {_EXECUTOR: "ray"}
        if _is_older(call.job, _OWN_JOINING):
            return {_LOCAL: str(_local_replicas(call)), "--data-parallel-address": "$MASTER_ADDR"}
        return {
            "--nnodes": "$NNODES",
            "--node-rank": rank,
            "--master-addr": "$MASTER_ADDR",
            "--master-port": "$MASTER_PORT",
            _EXECUTOR: "mp",  # It takes that unasked only for NVIDIA's GPUs.
        }

    def for_others(self, call: Call) -> Sequence[str]:
        if self.uses_ray(call) or _is_balanced(call):
            return ()
        flags = [] if "--headless" in call.given else ["--headless"]
        if _is_older(call.job, _OWN_JOINING):
            flags += ["--data-parallel-start-rank", f"$((NODE_RANK * {_local_replicas(call)}))"]
        may_count = "--config" in call.given and not _is_older(call.job, _OWN_JOINING)
        if "--api-server-count" in call.given or may_count:
            flags += ["--api-server-count", "0"]  # It refuses any other beside `--headless`.
        return flags

    def listening(self, call: Call) -> Endpoint | None:
        endpoint = super().listening(call)
        if not endpoint or "--headless" in call.given or "--uds" in call.given:
            return None
        endpoint = (
            replace(endpoint, health="", scheme="grpc") if "--grpc" in call.given else endpoint
        )
        return replace(endpoint, on_every_node=_is_balanced(call))

    def arguments(self, job: Job) -> tuple[str, ...]:
        """The module of the API server ignores `--headless`, so `serve` takes its place."""
        call = self.call(job)
        if call.in_script or not self._needs_serve(call):
            return super().arguments(job)
        rest = list(job.arguments)
        for at, word in enumerate(rest):
            # Older releases refuse `--model` there, and want it as the first argument.
            if word == "--model" or word.startswith("--model="):
                del rest[at : at + 1 + (word == "--model")]
                rest.insert(0, call.given.get("--model"))
                break
        return (*call.invocation[:-1], _CLI, "serve", *rest)

    def _needs_serve(self, call: Call) -> bool:
        is_joined = call.job.nodes > 1 and not self.uses_ray(call)
        return is_joined and call.invocation[-1] == _API_SERVER

    def check_call(self, call: Call) -> Iterator[Diagnostic]:
        if self.has_peers(call.job) and not call.in_script:  # vLLM does not require it.
            fix = "add `nixl: auto` to `components`"
            yield from check_installed(call.job, "nixl", fix, "NIXL")
        yield from super().check_call(call)

    def check_own(self, call: Call) -> Iterator[Diagnostic]:
        job, given = call.job, call.given
        backend = given.get(_EXECUTOR)
        if call.in_script and self._needs_serve(call):
            yield call.error(f"{_API_SERVER} cannot join nodes", "write `vllm serve MODEL`")
        if _is_older(job, _OWN_JOINING) and ("--nnodes" in given or "--master-port" in given):
            message = f"vLLM {job.python_version('vllm')} does not know `--nnodes` and its kin"
            yield call.error(message, f"remove them, or use {_OWN_JOINING} or later")
        elif self.uses_ray(call):
            yield from self._check_ray(call)
        elif backend not in ("", "mp") and not call.is_open(_EXECUTOR):
            message = f"`{_EXECUTOR} {backend[:40]}` does not join nodes"
            yield call.error(message, "remove it")
        else:
            yield from _check_replicas(call)
        if not job.python_version("vllm") and not self.uses_ray(call):
            message = f"vLLM's version is not known, so the nodes meet as from {_OWN_JOINING} on"
            fix = f"for an older one, give it `{_EXECUTOR} ray`"
            yield note(CODE, message, job.settings.at("command"), help=fix)

    def _check_ray(self, call: Call) -> Iterator[Diagnostic]:
        job, given = call.job, call.given
        is_old = _is_older(job, _OWN_JOINING)
        fix = f"use vLLM {_OWN_JOINING} or later" if is_old else "remove what asks for Ray"
        if "--nnodes" in given:
            yield call.error("vLLM refuses `--nnodes` under Ray", "remove it")
        elif given.get(_EXECUTOR, "ray") != "ray" and given.get(_REPLICA_BACKEND) != "ray":
            message = f"these nodes meet through Ray, which `{_EXECUTOR}` turns off"
            yield call.error(message, f"remove it, or {fix}")
        elif (given.number(_REPLICAS) or 1) > 1 and given.get(_REPLICA_BACKEND) != "ray":
            message = "under Ray, vLLM would start all its replicas on the first node"
            yield call.error(message, fix if is_old else f"give it `{_REPLICA_BACKEND} ray`")


class VllmTool(OwnWorkers):
    """Its other commands, such as `vllm bench` and `vllm run-batch`."""

    name = program = "vllm"
    title, project = "vLLM", "vllm"
    spellings = ("vllm", "-m vllm.*")


def _is_balanced(call: Call) -> bool:
    return any(option in call.given for option in _BALANCING)


def _local_replicas(call: Call) -> int:
    return (call.given.number(_REPLICAS) or 1) // call.job.nodes


def _by_replicas(call: Call) -> bool:
    """Return whether each node holds whole replicas, and the release can join such nodes."""
    is_even = (call.given.number(_REPLICAS) or 1) % call.job.nodes == 0
    return is_even and not _is_older(call.job, _REPLICAS_JOINING)


def _check_replicas(call: Call) -> Iterator[Diagnostic]:
    job, given = call.job, call.given
    replicas = given.number(_REPLICAS, None if "--config" in given else 1)
    if not replicas:
        return
    has = f"`{_REPLICAS} {replicas}` on {job.nodes} nodes"
    local = max(1, replicas // job.nodes)
    if replicas % job.nodes and job.nodes % replicas:
        yield call.error(f"{has} would split replicas unevenly", "make one a multiple of the other")
    elif given.number(_LOCAL) not in (None, local):
        message = f"{has} gives each {local}, not `{_LOCAL} {given.get(_LOCAL)}`"
        yield call.error(message, "remove the latter")
    elif _is_balanced(call) and _is_older(job, _OWN_JOINING):
        message = "this release cannot tell a node's replicas from its number"
        yield call.error(message, f"use vLLM {_OWN_JOINING} or later")
    elif _is_balanced(call) and (replicas < job.nodes or (_EXTERNAL in given and local > 1)):
        message = f"{has} does not fit one server on each node, with replicas of its own"
        fix = "use `--data-parallel-hybrid-lb`" if local > 1 else "leave the balancing to vLLM"
        yield call.error(message, fix)


LAUNCHERS = (VllmServer(), VllmTool())
