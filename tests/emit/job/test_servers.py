"""Jobs for vLLM and SGLang: what each node starts, where it listens, and what is refused."""

import shlex

import pytest
import yaml

from tests.emit.job.cluster import AWKWARD, EFA, INFINIBAND, Run, spec
from tests.emit.job.pods import KINDS, node_pod, started, templates, told_by_controller
from tests.support.engines import need, run

LWS = ("--kind", "leaderworkerset")
SLURM = ("--scheduler", "slurm")
VLLM, SGLANG = "vllm serve m -tp 4", "python3 -m sglang.launch_server --model-path m --tp 4"
HOST_NETWORK = {"kubernetes": {"host_network": True}}
READY_MADE = {"image": "registry.example/serve:1", "os": "ubuntu22.04", "cuda": "12.4"}
ADDRESSES = {"n1": "10.0.0.1", "n1-ib": "192.168.0.1", "far": "203.0.113.7"}
GETENT = "case $2 in {} [0-9]*) echo $2 STREAM ;; *) exit 2 ;; esac".format(
    " ".join(f"{name}) echo {address} STREAM ;;" for name, address in ADDRESSES.items())
)
PROGRAMS = {
    "getent": GETENT,
    "vllm": 'exec program vllm "$@"',
    "sglang": 'exec program sglang "$@"',
    "python3": 'exec program python3 "$@"',
}


@pytest.fixture
def job(stackc, write):
    """Two nodes of two GPUs, and a fabric that the job is not held to."""

    def generate(command, *flags, status=0, **keys):
        keys = {"components": {}, "pip": ["vllm==0.21.0", "sglang"], "fabric": "none"} | keys
        words = shlex.split(command) if isinstance(command, str) else command
        own = ["--nodes=2", "--set=job.allow_tcp=true", "--set=job.verify=skip", *flags]
        done = stackc("job", spec(write, **keys), *own, "--", *words)
        assert done.status == status, done.err
        return done

    return generate


@pytest.fixture
def on_nodes(job, tmp_path):
    """Return what a batch script starts on each node, and the run."""

    def start(command, *flags, nodes=("n1", "n2"), **keys):
        text = job(command, *(flags or SLURM), **keys).out
        done = Run(text, tmp_path, nodes, PROGRAMS)
        assert done.status == 0, done.err
        return [" ".join(call["arguments"]) for call in done.calls("program")], done

    return start


def in_pod(template, folder, **env):
    """Return the run of a pod's command, among the stand-ins."""
    script = f"exec {shlex.join(started(template['spec']['containers'][0]))}"
    return Run(script, folder, programs=PROGRAMS, env=env)


@pytest.mark.parametrize("flags", [SLURM, (*SLURM, "--runtime=enroot"), ("--scheduler", "pbs")])
def test_vllm_starts_once_on_each_node_and_only_the_first_listens(on_nodes, flags):
    (first, second), done = on_nodes(VLLM, *flags)
    port = 20077 if "pbs" in flags else 22345
    meeting = f"--master-addr n1 --master-port {port} --distributed-executor-backend mp"
    assert first == f"{VLLM} --host 10.0.0.1 --port 8000 --nnodes 2 --node-rank 0 {meeting}"
    assert second.endswith(f"--nnodes 2 --node-rank 1 {meeting} --headless")
    assert done.out.count("vLLM will listen at http://10.0.0.1:8000") == 1
    env = done.calls("program")[0]["env"]
    assert (env["VLLM_HOST_IP"], "WORLD_SIZE" in env) == ("10.0.0.1", False)


@pytest.mark.parametrize("command", [SGLANG, "sglang serve m --tensor-parallel-size=4"])
def test_sglang_joins_by_its_own_flags(on_nodes, command):
    (first, second), _ = on_nodes(command)
    meeting = "--dist-init-addr n1:22345"
    assert first == f"{command} --host 10.0.0.1 --port 30000 --nnodes 2 --node-rank 0 {meeting}"
    assert second.endswith(f"--node-rank 1 {meeting}")


