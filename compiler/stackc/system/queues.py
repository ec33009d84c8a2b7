"""Submitting one job to Slurm, PBS or Kubernetes, following it, and cancelling it."""

import json
import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackc.diagnostics import InputError, error

_SECONDS_TO_ANSWER = 180
_SLURM_FAILED = (
    "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
    "TIMEOUT",
)  # fmt: skip
_PBS_STATES = {"Q": "queued", "H": "held", "W": "waiting", "R": "running", "E": "ending"}


class NoAnswerError(Exception):
    """A scheduler's command has failed. The text is what it said."""


@dataclass(frozen=True)
class State:
    text: str  # in the scheduler's words
    is_over: bool = False
    has_failed: bool = False  # where the scheduler tells


def _call(command: Sequence[str], text: str = "") -> str:
    try:
        # In a session of its own, so that Ctrl-C cannot lose the number of a job just submitted.
        done = subprocess.run(
            command, input=text.encode(errors="surrogateescape"), capture_output=True,
            timeout=_SECONDS_TO_ANSWER, start_new_session=True,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"{command[0]} gave no answer in {_SECONDS_TO_ANSWER} s") from None
    except OSError as problem:
        message = f"{command[0]} cannot be started: {problem.strerror}"
        fix = "run stackc where jobs are submitted, or give another --scheduler"
        raise InputError([error("engine-missing", message, help=fix)]) from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        raise NoAnswerError(said or f"{command[0]} exited with status {done.returncode}")
    return done.stdout.decode(errors="replace")


class Queue(ABC):
    """Its methods raise `NoAnswerError`."""

    title: str
    id = ""

    def __init__(self, text: str, log: Path) -> None:
        self.text, self.log = text, log

    @abstractmethod
    def submit(self) -> None: ...

    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def cancel(self) -> None: ...

    def output(self) -> str:
        """Return what has been printed so far."""
        try:
            return self.log.read_bytes().decode(errors="replace")
        except OSError:
            return ""

    def collect(self) -> str:
        """Return the whole output, which is in the log afterwards."""
        return self.output()

    def clean_up(self) -> None:  # noqa: B027
        """Remove what a job that has ended leaves behind."""

    def node_name(self, name: str) -> str:
        """Return the node behind a name that the job has printed."""
        return name

    def _take_id(self, pattern: str, said: str) -> re.Match[str]:
        """A site's wrapper may print more."""
        if not (found := re.search(pattern, said, re.MULTILINE)):
            raise NoAnswerError(f"its answer names no job: {' '.join(said.split())}")
        self.id = found[1]
        return found


class Slurm(Queue):
    title = "Slurm"
    _cluster: Sequence[str] = ()

    def submit(self, after: Sequence["Slurm"] = (), more: Sequence[str] = ()) -> None:
        """It starts once those `after` have ended well, and is cancelled if one does not."""
        log = str(self.log.absolute()).replace("%", "%%")
        flags = ["--parsable", "--no-kill", "--no-requeue", f"--output={log}", f"--error={log}"]
        if ids := ":".join(each.id for each in after):
            flags += [f"--dependency=afterok:{ids}", "--kill-on-invalid-dep=yes"]
        found = self._take_id(r"^(\d+)(?:;(\S+))?$", _call(["sbatch", *flags, *more], self.text))
        self._cluster = (f"--clusters={found[2]}",) if found[2] else ()

    def state(self) -> State:
        return self.states([self])[0]

    @staticmethod
    def states(jobs: Sequence["Slurm"]) -> list[State]:
        """Ask once for all the jobs of each cluster."""
        listed: dict[tuple[Sequence[str], str], str] = {}
        for cluster in dict.fromkeys(each._cluster for each in jobs):
            ids = ",".join(each.id for each in jobs if each._cluster == cluster)
            flags = ["--noheader", "--states=all", "--format=%i %T %r", f"--jobs={ids}"]
            try:
                lines = _call(["squeue", *cluster, *flags]).splitlines()
            except NoAnswerError as problem:
                if "Invalid job id" not in str(problem):
                    raise
                lines = []
            listed |= {(cluster, id): text for id, _, text in (x.partition(" ") for x in lines)}
        return [_slurm_state(listed.get((each._cluster, each.id))) for each in jobs]

    def cancel(self) -> None:
        _call(["scancel", *self._cluster, self.id])


def _slurm_state(listed: str | None) -> State:
    if not listed:
        return State("no longer listed", is_over=True)
    state, _, reason = listed.partition(" ")
    text = state if reason == "None" else f"{state} ({reason})"
    return State(text, state == "COMPLETED" or state in _SLURM_FAILED, state in _SLURM_FAILED)


