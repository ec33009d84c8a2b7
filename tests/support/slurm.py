"""A real Slurm cluster of one node, which lives for as long as its jobs."""

import json
import os
import subprocess
from contextlib import contextmanager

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
START = """\
hostname localhost
ip link set lo up
# Slurm's look-ups want an address other than 127.0.0.1 to exist.
ip address add 127.0.0.2/8 dev lo
rm -rf state spool ./*.out
mkdir state spool
slurmctld -D > slurmctld.log 2>&1 &
env $SLURMD_VARIABLES slurmd -D > slurmd.log 2>&1 &
"""
CLUSTER = f"""\
{START}for script in *.sh; do sbatch --output="$script.out" "$script"; done
while [ -n "$(squeue --noheader)" ]; do sleep 0.5; done
scontrol --oneliner show job
"""


def need_slurm():
    need("slurmctld", "slurmd", "sbatch", "apptainer")
    need_namespaces()


def need_namespaces():
    need("unshare", "ip")
    if run(*ALONE, "true", check=False).returncode:
        unavailable("namespaces cannot be made here")


def run_jobs(folder, slurmd_variables=""):
    """Submit each .sh file of a folder, expect all to complete, and return their logs by name."""
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder))
    own = [f"SLURM_CONF={folder}/slurm.conf", f"SLURMD_VARIABLES={slurmd_variables}"]
    command = ["env", *own, *ALONE, "sh", "-ec", CLUSTER]
    jobs = run(*command, cwd=folder, timeout=600).stdout
    logs = {log.name.removesuffix(".sh.out"): log.read_text() for log in folder.glob("*.sh.out")}
    wanted = len([*folder.glob("*.sh")])
    assert jobs.count("JobState=COMPLETED") == wanted, jobs + json.dumps(logs, indent=2)
    return logs


@contextmanager
def running_cluster(folder, *servers):
    """Give the words that start a command on the login node. `servers` are started there too."""
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder))
    own = f"SLURM_CONF={folder}/slurm.conf"
    others = "".join(f"{server} > /dev/null 2>&1 &\n" for server in servers)
    wait = "until sinfo -h -o %T | grep -q idle; do sleep 0.2; done; echo up; wait"
    command = ["env", own, *ALONE, "sh", "-ec", START + others + wait]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, env=os.environ) as cluster:
        try:
            assert cluster.stdout.readline() == b"up\n"
            yield ["nsenter", f"--target={cluster.pid}", "--net", "--uts", "env", own]
        finally:
            cluster.kill()
