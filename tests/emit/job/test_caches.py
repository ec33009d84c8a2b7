"""The folder that a job gives to the libraries which compile when they run."""

import os
import shlex
from pathlib import Path

import pytest
import yaml

from tests.emit.job.cluster import Run, spec
from tests.emit.job.pods import node_pod, templates
from tests.support.engines import run
from tests.support.slurm import need_namespaces

VARIABLES = (
    "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "DG_JIT_CACHE_DIR",
    "FLASHINFER_WORKSPACE_BASE", "VLLM_CACHE_ROOT", "SGLANG_CACHE_DIR", "SGLANG_DG_CACHE_DIR",
)  # fmt: skip
OWN = f"stackc-{os.getuid()}"


@pytest.fixture
def job(stackc, write):
    def generate(*flags, **keys):
        keys = {"host": {"gpus": "none"}, "base": "ubuntu:22.04", "components": {}} | keys
        done = stackc(
            "job", spec(write, **keys), *(flags or ["--scheduler=slurm"]), "--", "program"
        )
        assert done.status == 0, done.err
        return done.out

    return generate


@pytest.fixture
def seen(job, tmp_path):
    """Return the variables of a job's program, and what the job has said."""
    (tmp_path / "tmp").mkdir()

    def start(inherited=None, **keys):
        env = {"TMPDIR": tmp_path / "tmp", **(inherited or {})}
        done = Run(job(**keys), tmp_path, ["n1"], env=env)
        return done.calls("program")[0]["env"], done.err

    return start


def test_each_gets_a_private_folder_of_the_node_and_not_of_the_home(seen, tmp_path):
    env, said = seen()
    own = tmp_path / "tmp" / OWN
    folders = {Path(env[name]) for name in VARIABLES}
    assert (len(folders), said, own.stat().st_mode & 0o777) == (len(VARIABLES), "", 0o700)
    assert all(each.is_dir() and each.parents[1] == own / os.uname().nodename for each in folders)


def test_a_later_job_finds_the_code_but_no_lock_and_another_stack_neither(seen):
    first, later = (seen({"SLURM_JOB_ID": number})[0] for number in (1, 2))
    assert [name for name in VARIABLES if first[name] != later[name]] == ["TORCH_EXTENSIONS_DIR"]
    other, _ = seen({"SLURM_JOB_ID": 1}, pip=["triton==3.1.0"])
    assert all(first[name] != other[name] for name in VARIABLES)


def test_the_users_choice_wins_unless_it_is_inherited_and_cannot_be_written(seen, tmp_path):
    inherited = {"TRITON_CACHE_DIR": tmp_path / "mine", "TORCHINDUCTOR_CACHE_DIR": "/proc/none"}
    env, _ = seen(inherited, job={"env": {"VLLM_CACHE_ROOT": "/kept"}})
    assert (env["TRITON_CACHE_DIR"], env["VLLM_CACHE_ROOT"]) == (str(tmp_path / "mine"), "/kept")
    assert OWN in env["TORCHINDUCTOR_CACHE_DIR"]
    assert "DG_JIT_CACHE_DIR" not in env  # vLLM puts that under its own.


def test_a_stated_folder_is_used_or_else_reported(seen, tmp_path):
    env, _ = seen(cluster={"cache": "$HOME/a `b`"})
    assert env["VLLM_CACHE_ROOT"].startswith(f"{tmp_path}/a `b`/{OWN}/")
    env, said = seen(cluster={"cache": "/proc/none"})
    assert env["VLLM_CACHE_ROOT"].startswith(f"{tmp_path}/tmp/{OWN}/")
    assert "/proc/none cannot hold compiled code" in said


@pytest.mark.parametrize("kind", ["link", "another user's"])
def test_a_folder_that_is_not_the_users_own_is_left_alone(seen, tmp_path, kind):
    theirs = tmp_path / "tmp" / OWN
    if kind == "link":
        (tmp_path / "elsewhere").mkdir()
        theirs.symlink_to(tmp_path / "elsewhere")
    elif os.getuid():
        pytest.skip("only root can give a folder away")
    else:
        theirs.mkdir()
        os.chown(theirs, 12345, 12345)
    env, _ = seen()
    assert env["TRITON_CACHE_DIR"].startswith(f"{theirs}.") and not [*theirs.iterdir()]


def test_a_pod_compiles_into_its_volume_if_all_else_is_read_only_or_noexec(job):
    need_namespaces()
    pod = node_pod(job("--kind=jobset"))["spec"]
    main = pod["containers"][0]
    (mount,) = (each for each in main["volumeMounts"] if each["mountPath"] != "/dev/shm")
    assert {"name": mount["name"], "emptyDir": {}} in pod["volumes"]
    script = main["command"][2].replace("$$", "$")
    show = shlex.join(["sh", "-c", script, "sh", "printenv", "TRITON_CACHE_DIR", "TMPDIR"])

    def with_volume(options):
        lines = [
            "mount -t tmpfs none /var/cache",
            f"mkdir {mount['mountPath']}",
            f"mount -t tmpfs -o {options} none {mount['mountPath']}",
            *(f"mount -t tmpfs -o ro none {folder}" for folder in ("/tmp", "/var/tmp", "/dev/shm")),
            f"cd /; env -i PATH=/usr/bin:/bin {show}",
        ]
        return run("unshare", "--mount", "sh", "-ec", "\n".join(lines), check=False).stdout

    assert [line.startswith(mount["mountPath"]) for line in with_volume("rw").split()] == [True] * 2
    assert "no folder can hold compiled code" in with_volume("noexec")


def test_deepspeed_hands_the_variables_on_through_pdsh(job):
    flags = "--kind=mpijob", "--launcher=deepspeed"
    text = job(*flags, components={"sshd": "auto"}, packages=["pdsh"], pip=["deepspeed"])
    pods = [each["spec"]["containers"][0] for each in templates(yaml.safe_load(text))]
    assert "export TRITON_CACHE_DIR=/var/cache/stackc-job/" in pods[0]["command"][2]
    assert ["/var/cache/stackc-job" in str(each["volumeMounts"]) for each in pods] == [True] * 2


def test_an_mpi_program_without_python_gets_none_of_it(job):
    assert "CACHE" not in job(components={"openmpi": "auto"})