def test_one_node_gets_only_an_address_and_a_port_of_its_own_if_it_is_shared(on_nodes):
    flags = *SLURM, "--nodes=1"
    (whole,), _ = on_nodes("vllm serve m -tp 2", *flags, nodes=["n1"])
    (part,), _ = on_nodes("vllm serve m", *flags, "--gpus-per-node=1", nodes=["n1"])
    assert whole == "vllm serve m -tp 2 --host 10.0.0.1 --port 8000"
    assert part == "vllm serve m --host 10.0.0.1 --port 12345"


def test_the_address_is_never_a_public_one_unless_the_user_names_it(on_nodes, job):
    (first, _), done = on_nodes(VLLM, nodes=("far", "n2"))
    assert "--host 127.0.0.1 " in first
    assert "far has no private address (it has 203.0.113.7)" in done.err
    (first, _), _ = on_nodes(VLLM, cluster={"address_suffix": "-ib"})
    assert "--host 192.168.0.1 " in first
    (first, _), done = on_nodes(f"{VLLM} --host=0.0.0.0 --port 9")
    assert (first.count("--host"), first.count("--port")) == (1, 1)
    assert "listen at http://n1:9" in done.out
    for flags, keys, is_exposed in (
        (SLURM, {}, True),
        (LWS, {"cluster": HOST_NETWORK}, True),
        (LWS, {}, False),
    ):
        said = job(f"{VLLM} --host 0.0.0.0", *flags, **keys).err
        assert ("listens on every address" in said) == is_exposed


def test_the_api_servers_module_is_replaced_where_nodes_must_join(on_nodes):
    module = "python3 -u -m vllm.entrypoints.openai.api_server"
    (_, second), _ = on_nodes(f"{module} -tp 4 --model m --seed 1")
    assert second.startswith("python3 -u -m vllm.entrypoints.cli.main serve m -tp 4 --seed 1 --h")
    (alone,), _ = on_nodes(f"{module} --model m", *SLURM, "--nodes=1", nodes=["n1"])
    assert alone.startswith(f"{module} --model m --host")


def test_other_nodes_start_no_api_servers_unless_each_balances_its_own(on_nodes):
    (first, second), _ = on_nodes("vllm serve m -dp 4 --api_server_count 4")
    assert second.endswith("--headless --api-server-count 0") and "count 0" not in first
    (_, second), done = on_nodes("vllm serve m -dp 4 --data-parallel-hybrid-lb")
    assert "--headless" not in second and done.out.count("will listen") == 2


def test_an_older_vllm_joins_its_replicas_or_else_needs_ray(on_nodes, job):
    (first, second), _ = on_nodes("vllm serve m -dp 4", pip=["vllm==0.11.0"])
    assert first.endswith("--data-parallel-size-local 2 --data-parallel-address n1")
    assert second.endswith("n1 --headless --data-parallel-start-rank 2")
    for command, version, has_ray in (
        (VLLM, "0.11.1", False),
        (VLLM, "0.11.0", True),
        (f"{VLLM} --distributed-executor-backend ray", "0.21.0", True),
    ):
        done = job(command, *SLURM, pip=[f"vllm=={version}"])
        assert ("ray start" in done.out, "--nnodes" in done.out) == (has_ray, not has_ray)
        assert ("runs ray, which" in done.err) == (version == "0.21.0")


def test_the_version_may_come_from_a_component_or_the_base_or_be_unknown(job):
    old = job(VLLM, *SLURM, pip=[], base=READY_MADE | {"provides": {"vllm": "0.8.5"}})
    assert "ray start" in old.out and "the job runs" not in old.err
    keys = {"base": "nvidia/cuda:13.0.2-devel-ubuntu24.04", "components": {"vllm": "0.21.0"}}
    new = job(VLLM, *SLURM, pip=[], **keys)
    assert "--nnodes" in new.out and "job-server" not in new.err
    unknown = job(VLLM, *SLURM, pip=[], base=READY_MADE)
    assert "version is not known" in unknown.err and "runs vllm, which" in unknown.err