def slurm_records(kind: str) -> list[dict[str, str]]:
    """Return the fields of each `node` or `partition`. Raises `NoAnswerError`."""
    lines = _call(["scontrol", "--oneliner", "show", kind]).splitlines()
    # The first counts, since free text comes later in a line.
    return [
        dict(reversed(re.findall(r"(?:^| )(\w+)=(\S*)", line))) for line in lines if "=" in line
    ]


class Pbs(Queue):
    title = "PBS"

    def submit(self) -> None:
        # With `-k doe`, the log grows while the job runs.
        command = ["qsub", "-k", "doe", "-o", str(self.log.absolute())]
        self._take_id(r"^(\d+(?:\.\S+)?)$", _call(command, self.text))

    def state(self) -> State:
        try:
            listing = _call(["qstat", "-f", self.id]).replace("\n\t", "")
        except NoAnswerError as problem:
            if not re.search("Job has finished|Unknown Job Id", str(problem)):
                raise
            return State("finished", is_over=True)
        fields = dict(re.findall(r"^ +(job_state|comment) = (.*)", listing, re.MULTILINE))
        letter, comment = fields.get("job_state", "?"), fields.get("comment")
        text = _PBS_STATES.get(letter, f"in state {letter}")
        return State(f"{text} ({comment})" if comment and letter != "R" else text, letter == "F")

    def cancel(self) -> None:
        _call(["qdel", self.id])


class Kubernetes(Queue):
    title = "Kubernetes"

    def __init__(self, text: str, log: Path, selector: str, namespace: str, *, has_launcher: bool):
        super().__init__(text, log)
        self._kubectl = ["kubectl", *([f"--namespace={namespace}"] if namespace else [])]
        self._selector, self._has_launcher = selector, has_launcher
        # A controller may delete a pod, and its log with it.
        self._pods: dict[str, Any] = {}
        self._logs: dict[str, str] = {}

    def _ask(self, *words: str, text: str = "") -> str:
        return _call([*self._kubectl, *words], text)

    def submit(self) -> None:
        try:
            self.id = self._ask("create", "--output=name", "-f", "-", text=self.text).split()[-1]
        except NoAnswerError:
            with suppress(NoAnswerError):
                self.cancel()  # It may have taken the objects that come before the job.
            raise

    def state(self) -> State:
        if not (found := self._ask("get", self.id, "--ignore-not-found", "--output=json").strip()):
            return State("deleted", is_over=True, has_failed=True)
        pods = self._list_pods()
        for each in json.loads(found).get("status", {}).get("conditions") or ():
            is_end = each["type"] in ("Succeeded", "Complete", "Completed", "Failed")
            if each["status"] == "True" and (is_end or each["type"] == "Suspended"):
                text = f"{each['type']} ({each.get('message', '')})"
                return State(text, is_end, each["type"] == "Failed")
        running = sum(pod["status"].get("phase") != "Pending" for pod in pods)
        reason = next(filter(None, map(_why_waiting, pods)), "")
        return State(f"{running} of {len(pods)} pods have started" + (reason and f" ({reason})"))

    def _list_pods(self) -> list[Any]:
        listing = self._ask("get", "pods", f"--selector={self._selector}", "--output=json")
        pods: list[Any] = json.loads(listing)["items"]
        self._pods |= {pod["metadata"]["name"]: pod for pod in pods}
        return pods

    def _read(self, most: int | None = None) -> str:
        def prints(pod: Any) -> bool:
            role = pod["metadata"].get("labels", {}).get("training.kubeflow.org/job-role")
            return role == "launcher" or not self._has_launcher

        started = (n for n, p in self._pods.items() if p["status"].get("phase") != "Pending")
        for name in sorted(name for name in started if prints(self._pods[name]))[:most]:
            try:
                self._logs[name] = self._ask("logs", name)
            except NoAnswerError as problem:
                self._logs.setdefault(name, f"{problem}\n")
        return "".join(self._logs.values())

    def output(self) -> str:
        return self._read(1)

    def collect(self) -> str:
        with suppress(NoAnswerError):  # Those of the last look will do.
            self._list_pods()
        if text := self._read():
            self.log.write_text(text, encoding="utf-8")
        return text

    def cancel(self) -> None:
        self._ask("delete", "--ignore-not-found", "--wait=false", "-f", "-", text=self.text)

    clean_up = cancel

    def node_name(self, name: str) -> str:
        for own, pod in self._pods.items():
            if name.partition(".")[0] == pod["spec"].get("hostname", own):
                return str(pod["spec"].get("nodeName", name))
        return name


def _why_waiting(pod: Any) -> str:
    status = pod["status"]
    unmet = (c for c in status.get("conditions", ()) if c["type"] == "PodScheduled")
    states = (each["state"].get("waiting", {}) for each in status.get("containerStatuses", ()))
    return next(filter(None, (each.get("message") for each in (*unmet, *states))), "")
