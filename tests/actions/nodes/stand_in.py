"""Stand-ins for schedulers, launchers and benchmarks, chosen by the name they are run under.

A node is a folder in $CLUSTER, with its /sys/class and the files that give it its faults.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

name, words = Path(sys.argv[0]).name, sys.argv[1:]
cluster = Path(os.environ["CLUSTER"])
nodes = sorted(path.name for path in (cluster / "nodes").iterdir())


def options(switches, valued):
    """Take the flags off `words`, and refuse one that the real program lacks."""
    found = {}
    while words and words[0].startswith("-"):
        flag, equals, value = words.pop(0).partition("=")
        if flag not in (*switches, *valued):
            sys.exit(f"{name}: unknown flag {flag}")
        found[flag] = words.pop(0) if flag in valued and not equals else value
    return found


def submit(log, answer):
    (cluster / "job.sh").write_text(sys.stdin.read().replace(" /sys/class", " $NODE/class"))
    if (cluster / "refusal").exists():
        sys.exit((cluster / "refusal").read_text())
    if not (cluster / "queued").exists():
        (cluster / "nodefile").write_text("".join(f"{node}\n" * 2 for node in nodes))
        own = {"SLURM_JOB_NODELIST": ",".join(nodes), "PBS_NODEFILE": f"{cluster}/nodefile"}
        with Path(log).open("w") as out:
            script = 'echo $$ >"$0/pid"; bash "$0/job.sh"; echo $? >"$0/status"'
            env = os.environ | own | {"PBS_O_WORKDIR": str(Path.cwd())}
            files = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
            subprocess.Popen(
                ["sh", "-c", script, cluster], env=env, start_new_session=True, **files
            )
    print(answer)


def start(group, per_node, rank, local_rank):
    if not {*group} <= {*nodes}:
        sys.exit(f"{name}: no such node")
    for task in range(len(group) * per_node):
        node = cluster / "nodes" / group[task // per_node]
        if (node / "no-start").exists():
            sys.exit((node / "no-start").read_text())
        own = {rank: str(task), local_rank: str(task % per_node), "NODE": str(node)}
        own |= {"GROUP": " ".join(group), "TASK": str(task), "PER_NODE": str(per_node)}
        if status := subprocess.call(words, env=os.environ | own):
            sys.exit(status)


def communicate(size):
    """Send so many bytes, and return the GB/s."""
    group = [cluster / "nodes" / each for each in os.environ["GROUP"].split()]

    def has(fault):
        return [(node / fault).read_text() for node in group if (node / fault).exists()]

    if has("fails-at-scale") and len(group) > 2:
        sys.exit("Segmentation fault")
    if has("hangs"):
        signal.pause()
    is_held = os.environ.get("NCCL_NET") or os.environ.get("UCX_TLS")
    if has("fails") or (has("only-tcp") and is_held):
        sys.exit([*has("fails"), *has("only-tcp")][0])
    if not has("only-tcp") and not has("takes-tcp"):
        for counter in Path(os.environ["NODE"]).glob("class/*/*/ports/1/counters/port_xmit_data"):
            counter.write_text(f"{int(counter.read_text()) + size // 4}\n")
    return min(map(float, has("speed")), default=45), bool(has("wrong")), len(group)


is_queued, is_over = (cluster / "queued").exists(), (cluster / "status").exists()
if name == "sbatch":
    flags = options(["--parsable", "--no-kill", "--no-requeue"], ["--output", "--error"])
    submit(flags["--output"].replace("%%", "%"), "a word from the site\n77;north")
elif name == "qsub":
    submit(options([], ["-k", "-o"])["-o"], "77.server")
elif name == "squeue":
    assert {"--clusters=north", "--jobs=77"} < {*words}
    state = "FAILED NonZeroExitCode" if is_over else "RUNNING None"
    print(77, "PENDING Priority" if is_queued else state)
elif name == "qstat" and is_over:
    sys.exit("qstat: 77.server Job has finished, use -x or -H to obtain historical job information")
elif name == "qstat":
    print(f"Job Id: 77.server\n    job_state = {'Q' if is_queued else 'R'}")
    print("    comment = Not Running: Insufficient amount of re\n\tsource: ngpus" * is_queued)
elif name in ("scancel", "qdel"):
    (cluster / "cancelled").write_text(words[-1])
elif name == "scontrol":
    print(*nodes, sep="\n")
elif name == "srun":
    valued = ["--nodelist", "--nodes", "--ntasks", "--ntasks-per-node", "--mpi", "--export"]
    valued += ["--kill-on-bad-exit", "--cpus-per-task", "--cpu-bind", "--container-image"]
    flags = options(["--overlap"], [*valued, "--container-mounts", "--container-workdir"])
    group, each = flags["--nodelist"].split(","), int(flags["--ntasks-per-node"])
    assert (int(flags["--nodes"]), int(flags["--ntasks"])) == (len(group), len(group) * each)
    start(group, each, "SLURM_PROCID", "SLURM_LOCALID")
elif name in ("mpiexec", "mpirun") and "--hosts" in words:
    flags = options(["--envall"], ["-n", "-np", "--hosts", "-ppn"])
    start(flags["--hosts"].split(","), int(flags["-ppn"]), "PMI_RANK", "MPI_LOCALRANKID")
elif name in ("mpiexec", "mpirun"):
    flags = options(["--allow-run-as-root"], ["-n", "-np", "--host", "-N", "--bind-to", "-x"])
    group, slots = zip(*(each.split(":") for each in flags["--host"].split(",")), strict=True)
    start(group, int(slots[0]), "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK")
elif name == "apptainer":
    assert words.pop(0) == "exec"
    options(["--nv"], ["--bind"])
    os.execvp(words[1], words[1:])
elif name == "all_reduce_perf":
    speed, is_wrong, count = communicate(2**30)
    if os.environ["TASK"] == "0":
        for rank in range(count * int(os.environ["PER_NODE"])):
            print(f"#  Rank {rank:2} Group  0 Pid  4711 on  n device  0 [0000:1b:00] NVIDIA A100")
        half = f"  4711.5  {speed / 2:6.2f}  {speed:6.2f}       0"
        print(f"{2**30:12}  {2**28:12}     float     sum      -1{half}{half}")
        print("# Out of bounds values :", "3 FAILED" if is_wrong else "0 OK")
elif name == "osu_allreduce":
    _, is_wrong, _ = communicate(2**20)
    print("# OSU MPI Allreduce Latency Test v7.5\n# Size       Avg Latency(us)        Validation")
    print(f"1048576             400.17              {'Fail' if is_wrong else 'Pass'}")
elif name == "osu_bibw":
    speed, _, count = communicate(2**28)
    if count * int(os.environ["PER_NODE"]) != 2:
        sys.exit("This test requires exactly two processes")
    print(f"# OSU MPI Bi-Directional Bandwidth Test v7.5\n4194304       {speed * 2000:.2f}")
else:  # What mpicc has made, or torchrun.
    if name == "torchrun":
        flags = dict(word.partition("=")[::2] for word in words)
        assert (flags["--master_addr"], flags["--nnodes"]) == ("127.0.0.1", os.environ["NNODES"])
        os.environ |= {"GROUP": Path(os.environ["NODE"]).name}
    speed, is_wrong, _ = communicate(2**30)
    print(f"all-reduce {'FAILED' if is_wrong else 'ok'}: rank 0 of {os.environ['WORLD_SIZE']}")
    each = 1 if name == "torchrun" else int(os.environ["PER_NODE"])
    print(f"sent {2**28} bytes in {2**28 * each / speed / 1e9:f} s")