def test_sglang_1_has_another_flag_for_attentions_replicas(job):
    def said(flags, version, status):
        base = READY_MADE | {"provides": {"sglang": version}}
        return job(f"{SGLANG} {flags}", *SLURM, pip=[], base=base, status=status).err

    assert "job-server" not in said("--dp 4 --enable-dp-attention", "0.5.12", 0)
    assert "job-server" not in said("--attn-dp-size 4", "1.0.1", 0)
    assert "write `--attn-dp-size`" in said("--dp 4 --enable-dp-attention", "1.0.1", 1)


def test_a_launcher_beside_a_server(job):
    assert "ray start" in job(VLLM, *SLURM, "--launcher=ray").out
    assert "remove the launcher" in job(VLLM, *SLURM, "--launcher=torchrun", status=2).err
    copies = job("vllm serve m", *SLURM, "--launcher=mpi")
    assert "--ntasks-per-node=2" in copies.out and "would run 4 times" in copies.err


@pytest.mark.parametrize(
    "script",
    [
        'cd / && A=1 exec vllm serve $MODEL -tp 4 --x \'{"a": "b;c"}\'',
        "# It's first.\nvllm serve $MODEL \\\n  -tp 4 2>&1\n",
        "vllm serve $MODEL -tp $((2 * 2)) $SERVER_FLAGS | cat",
    ],
)
def test_a_server_in_a_script_gets_the_flags_too(on_nodes, script):
    (first, second), _ = on_nodes(["bash", "-ec", script], job={"env": {"MODEL": "m"}})
    assert first.startswith(VLLM) and "--host 10.0.0.1 " in first
    assert "--node-rank 1" in second and second.endswith("--headless")


def test_a_script_that_goes_on_is_told_how_to_pass_them(job):
    done = job(["sh", "-c", f"{VLLM} & python3 client.py"], *SLURM)
    assert "--ntasks-per-node=1" in done.out and "write `$SERVER_FLAGS`" in done.err


@pytest.mark.parametrize("command", ["vllm bench latency -tp 2", "python3 -m sglang.bench_serving"])
def test_their_other_commands_start_once_on_a_node(on_nodes, job, command):
    assert on_nodes(command, *SLURM, "--nodes=1", nodes=["n1"])[0] == [command]
    assert "runs a copy" in job(command, *SLURM).err


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("vllm serve m -tp 4 -pp 2", "start 8 workers, but the job has 4 GPUs (2 x 2)"),
        ("vllm serve m", "1 worker, which 2 nodes cannot share"),
        ("vllm serve m --tensor_parallel_size=$N", "must be a whole number above 0, not '$N'"),
        (f"{VLLM} --port", "`--port` must be a whole number"),
        (f"{VLLM} --port 70000", "no port 70000"),
        (f"{VLLM} -n 4", "`--nnodes 4`, but the job has 2 nodes"),
        (f"{VLLM} --node-rank 0", "would get the same `--node-rank`"),
        (f"{VLLM} --nnodes 2 --distributed-executor-backend ray", "refuses `--nnodes` under Ray"),
        (f"{VLLM} --distributed-executor-backend uni", "does not join nodes"),
        ("vllm serve m -dp 4 --distributed-executor-backend ray", "replicas on the first node"),
        ("vllm serve m -dp 4 -dpl 4", "gives each 2, not"),
        ("vllm serve m -dp 3", "would split replicas unevenly"),
        ("vllm serve m -dp 4 -dpe", "use `--data-parallel-hybrid-lb`"),
        ("sglang serve m --tp 2 --dp 2", "does not spread the replicas"),
        ("sglang serve m --tp 8", "SGLang would start 8 workers"),
    ],
)
def test_what_cannot_start_is_refused(job, command, said):
    done = job(command, *SLURM, status=1)
    assert "error[job-server]" in done.err and said in done.err


