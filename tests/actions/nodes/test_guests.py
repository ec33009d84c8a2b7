"""Images of `stackc build` and scripts of `stackc job`, on guests with real Slurm and soft-RoCE."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.engines import run
from tests.support.gitops import save
from tests.support.guests import SOFT_ROCE, booting
from tests.support.processes import STACKC

pytestmark = pytest.mark.engine
slow = pytest.mark.slow
LIBRARIES = "/usr/lib/x86_64-linux-gnu"
OPEN_MPI = ("openmpi-bin", "libopenmpi-dev", "gcc")
OVER_LIBFABRIC = "job.env={OMPI_MCA_pml: cm, OMPI_MCA_mtl: ofi, OMPI_MCA_btl: self}"
COUNTER = "cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts"
# Ranks may wait, or try again, until their step is out of time.
SOON = "--time=9m"
TRAFFIC = "warning[tcp-fallback]: the job sent at least"
# Sends for long enough to be seen, however fast the guests are.
SENDER = """\
#include <mpi.h>
#include <unistd.h>
static char data[1 << 22];
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 30; i++) MPI_Bcast(data, sizeof data, MPI_CHAR, 0, MPI_COMM_WORLD);
    sleep(30);
    MPI_Finalize();
    return 0;
}
"""


class Site:
    def __init__(self, engines, guests):
        self.engines, self.guests, self.folder = engines, guests, guests.folder
        self.env = engines.stackc_environment()
        self.env["PATH"] = f"{guests.bin}:{self.env['PATH']}"

    def build(self, name, packages=OPEN_MPI, mpi="openmpi", **keys):
        job = {"scheduler": "slurm", "env": SOFT_ROCE}
        host = {"runtime": "apptainer", "nics": ["soft-RoCE"], "ofed": "inbox", "gpus": "none"}
        own = {
            "stackc": 1,
            "name": name,
            "host": host | {"name": "guests", "job": job},
            "base": {"image": self.engines.base(*packages), "os": "debian12"},
            "components": {mpi: "base", "rdma_core": "base"},
            "sif": str(self.guests.images / f"{name}.sif"),
        }
        save(self.folder / f"{name}.yaml", own | keys)
        self.stackc("build", f"{name}.yaml", "--format", "singularity")

    def stackc(self, *words, check=True):
        return run(*STACKC, *words, cwd=self.folder, env=self.env, check=check, stderr=-1)

    def verify(self, name="sound", *flags):
        """Return the exit status, the rows by node, and the whole document."""
        count = self.guests.count
        words = ["verify", f"{name}.yaml", "--nodes", count, "--time=30m", "--json", *flags]
        done = self.stackc(*words, check=False)
        print(done.stderr, done.stdout)
        document = json.loads(done.stdout)
        print(document.get("log") and (self.folder / document["log"]).read_text())
        return done.returncode, {row["name"]: row for row in document["nodes"]}, document

    def submit(self, *words, name="sound"):
        script = self.stackc("job", f"{name}.yaml", "--nodes=2", "--time=1h", *words).stdout
        words = ["--parsable", "--output=%j.out"]
        return self.guests.slurm(
            "sbatch", *words, input=script, stdin=None, cwd=self.folder
        ).strip()

    def wait_for(self, job):
        """Return its exit status as Slurm writes it, and its log."""

        def ask(field):
            return self.guests.slurm("squeue", "-h", "-t", "all", "-j", job, "-O", field).strip()

        self.guests.wait_until(lambda: ask("state") in ("COMPLETED", "FAILED", "CANCELLED"))
        return int(ask("exit_code")), (self.folder / f"{job}.out").read_text()

    @contextmanager
    def broken(self, node, fault, repair):
        self.guests.on(node, fault)
        try:
            yield
        finally:
            self.guests.on(node, repair)


@contextmanager
def running_site(engines, count):
    with booting(engines.scratch(), count) as guests:
        site = Site(engines, guests)
        guests.images.chmod(0o777)
        site.build("sound")
        guests.wait_until_idle()
        yield site


@pytest.fixture(scope="module")
def site(engines):
    with running_site(engines, 2) as found:
        yield found


def link_down(site, node):
    return site.broken(node, "ip link set eth1 down", "ip link set eth1 up")


def assert_passes(site, *words):
    before = int(site.guests.on(2, COUNTER))
    status, rows, document = site.verify(*words)
    assert (status, document["verdict"], [*rows]) == (0, "passed", ["node1", "node2"])
    for row in rows.values():
        columns = ("self_check", "links", "collectives", "transport")
        assert [row["checks"][column] for column in columns] == ["ok"] * 4
        # No emulated link has the rate that it states.
        assert (row["codes"], row["bandwidth"] > 0) == (["bus-bandwidth"], True)
    assert (
        2**23 < rows["node2"]["fabric_bytes"] <= (int(site.guests.on(2, COUNTER)) - before) * 4096
    )


def test_a_sound_image_passes_with_open_mpi_over_ucx(site):
    assert_passes(site)


def errors_by_node(site, *words):
    status, rows, document = site.verify(*words)
    assert (status, document["verdict"]) == (1, "failed")
    return [row["codes"] if row["verdict"] == "failed" else row["verdict"] for row in rows.values()]


@slow
def test_an_image_without_the_adapters_provider(site):
    remove = f"rm /etc/libibverbs.d/rxe.driver {LIBRARIES}/libibverbs/librxe-*"
    site.build("no-provider", steps=[{"run": remove}])
    assert errors_by_node(site, "no-provider") == [["verbs-provider", "tcp-fallback"]] * 2


@slow
def test_an_mpi_without_a_verbs_transport(site):
    names = ("pml_ucx", "btl_openib", "btl_ofi", "mtl_ofi")
    files = " ".join(f"{LIBRARIES}/openmpi/lib/openmpi3/mca_{name}.so" for name in names)
    site.build("no-transport", steps=[{"run": f"rm {files}"}])
    assert errors_by_node(site, "no-transport") == [["mpi-transport"]] * 2


@slow
def test_an_mpi_that_quietly_takes_tcp(site):
    assert (
        errors_by_node(site, "sound", "--set=job.env.OMPI_MCA_pml=ob1") == [["mpi-transport"]] * 2
    )


@slow
def test_a_low_limit_on_locked_memory(site):
    limit = "prlimit --pid $(pgrep -x slurmd) --memlock={0}:unlimited"
    with site.broken(2, limit.format(65536), limit.format("unlimited")):
        first, second = errors_by_node(site, "sound", SOON)
    assert (first, second[0]) == ("not judged", "memlock-limit")


@slow
def test_devices_that_are_not_passed_in(site):
    found = errors_by_node(site, "sound", "--set=job.flags.apptainer=[--contain]")
    assert [codes[0] for codes in found] == ["device-missing"] * 2


@slow
def test_a_link_that_is_down(site):
    with link_down(site, 2):
        first, second = errors_by_node(site, "sound", SOON)
    assert (first, "link-down" in second) == ("not judged", True)


@slow
def test_open_mpi_over_libfabric_passes(site):
    assert_passes(site, "sound", "--set", OVER_LIBFABRIC)


@slow
def test_mpich_passes(site):
    site.build("mpich", ("mpich", "libmpich-dev", "gcc", "ibverbs-providers"), "mpich")
    assert_passes(site, "mpich")


@slow
def test_slurms_refusal_is_quoted(site):
    done = site.stackc("verify", "sound.yaml", "--nodes=2", "--queue=none", check=False)
    assert (done.returncode, "invalid partition specified: none" in done.stderr) == (2, True)


@slow
def test_ctrl_c_cancels_the_running_job(site):
    with subprocess.Popen(
        [*STACKC, "verify", "sound.yaml", "--nodes=2"],
        cwd=site.folder,
        env=site.env,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        job = next(line for line in process.stderr if "RUNNING" in line).split()[2].rstrip(":")
        os.killpg(process.pid, signal.SIGINT)
        assert f"job {job} is cancelled" in process.stderr.read()
    assert process.returncode == 130
    site.guests.wait_until_idle()
    assert site.guests.slurm("squeue", "-h", "-t", "all", "-j", job, "-o", "%T") == "CANCELLED\n"


@slow
def test_the_smoke_test_uses_the_fabric_and_says_nothing_of_tcp(site):
    before = int(site.guests.on(1, COUNTER))
    status, log = site.wait_for(site.submit("--smoke"))
    assert (status, log.count("all-reduce ok"), TRAFFIC in log) == (0, 2, False), log
    assert int(site.guests.on(1, COUNTER)) > before + 2000


@slow
def test_a_job_on_tcp_says_so_and_one_beside_it_does_not(site):
    (site.folder / "send.c").write_text(SENDER)
    bind = ["--bind", site.folder, "--pwd", site.folder]
    compile_it = ["mpicc", "-o", "send", "send.c"]
    site.engines.apptainer_run(site.guests.images / "sound.sif", *compile_it, options=bind)
    quick = ["--set=job.allow_tcp=true", "--set=job.verify=skip", "--"]
    beside = site.submit(*quick, "sh", "-c", "touch beside; until [ -e over ]; do sleep 3; done")
    site.guests.wait_until(Path(site.folder / "beside").exists)
    status, log = site.wait_for(site.submit(*quick, "./send"))
    (site.folder / "over").touch()
    assert (status, TRAFFIC in log.splitlines()[-1]) == (0, True), log
    (site.folder / "tcp.log").write_text(log)
    assert "sent its data over TCP" in site.stackc("diagnose", "tcp.log", check=False).stderr
    status, log = site.wait_for(beside)
    assert (status, TRAFFIC in log) == (0, False), log


@slow
def test_pairs_find_the_one_of_three_nodes_whose_packets_are_lost(engines):
    """Its link stays up, so no check of the node alone can tell."""
    with running_site(engines, 3) as three:
        nobodys = "ip neighbour replace 10.0.1.$n lladdr 52:54:00:00:09:0$n dev eth1"
        three.guests.on(3, f"for n in 1 2; do {nobodys}; done")
        flags = ["--set=job.env={UCX_UD_TIMEOUT: 30s, OMPI_MCA_btl_tcp_if_include: eth0}"]
        _, rows, document = three.verify("sound", *flags)
    assert document["pairs"] == 3
    assert [row["checks"]["collectives"] for row in rows.values()] == ["ok", "ok", "failed"]
    assert rows["node3"]["checks"]["links"] == "ok"
