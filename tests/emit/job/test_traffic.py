"""The line with which a job ends if its data has gone over TCP. The guests show it for real."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.emit.job.cluster import EFA, INFINIBAND, Run, spec
from tests.emit.job.pods import started, templates, told_by_controller
from tests.support.sysfs import put, rdma_port

GIB = 2**30
LINE = "warning[tcp-fallback]: the job sent at least 1024 MiB over TCP, and none of its data over"
PORT = "infiniband/a/ports/1"
XMIT = f"{PORT}/counters/port_xmit_data"
IPOIB = "infiniband/a/device/net/ib0"
CXI = "cxi/cxi0/device"
SLINGSHOT = {"nics": ["Slingshot 11"], "gpus": "none"}
# Waits until it has been looked at twice, so that one look is complete.
PROGRAM = """
[ ! -e pid ] || exit 0
cp -r after/. class; echo $$ >pid
for each in $(seq $PATIENCE); do [ -e twice ] || sleep 0.1; done
eval "$ENDING"
"""
SOCKETS = """
[ -s pid ] || exit 0
printf '0 0 10.0.0.1:1024 %s users:(("a.out",pid=%s,fd=9))\\n\\t cubic bytes_acked:%s\\n' \\
    "$PEER" "${OWNER:-$(cat pid)}" "$BYTES"