@pytest.mark.parametrize(
    ("command", "flags", "said"),
    [
        (f"{VLLM} --nnodes 2", (), None),
        ("sglang serve m --tp 4 --dp 4 --enable-dp-attention", (), None),
        (f"{VLLM} --nnodes 2 --node-rank 1 --master-addr a --headless", ["--nodes=1"], None),
        ("vllm serve m -tp 2", (), "leave 2 of the 4 GPUs (2 x 2) idle"),
        (f"{VLLM} --master-addr a", (), "may not be the node"),
        ("vllm serve --config a.yaml", (), "does not read 'a.yaml'"),
    ],
)
def test_what_can_start_is_written(job, command, flags, said):
    err = job(command, *SLURM, *flags).err
    assert said in err if said else "job-server" not in err


def test_a_leaderworkerset_has_a_service_for_its_leader_and_probes(job, tmp_path):
    cluster = {"queue": "q", "kubernetes": {"rdma_resource": "rdma/ib", "namespace": "a"}}
    command = [*VLLM.split(), *AWKWARD]
    group, service = yaml.safe_load_all(job(command, "--scheduler=kubernetes", cluster=cluster).out)
    assert (group["kind"], group["spec"]["leaderWorkerTemplate"]["size"]) == ("LeaderWorkerSet", 2)
    assert service["metadata"] == {"name": "demo-api", "namespace": "a"}
    assert service["spec"] == {
        "type": "ClusterIP",
        "selector": {
            "leaderworkerset.sigs.k8s.io/name": "demo",
            "leaderworkerset.sigs.k8s.io/worker-index": "0",
        },
        "ports": [{"name": "api", "port": 8000, "targetPort": "api"}],
    }
    leader, worker = templates(group)
    own, others = (each["spec"]["containers"][0] for each in (leader, worker))
    assert own["ports"] == [{"name": "api", "containerPort": 8000}]
    probes = {"startupProbe", "readinessProbe", "livenessProbe"}
    assert {own[name]["httpGet"]["path"] for name in probes} == {"/health"}
    assert others == {key: own[key] for key in own.keys() - probes - {"ports"}}
    assert others["resources"]["limits"] == {"nvidia.com/gpu": 2, "rdma/ib": 1}
    for index, template in enumerate((leader, worker)):
        done = in_pod(template, tmp_path, LWS_LEADER_ADDRESS="n1", LWS_WORKER_INDEX=index)
        (call,) = done.calls("program")
        assert call["arguments"][: len(command)] == command
        added = " ".join(call["arguments"][len(command) :])
        assert f"0.0.0.0 --port 8000 --nnodes 2 --node-rank {index} --master-addr n1 " in added


def test_its_pods_have_the_guards_and_the_self_check(stackc, write):
    path = spec(write, components={}, pip=["vllm==0.21.0"])
    group, _ = yaml.safe_load_all(stackc("job", path, *LWS, "--nodes=2", "--", *VLLM.split()).out)
    scripts = [each["spec"]["containers"][0]["command"][2] for each in templates(group)]
    assert ["NCCL_NET=IB" in text and "selfcheck.sh" in text for text in scripts] == [True] * 2


@pytest.mark.parametrize(("address", "status"), [("172.20.0.4", 0), ("172.32.0.4", 1)])
def test_on_the_hosts_network_it_listens_on_a_private_address_only(job, tmp_path, address, status):
    leader, _ = templates([*yaml.safe_load_all(job(SGLANG, *LWS, cluster=HOST_NETWORK).out)])
    source = {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}
    assert leader["spec"]["containers"][0]["env"] == [source]
    done = in_pod(leader, tmp_path, LWS_LEADER_ADDRESS="n1", LWS_WORKER_INDEX=0, POD_IP=address)
    hosts = [c["arguments"][c["arguments"].index("--host") + 1] for c in done.calls("program")]
    assert (done.status, hosts) == (status, [] if status else [address])


