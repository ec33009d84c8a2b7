"""Starting SGLang on a job's nodes.

Read from the wheels of 0.4.6, 0.5.5, 0.5.12 and 1.0.1: srt/server_args.py, srt/arg_groups,
srt/entrypoints/engine.py, srt/ray/engine.py and srt/environ.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stackc import versions
from stackc.diagnostics import Diagnostic
from stackc.products.python.server import Call, OwnWorkers, Server
from stackc.sdk.job import Cache, Endpoint, Job

_REPLICAS, _IN_ATTENTION = "--dp-size", "--enable-dp-attention"
_RENAMED = "1.0"  # From it on, `--attn-dp-size` stands for those two.

# It overwrites DeepGEMM's own variable with the second, whose default in 0.5 is in the home folder.
CACHES = (Cache("SGLANG_CACHE_DIR"), Cache("SGLANG_DG_CACHE_DIR", unless=("SGLANG_CACHE_DIR",)))


class SglangServer(Server):
    name = program = "sglang serve"
    title, project = "SGLang", "sglang"
    spellings = ("sglang serve", "-m sglang.launch_server")
    port = 30000
    address_variable = "SGLANG_HOST_IP"
    sizes = ("--tp-size", "--pp-size", _REPLICAS)
    first_node = ("--dist-init-addr",)
    advice = "--tp-size {total}"
    options = (
        "--tp-size --tensor-parallel-size", "--pp-size --pipeline-parallel-size",
        f"{_REPLICAS} --data-parallel-size", _IN_ATTENTION, "--nnodes", "--node-rank",
        "--dist-init-addr --nccl-init-addr", "--use-ray", "--grpc-mode", "--num-gpus",
        "--disaggregation-mode",
    )  # fmt: skip

    def uses_ray(self, call: Call) -> bool:
        return super().uses_ray(call) or ("--use-ray" in call.given and call.job.nodes > 1)

    def has_peers(self, job: Job) -> bool:
        return self.call(job).given.get("--disaggregation-mode") not in ("", "null")

    def joining(self, call: Call, rank: str) -> Mapping[str, str]:
        if self.uses_ray(call):
            return {"--nnodes": "$NNODES", "--use-ray": ""}
        meeting = "$MASTER_ADDR:$MASTER_PORT"
        return {"--nnodes": "$NNODES", "--node-rank": rank, "--dist-init-addr": meeting}

    def listening(self, call: Call) -> Endpoint | None:
        endpoint = super().listening(call)
        is_grpc = endpoint and "--grpc-mode" in call.given
        return replace(endpoint, health="", scheme="grpc") if endpoint and is_grpc else endpoint

    def workers(self, call: Call) -> int | None:
        """With attention's replicas, those lie within `--tp-size`."""
        if "--num-gpus" in call.given:  # a diffusion model's
            return call.given.number("--num-gpus")
        workers = super().workers(call)
        is_within = workers and _IN_ATTENTION in call.given
        return workers // (call.given.number(_REPLICAS) or 1) if workers and is_within else workers

    def check_own(self, call: Call) -> Iterator[Diagnostic]:
        given = call.given
        version = call.job.python_version(self.project)
        is_new = version and versions.at_least(version, _RENAMED)
        write = f"write `--attn-dp-size` for `{_REPLICAS}`"
        if is_new and _IN_ATTENTION in given:
            yield call.error(
                f"SGLang {version} has no `{_IN_ATTENTION}`", f"remove it, and {write}"
            )
        is_plain = _IN_ATTENTION not in given and "--config" not in given
        if (given.number(_REPLICAS) or 1) > 1 and is_plain and not self.uses_ray(call):
            message = f"SGLang does not spread the replicas of `{_REPLICAS}` over nodes"
            write += "" if is_new else f" from SGLang {_RENAMED} on, or else add `{_IN_ATTENTION}`"
            yield call.error(message, f"{write}; or start a job for each replica")


class SglangTool(OwnWorkers):
    """Its other commands, such as the benchmarks and the router."""

    name = program = "sglang"
    title, project = "SGLang", "sglang"
    spellings = ("sglang", "-m sglang.*", "-m sglang_router.*")


LAUNCHERS = (SglangServer(), SglangTool())
