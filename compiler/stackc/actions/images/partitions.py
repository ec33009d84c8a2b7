"""Choosing where a Slurm cluster builds for a host, and how much of a node each job gets."""

import re
from collections.abc import Iterator
from functools import cached_property

from stackc.actions.images.request import WantedImage
from stackc.config.job import read_job_settings, read_seconds
from stackc.diagnostics import InputError, error
from stackc.system.queues import NoAnswerError, slurm_records

_MOST_CORES = 16  # Few builds keep more busy, and a smaller job starts sooner.
_SECONDS = 4 * 3600
_LEAST_MEGABYTES = 1024  # A cluster that does not count memory states 1.
# Those of a job's directives that say where it may run, and not what it needs there.
_OF_THE_PLACE = re.compile(
    r"(--(partition|account|qos|constraint|reservation|clusters)|-[pAqCM])\b"
)
_PARTITION = re.compile(r"(?:--partition[= ]|-p ?)(\S+)")
_MEMORY = re.compile(r"--mem\b|--exclusive")
_FIX = "name one with that CPU in the host's profile: `job: {flags: {build: [--partition=NAME]}}`"


class Partitions:
    """Its methods raise `InputError`."""

    def directives_for(self, wanted: WantedImage) -> list[str]:
        """Return sbatch's options for a build. A later one wins, so the user's own come last."""
        stack = wanted.stack
        settings = read_job_settings(wanted.target.spec, stack.host)
        own = [f"--account={settings.account}"] * bool(settings.account)
        own += (w.text for w in settings.flags.get("sbatch", ()) if _OF_THE_PLACE.match(w.text))
        own += (word.text for word in settings.flags.get("build", ()))
        named = [settings.queue, *(found[1] for found in map(_PARTITION.match, own) if found)][-1]
        if any(re.match(r"--clusters|-M", each) for each in own):  # scontrol tells of this one.
            return [*[f"--partition={named}"] * bool(named), *own]
        partition = self._checked(named, wanted) if named else self._chosen(wanted)
        size = [*self._size(partition, has_memory=any(map(_MEMORY.match, own)))]
        return [f"--partition={partition}", *size, *own]

    @cached_property
    def _records(self) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
        try:
            return slurm_records("partition"), slurm_records("node")
        except NoAnswerError as problem:
            fix = "run stackc where jobs are submitted"
            raise InputError(
                [error("engine-missing", f"Slurm does not answer: {problem}", help=fix)]
            ) from None

    def _nodes(self, partitions: str) -> list[dict[str, str]]:
        names = {*partitions.split(",")}
        return [n for n in self._records[1] if names & {*n.get("Partitions", "").split(",")}]

    def _archs(self, partitions: str) -> set[str]:
        """A node that has not started yet tells none."""
        return {node["Arch"] for node in self._nodes(partitions) if "Arch" in node}

    def _checked(self, named: str, wanted: WantedImage) -> str:
        archs, arch = self._archs(named), wanted.stack.arch
        if archs and arch not in archs:
            found = " and ".join(sorted(archs))
            message = (
                f"{wanted.title} is for {arch}, and the nodes of partition {named} are {found}"
            )
            raise InputError([error("usage", message, help=_FIX)])
        return named

    def _chosen(self, wanted: WantedImage) -> str:
        arch = wanted.stack.arch
        partitions = [each for each in self._records[0] if each.get("State", "UP") == "UP"]
        partitions.sort(key=lambda each: each.get("Default") != "YES")
        names = [each["PartitionName"] for each in partitions]
        fitting = [name for name in names if self._archs(name) == {arch}]
        fitting += [name for name in names[:1] if not self._archs(name)]
        if not fitting:
            message = f"{wanted.title} is for {arch}, and no partition has only such nodes"
            raise InputError([error("usage", message, help=_FIX)])
        return fitting[0]

    def _size(self, partitions: str, *, has_memory: bool) -> Iterator[str]:
        """Ask for a share of the smallest node, for as long as the partition allows."""
        nodes = [
            (int(n.get("CPUEfctv") or n["CPUTot"]), int(n["RealMemory"]))
            for n in self._nodes(partitions)
        ]
        cores = min([_MOST_CORES, *(own for own, _ in nodes)])
        yield f"--cpus-per-task={cores}"
        megabytes = min((memory * cores // own for own, memory in nodes), default=0) * 9 // 10
        if megabytes >= _LEAST_MEGABYTES and not has_memory:
            yield f"--mem={megabytes}M"
        own = (each for each in self._records[0] if each["PartitionName"] in partitions.split(","))
        stated = (each.get("MaxTime", "") for each in own)
        limits = (read_seconds(text) for text in stated if re.fullmatch(r"[\d:-]+", text))
        yield f"--time={min([_SECONDS, *filter(None, limits)]) // 60}"