def test_the_service_and_the_probes_follow_the_command(job):
    def parts(command, *flags):
        group, service = yaml.safe_load_all(job(command, *LWS, *flags).out)
        main = templates(group)[0]["spec"]["containers"][0]
        return service["spec"], main["readinessProbe"], main

    service, probe, _ = parts(f"{VLLM} --port 443 --ssl-certfile c")
    assert (service["ports"][0]["port"], probe["httpGet"]["scheme"]) == (443, "HTTPS")
    assert len(parts("vllm serve m -dp 4 -dph")[0]["selector"]) == 1
    assert "tcpSocket" in parts(f"{VLLM} --grpc")[1]
    service, probe, main = parts("python3 own_server.py", "--set=job.port=9000")
    assert (service["ports"][0]["port"], "tcpSocket" in probe) == (9000, True)
    assert "torchrun" not in main["command"][2]


@pytest.mark.parametrize(
    ("command", "flags", "said"),
    [
        ("python3 own_server.py", (), "state it in `job.port`"),
        (f"{VLLM} --host localhost", (), "only inside its pod"),
        (f"{VLLM} --port 1", ["--set=job.port=2"], "but `job.port` is 2"),
    ],
)
def test_a_leaderworkerset_that_nothing_would_reach_is_refused(job, command, flags, said):
    assert said in job(command, *LWS, *flags, status=1).err