[ ! -e once ] || touch twice; touch once
"""


@pytest.fixture
def batch(stackc, write, tmp_path):
    def run(before=(), after=(), scheduler="slurm", host=INFINIBAND, is_watched=True, **env):
        rdma_port(tmp_path / "class", "a", counter="other", sent=0)
        put(tmp_path / "class", dict(before) or {XMIT: 100})
        put(tmp_path / "after", {"unused": 0, **dict(after)})
        path = spec(write, host=host, components={"mpich": "auto"}, job={"ranks_per_node": 1})
        text = stackc("job", path, "--scheduler", scheduler, "--nodes", 2, "--", "program").out
        own = {"PEER": "10.0.0.2:40000", "BYTES": GIB, "ENDING": "", "PATIENCE": 600 * is_watched}
        programs = {"program": PROGRAM, "ss": SOCKETS, "ibv_devinfo": "echo PORT_ACTIVE"}
        text = text.replace(" /sys/class", f" {tmp_path}/class")
        return Run(text, tmp_path, programs=programs | {"fi_info": ""}, env=own | env)

    return run


def ipoib(sent):
    return {XMIT: int(sent * 1.03) // 4, f"{IPOIB}/type": 32, f"{IPOIB}/statistics/tx_bytes": sent}


def cassini(sent):
    return {f"{CXI}/port/link": "up", f"{CXI}/telemetry/hni_sts_tx_ok_octets": f"{sent}@17.5"}


@pytest.mark.parametrize(
    "case",
    [
        {"scheduler": "pbs"},
        {"after": {XMIT: 100_000}},  # A file system's client and the subnet manager send a little.
        {"before": ipoib(0), "after": ipoib(GIB)},
        {"before": {f"{PORT}/state": "1: DOWN"}},
        {"host": EFA, "before": {f"{PORT}/hw_counters/tx_bytes": 5}},
        {"host": SLINGSHOT, "before": cassini(7)},
        {"host": {}},
    ],
    ids=["pbs", "noise", "ipoib", "down", "efa", "slingshot", "fabric unknown"],
)
def test_a_job_says_that_it_has_used_tcp(batch, case):
    run = batch(**case)
    assert (run.status, run.err.count(LINE), run.out) == (0, 1, "")


@pytest.mark.parametrize(
    "case",
    [
        {"after": {XMIT: GIB // 40}},
        {"before": ipoib(0), "after": ipoib(GIB) | {XMIT: GIB // 2}},
        {"host": SLINGSHOT, "before": cassini(7), "after": cassini(GIB)},
        {"BYTES": 99 * 2**20},
        {"OWNER": os.getpid()},
        {"PEER": "10.0.0.1:40000"},
        {"PEER": "127.0.1.1:40000"},
        {"after": {XMIT: 3}},
        {"after": {XMIT: "N/A (no PMA)"}},
        {"before": {XMIT: 2**32 - 1}, "is_watched": False},
        {"before": {XMIT: 5, "infiniband/b/ports/1/state": "4: ACTIVE"}, "is_watched": False},
        {"host": {"nics": "none"}, "is_watched": False},
    ],
    ids=[
        "fabric", "beside ipoib", "slingshot", "little", "another job's", "own node", "loopback",
        "reset", "unreadable later", "saturated", "one unreadable", "no fabric",
    ],
)  # fmt: skip
def test_there_is_no_false_alarm(batch, case):
    run = batch(**case)
    assert (run.status, run.err) == (0, "")
    assert Path("twice").exists() == case.get("is_watched", True)


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("exit 7", 7),
        *(
            (f"kill -{name} $(cat script)", -getattr(signal, f"SIG{name}"))
            for name in ("TERM", "USR1")
        ),
    ],
)
def test_a_batch_job_keeps_its_status(batch, ending, status, write):
    write("start", "echo $$ >script\n")
    run = batch(ENDING=ending, BASH_ENV="start")
    assert (run.status, run.err.count(LINE)) == (status, 1)


def test_an_edf_is_still_removed(stackc, write):
    path = spec(write, cluster={"edf": True}, job={"nodes": 2})
    text = stackc("job", path, "--scheduler=slurm", "--runtime=enroot", "--", "program").out
    assert 'rm -f "$edf"' in text.rpartition("\ntrap '")[2].partition("\n")[0]


def network(sent, received):
    return {"net/eth0/statistics/tx_bytes": sent, "net/eth0/statistics/rx_bytes": received}


@pytest.fixture
def pod(manifest, write, tmp_path):
    def start(kind, program, after, shell="sh", **options):
        rdma_port(tmp_path / "class", "a")
        put(tmp_path / "class", network(5, 5))
        put(tmp_path / "after", after)
        job = {"nodes": 2, "ranks_per_node": 1, "gpus_per_node": 1, "kubernetes": options}
        text = manifest("python3", "-c", program, flags=["--kind", kind], job=job)
        words = started(templates([*yaml.safe_load_all(text)])[0]["spec"]["containers"][0])
        write("hostfile", "w0.demo slots=1\nw1.demo slots=1\n")
        stand_ins = 'ssh() { case "$*" in *" true") ;; *) sh ;; esac; }\n'
        script = words[2].replace(" /sys/class", " class").replace("/etc/mpi/", "./")
        env = os.environ | told_by_controller("jobset", "0", "1")
        command = [shell, "-c", stand_ins + script, "sh", *words[words.index("python3") :]]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=env, **pipes)

    return start


SEND = "import os, signal, sys, time; os.system('cp -r after/. class'); "


@pytest.mark.parametrize("kind", ["mpijob", "jobset"])
@pytest.mark.parametrize(
    ("after", "options", "is_told"),
    [
        (network(GIB + 5, 2 * GIB), {}, True),
        (network(GIB, GIB) | {XMIT: GIB}, {}, False),
        (network(9999, 9 * GIB), {}, False),
        (network(GIB + 5, 2 * GIB), {"host_network": True}, False),
    ],
    ids=["tcp", "fabric", "download", "shared"],
)
def test_a_pod_says_so_too(pod, kind, after, options, is_told):
    with pod(kind, SEND + "sys.exit(5)", after, **options) as process:
        said = process.communicate()[1]
    assert (process.returncode, LINE in said, said.count("\n")) == (5, is_told, is_told)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("setup", "number", "status"),
    [
        ("signal.signal(15, lambda *_: (time.sleep(0.2), sys.exit(3)))", signal.SIGTERM, 3),
        ("signal.signal(10, lambda *_: sys.exit(0))", signal.SIGUSR1, 0),
        ("pass", signal.SIGTERM, 143),
        ("pass", signal.SIGINT, 130),
    ],
)
def test_a_pods_program_gets_its_signals_and_decides_its_status(pod, shell, setup, number, status):
    program = f"{SEND}{setup}; print(flush=True); time.sleep(60)"
    with pod("jobset", program, network(GIB + 5, 2 * GIB), shell) as process:
        process.stdout.readline()
        process.send_signal(number)
        said = process.communicate()[1]
    assert (process.returncode, LINE in said) == (status, True)


def test_diagnose_understands_the_line(batch, stackc):
    line = batch().err
    node = line.split()[1].rstrip(":")
    done = stackc("diagnose", "-", "--json", input=f"step 1\n{line}")
    assert (done.status, done.codes()) == (1, ["tcp-fallback"])
    assert json.loads(done.out)["transports"] == {node: ["TCP"]}
    assert stackc("diagnose", "-", "--json", "--allow-tcp", input=line).codes() == []
    crash = "Traceback (most recent call last):\n  File \"t.py\", line 1\nKeyError: 'lr'\n"
    done = stackc("diagnose", "-", "--json", input=crash + line * 30)
    assert done.codes() == ["job-failed", "tcp-fallback"]
