"""A generated script under a real one-node Slurm, with a real Apptainer image."""

import json

import pytest

from tests.job.cluster import AWKWARD, spec
from tests.support.engines import need, run, unavailable

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
NodeName=localhost CPUs=4 State=UNKNOWN
PartitionName=test Nodes=ALL Default=YES State=UP
"""
# Its network has only loopback, and its processes end with it.
ALONE = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
CLUSTER = """\
hostname localhost
ip link set lo up
# Slurm's look-ups want an address other than 127.0.0.1 to exist.
ip address add 127.0.0.2/8 dev lo
mkdir state spool
slurmctld -D > slurmctld.log 2>&1 &
slurmd -D > slurmd.log 2>&1 &
for script in *.sh; do sbatch --output="$script.out" "$script"; done
while [ -n "$(squeue --noheader)" ]; do sleep 0.5; done
scontrol --oneliner show job
"""


@pytest.mark.engine
def test_two_ranks_in_an_image_complete_an_all_reduce(engines, stackc, write):
    need("slurmctld", "slurmd", "sbatch", "apptainer", "unshare", "ip")
    if run(*ALONE, "true", check=False).returncode:
        unavailable("namespaces cannot be made here")
    folder = engines.scratch()
    keys = {
        "host": {"runtime": "apptainer"},
        "cluster": {"scheduler": "slurm", "queue": "test", "flags": {"apptainer": ["--userns"]}},
        "base": {"image": engines.base("openmpi-bin", "libopenmpi-dev", "gcc"), "os": "debian12"},
        "fabric": "none",
        "components": {"openmpi": "base"},
        "job": {"ranks_per_node": 2, "env": {"TEXT": "$$(id) `id`"}, "mounts": [f"{folder}:/mnt"]},
    }
    path = spec(write, **keys)
    sif = engines.apptainer(stackc("compile", path, "--format", "singularity").out).image
    (folder / "demo.sif").symlink_to(sif)
    echo = ["sh", "-c", 'printf "%s\\0" "$TEXT" "$@" > /mnt/said.$SLURM_PROCID', "sh", *AWKWARD]
    for name, arguments in {"smoke": ["--smoke", "--nodes", 1], "echo": ["--", *echo]}.items():
        (folder / f"{name}.sh").write_text(stackc("job", path, *arguments).out)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder))

    command = ["env", f"SLURM_CONF={folder}/slurm.conf", *ALONE, "sh", "-ec", CLUSTER]
    jobs = run(*command, cwd=folder, timeout=600).stdout

    logs = {log.name: log.read_text() for log in folder.glob("*.out")}
    assert jobs.count("JobState=COMPLETED") == 2, jobs + json.dumps(logs, indent=2)
    for rank in (0, 1):
        assert f"all-reduce ok: rank {rank} of 2" in logs["smoke.sh.out"]
        assert (folder / f"said.{rank}").read_text().split("\0") == ["$(id) `id`", *AWKWARD, ""]