def test_a_leaderworkerset_neither_ends_nor_tests(job, stackc, write):
    assert "no place for `time`" in job(VLLM, *LWS, "--time=1h").err
    done = stackc("job", spec(write), *LWS, "--smoke")
    assert (done.status, "a test must end" in done.err) == (2, True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_other_kinds_start_it_once_in_each_pod(job, tmp_path, kind):
    template = node_pod(job(VLLM, "--kind", kind).out)
    (call,) = in_pod(template, tmp_path, **told_by_controller(kind, "1", "29500")).calls("program")
    assert "--node-rank 1 --master-addr 127.0.0.1 --master-port 29500" in " ".join(
        call["arguments"]
    )


def test_an_mpijob_starts_it_once_on_each_worker(job, tmp_path):
    text = job(VLLM, "--kind=mpijob", components={"openmpi": "4.1.8", "sshd": "auto"}).out
    words = started(templates(yaml.safe_load(text))[0]["spec"]["containers"][0])
    words = words[words.index("mpirun") :]
    assert words[1:3] == ["-np", "2"]
    env = {"OMPI_COMM_WORLD_RANK": 1, "NNODES": 2, "MASTER_ADDR": "n1", "MASTER_PORT": 1}
    done = Run(shlex.join(words[words.index("/bin/sh") :]), tmp_path, programs=PROGRAMS, env=env)
    assert done.calls("program")[0]["arguments"][-1] == "--headless"


@pytest.mark.parametrize(
    ("flags", "stated", "has_it"),
    [
        (LWS, "2.5", True),
        (("--kind", "mpijob"), "2.5", True),
        (("--kind=trainjob", "--set=job.kubernetes.training_runtime=site"), "2.5", True),
        (LWS, "none", False),
        (SLURM, "2.5", False),
    ],
)
def test_pods_get_gdrdrv_where_the_stack_uses_gdrcopy(job, flags, stated, has_it):
    keys = {"host": INFINIBAND | {"gdrcopy": stated}, "components": {"gdrcopy": "2.5"}}
    text = job(VLLM, *flags, **keys).out
    assert ("NVIDIA_GDRCOPY" in text, "[ -w /dev/gdrdrv ]" in text) == (has_it, has_it)
    if has_it:
        document = next(yaml.safe_load_all(text))
        main = document["spec"].get("trainer") or templates(document)[-1]["spec"]["containers"][0]
        assert main["env"] == [{"name": "NVIDIA_GDRCOPY", "value": "enabled"}]
    assert "gdr" not in job(VLLM, *flags).out


def test_the_scripts_pass_shellcheck(job, tmp_path):
    need("shellcheck")
    for number, command in enumerate((VLLM, SGLANG, f"{SGLANG} --use-ray")):
        text = job(command, *LWS, cluster=HOST_NETWORK | {"cache": "/a b/$USER"}).out
        script = started(node_pod(text)["spec"]["containers"][0])[2]
        (tmp_path / f"{number}.sh").write_text(f"#!/bin/sh\n{script}")
    run("shellcheck", *tmp_path.glob("*.sh"))


NIXL = {"pip": ["vllm==0.21.0", "sglang", "nixl"], "fabric": "host"}
HELD = "--set=job.allow_tcp=false"
PREFILL = """vllm serve m --kv-transfer-config '{"kv_connector": "NixlConnector"}'"""


@pytest.mark.parametrize(
    ("command", "flags", "keys", "expected"),
    [
        (VLLM, [HELD], {}, "^tcp"),
        (VLLM, [], {}, None),
        (VLLM, [HELD], {"pip": ["vllm==0.21.0"]}, None),
        (VLLM, [HELD], {"job": {"env": {"UCX_TLS": "rc,cuda"}}}, "rc,cuda"),
        ("vllm serve m", [HELD, "--nodes=1"], {}, None),
        (PREFILL, [HELD, "--nodes=1"], {}, "^tcp"),
        (PREFILL, ["--nodes=1"], {}, None),
        ("sglang serve m --disaggregation-mode decode", [HELD, "--nodes=1"], {}, "^tcp"),
        ("python3 train.py", [HELD], {"host": EFA}, None),
        (PREFILL, [HELD, "--nodes=1"], {"host": EFA}, "^tcp"),
    ],
)
def test_nixl_is_kept_off_tcp_without_an_mpi(on_nodes, command, flags, keys, expected):
    _, done = on_nodes(command, *SLURM, "--runtime=enroot", *flags, **NIXL | keys)
    assert done.calls("program")[0]["env"].get("UCX_TLS") == expected


def test_other_nodes_can_reach_vllms_side_channel(on_nodes, job, tmp_path):
    def side(done):
        env = done.calls("program")[0]["env"]
        return [env.get(f"VLLM_NIXL_SIDE_CHANNEL_{each}") for each in ("HOST", "PORT")]

    def on_one(command, *flags, **keys):
        return side(on_nodes(command, *SLURM, "--nodes=1", *flags, nodes=["n1"], **keys)[1])

    assert on_one("vllm serve m") == [None, None]
    assert on_one(PREFILL) == ["10.0.0.1", None]
    assert on_one(PREFILL, "--gpus-per-node=1") == ["10.0.0.1", "6360"]
    assert on_one(PREFILL, job={"env": {"VLLM_NIXL_SIDE_CHANNEL_HOST": "own"}})[0] == "own"
    group = next(yaml.safe_load_all(job(PREFILL, *LWS, "--nodes=1").out))
    pod = group["spec"]["leaderWorkerTemplate"]["workerTemplate"]["spec"]["containers"][0]
    programs = PROGRAMS | {"getent": "echo 10.1.2.3 STREAM"}
    env = {"LWS_LEADER_ADDRESS": "n1", "LWS_WORKER_INDEX": "0"}
    done = Run(f"exec {shlex.join(started(pod))}", tmp_path, programs=programs, env=env)
    assert side(done) == ["10.1.2.3", None]


def test_a_connector_needs_nixl_in_the_image(job):
    flags = *SLURM, "--nodes=1"
    assert "add `nixl: auto`" in job(PREFILL, *flags).err
    assert "add `nixl: auto`" not in job(PREFILL, *flags, **NIXL).err
