"""A job, with every default filled in, and what products add to one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from stackc import versions
from stackc.catalog import BUILT_IN
from stackc.diagnostics import Diagnostic, Location
from stackc.model.inventory import Inventory
from stackc.model.job import JobSettings
from stackc.model.machine import Machine
from stackc.model.stack import Stack
from stackc.model.value import Setting
from stackc.sdk import quoting
from stackc.sdk.hardware import GpuPlatform
from stackc.sdk.product import Interface

Variables = dict[str, str]
SERVER_KIND = "leaderworkerset"


@dataclass(frozen=True)
class Needs:
    """What a product or an instance type asks of a job. The user's own settings come first."""

    env: Mapping[str, str] = field(default_factory=dict)  # as a spec writes them
    mounts: Sequence[str] = ()  # likewise
    modules: Sequence[str] = ()
    srun: Sequence[str] = ()
    srun_mpi: str = ""
    host_lines: Sequence[str] = ()  # of the batch script, ahead of the container
    container_lines: Sequence[str] = ()  # ahead of the job's variables
    check_lines: Sequence[str] = ()  # once on each node
    claims: Sequence[Mapping[str, Any]] = ()  # the pods' resource claims
    manifests: Sequence[Mapping[str, Any]] = ()  # what Kubernetes must create beside the job
    profiles: Sequence[str] = ()  # bash scripts in the container, which set NCCL_ variables
    annotations: Mapping[str, str] = field(default_factory=dict)  # of an EDF, or of the pods
    pod_env: Mapping[str, str] = field(default_factory=dict)  # what the container runtime must see
    scratch: Sequence[str] = ()  # folders that each pod gets empty, and can write


@dataclass(frozen=True)
class Cache:
    """A variable that names where a library keeps what it compiles when it runs."""

    variable: str
    unless: Sequence[str] = ()  # other variables by which a user can choose that place
    is_per_job: bool = False  # whether a job that is killed can spoil it for the next


@dataclass(frozen=True)
class Endpoint:
    """Where a server takes requests."""

    port: int | None  # None where only the running job knows it
    health: str = ""  # the path that answers once it is ready, if it has one
    scheme: str = "http"
    on_every_node: bool = False  # Otherwise only the first takes them.
    is_local: bool = False  # whether the user has it listen on loopback


@dataclass(frozen=True)
class Measured:
    """What the output of a collective's program tells."""

    is_right: bool
    sent: int  # bytes that each node has sent to others, at least
    speed: float | None = None  # GB/s out of each node, with messages that can fill a link
    ranks: int | None = None  # that have found each other


@dataclass(frozen=True)
class Collective:
    """A program that all ranks run to test a library, and how its output is read."""

    title: str
    kind: Literal["gpu", "mpi", "tcp"]  # The last has no way to use a fabric.
    command: tuple[str, ...]
    read: Callable[[str], Measured | None]  # None if the program has not come to its end
    is_timed: bool = True  # whether `read` gives a speed
    is_for_two: bool = False  # whether it takes just two ranks, which then get a node each


@dataclass(frozen=True)
class Job:
    stack: Stack
    name: str
    settings: JobSettings
    command: tuple[str, ...]
    env: tuple[Setting, ...]  # the user's own
    launcher: "Launcher"
    nodes: int
    ranks_per_node: int
    gpus_per_node: int
    platform: GpuPlatform | None  # None if it takes no GPUs
    fabric: "FabricGuard | None"  # None if there is none, or none that jobs are written for
    cpus_per_rank: int | None = None
    kind: str = ""  # on Kubernetes
    needs: Needs = field(default_factory=Needs)
    driver: str = ""  # a script that starts tasks by itself, in place of `command`

    @property
    def image(self) -> Inventory:
        return self.stack.inventory

    @property
    def machine(self) -> Machine:
        return Machine(self.stack.host, self.stack.catalog)

    @property
    def workdir(self) -> str | None:
        return self.settings.workdir or self.stack.contents.workdir

    @property
    def ranks(self) -> int:
        return self.nodes * self.ranks_per_node

    @property
    def tasks_per_node(self) -> int:
        """What the scheduler starts, which is one where the launcher starts the ranks."""
        return 1 if self.launcher.starts_ranks else self.ranks_per_node

    @property
    def cpus_per_node(self) -> int | None:
        return (self.cpus_per_rank or 0) * self.ranks_per_node or None

    @property
    def threads(self) -> int | None:
        """The cores that each rank is bound to and fills. A GPU's mere share of a node is not."""
        return self.settings.cpus_per_rank if self.platform else self.cpus_per_rank

    @property
    def starts_mpi(self) -> bool:
        return self.kind in ("", "mpijob")

    @property
    def keeps_running(self) -> bool:
        """Whether its kind starts it again whenever it ends."""
        return self.kind == SERVER_KIND

    @property
    def endpoint(self) -> Endpoint | None:
        """Where it takes requests, if it is a server."""
        port = self.settings.port
        return self.launcher.endpoint(self) or (Endpoint(port) if port else None)

    @property
    def starts_own_mpi(self) -> bool:
        """An MPI from `packages` comes after the components, and may lack its compiler."""
        mpi = self.image.find("mpi")
        return mpi is not None and mpi.route != "system" and self.starts_mpi

    @property
    def arguments(self) -> tuple[str, ...]:
        """The command, without the words that start the launcher."""
        return self.command[len(self.settings.invocation) :]

    @property
    def needs_fabric(self) -> bool:
        """A spec that leaves `nodes` open is judged as if it had several."""
        if self.settings.allow_tcp:
            return False
        return self.settings.nodes != 1 or self.launcher.has_peers(self)

    @property
    def mpi(self) -> "Mpi | None":
        item = self.image.find("mpi")
        return self.stack.catalog.package(item.name).known.mpi if item else None

    @property
    def guard(self) -> "FabricGuard | None":
        """The fabric, unless the job may run over TCP."""
        is_held = self.fabric and self.needs_fabric and self.fabric.can_hold(self)
        return self.fabric if is_held else None

    @property
    def uses_collectives(self) -> bool:
        return bool(self.platform and self.platform.has_collectives)

    @property
    def runs_python(self) -> bool:
        program = self.command[0].rpartition("/")[2] if self.command else ""
        has_python = self.holds("python-environment", "python-package") or self.image.pip
        return bool(has_python) or program.startswith("python")

    @property
    def needs_rendezvous(self) -> bool:
        """Whether the program may look for RANK, MASTER_ADDR and the like."""
        return self.launcher.starts_ranks or not (self.mpi and self.starts_mpi) or self.runs_python

    @property
    def own_variables(self) -> dict[str, Setting]:
        """Those that the spec or the host sets."""
        return {setting.name: setting for setting in (*self.image.env, *self.env)}

    def flags(self, program: str) -> tuple[str, ...]:
        return tuple(word.text for word in self.settings.flags.get(program, ()))

    def holds(self, *roles: str) -> bool:
        return self.image.find(*roles) is not None

    def mpi_is_wired_to(self, role: str) -> bool:
        """Return whether the MPI was built against a role. One that came ready-built is taken to
        use what the spec names."""
        mpi = self.image.find("mpi")
        return role in mpi.wiring if mpi and mpi.wiring is not None else bool(self.stack.find(role))

    def version(self, name: str) -> str | None:
        item = self.image.find(name)
        return item.version if item else None

    def python_version(self, project: str) -> str | None:
        """Return what a lock or a requirement pins, or else that of a component or the base."""
        locked = (stack.python_versions.get(project) for stack in reversed(self.stack.chain))
        wanted = (each.parsed for each in reversed(self.image.pip) if each.project == project)
        limits = (limit for each in wanted if each for limit in each.specifier)
        pinned = (limit.version.removesuffix(".*") for limit in limits if limit.operator == "==")
        return next(filter(None, [*locked, *pinned, self.version(project)]), None)

    def is_older(self, name: str, floor: str) -> bool:
        """Return False where the version is not known."""
        version = self.version(name)
        return bool(version and not versions.at_least(version, floor))

    def location(self, name: str) -> Location:
        """Return where a piece of the image comes from."""
        return (self.image.find(name) or self.stack.base).location


class Launcher(Interface, interface=True):
    """What starts the ranks. A package lists its own under `launchers`.

    The base class is `launcher: mpi`, under which the scheduler starts each rank.
    """

    name = "mpi"
    program = ""
    # How a command calls it, as patterns. That of a module starts with `-m`.
    spellings: Sequence[str] = ()
    starts_ranks = False
    has_own_workers = False  # whether it is the program itself, and so is also found in a script
    runs_on: Sequence[str] = ()  # the other launchers that a spec may name beside it
    uses_mpirun = True  # in an MPIJob

    def exported(self, job: Job) -> tuple[str, ...]:
        """Return the variables that `rendezvous_lines` sets."""
        return ()

    def flags_of(self, job: Job) -> tuple[str, ...]:
        """Return the keys of `job.flags` that it reads."""
        return (self.name,)

    def endpoint(self, job: Job) -> Endpoint | None:
        """Return where it takes requests, if it is a server."""
        return None

    def has_peers(self, job: Job) -> bool:
        """Return whether it exchanges bulk data with other jobs, as a prefill server does."""
        return False

    def arguments(self, job: Job) -> tuple[str, ...]:
        """Return what `task_lines` runs as "$@"."""
        return job.command

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        """Return a task's script, given its rank in the job and on the node."""
        if not job.needs_rendezvous:
            return ['exec "$@"']
        return [
            f'export RANK="{rank}" LOCAL_RANK="{local_rank}"',
            f"export LOCAL_WORLD_SIZE={job.ranks_per_node}",
            'exec "$@"',
        ]

    def rendezvous_lines(self, job: Job) -> list[str]:
        """Return what follows the rendezvous, where `$nodes` has a line for each node."""
        return []

    def invocation(self, job: Job) -> str:
        """Return how to call it: as the command does, if it does."""
        return quoting.join(job.settings.invocation) or self.program

    def pod_lines(self, job: Job) -> list[str]:
        """Return what a launcher pod runs first, if it does not use mpirun."""
        return []

    def pod_command(self, job: Job, hostfile: str, first_worker: str) -> list[str]:
        return []

    def check(self, job: Job, scheduler: str) -> Iterable[Diagnostic]:
        return ()


class Mpi(Interface, interface=True):
    """How an MPI is started."""

    name: str
    operator_name: str  # as an MPIJob's `mpiImplementation`
    rank_variables: tuple[str, str]  # for a task's rank in the job, and on the node
    counts_slots = False  # whether its mpiexec reads PBS's `mpiprocs`

    def guard(self, job: Job, fabric: "FabricGuard") -> Variables:
        """Return the variables that keep it off TCP."""
        return {}

    def srun_plugin(self, job: Job) -> str | None:
        return job.settings.srun_mpi or None

    def user_namespace_lines(self) -> list[str]:
        """Return what ranks need that cannot read each other's memory."""
        return []

    def mpiexec_flags(self, names: Sequence[str]) -> list[str]:
        """Return the flags that hand these variables on to the ranks."""
        return []

    def placing(self, job: Job, per_node: int, cores: int | None) -> str:
        """Return mpiexec's flags for so many tasks on a node, each on so many cores or on all."""
        return f"-ppn {per_node}"

    def on_nodes(self, per_node: int) -> str:
        """Return mpiexec's flags for the nodes in `$names`, which has commas between them."""
        return '--hosts "$names"'

    def placing_variables(self, cores: int | None) -> Variables:
        return {}

    def mpirun_flags(
        self, job: Job, hostfile: str, names: Sequence[str], as_root: bool
    ) -> list[str]:
        """Return the flags for an MPIJob's launcher."""
        return []

    def launcher_variables(self, job: Job) -> Variables:
        return {}

    def check(self, job: Job, scheduler: str) -> Iterable[Diagnostic]:
        return ()


class FabricGuard(Interface, interface=True):
    """How a job is held to a fabric."""

    title: str
    probe: str  # a command that fails where the image's libraries find no device
    probe_prints = ""  # if its status does not tell: what it prints for a usable device
    off: Mapping[str, str]  # by variable, a pattern of the values that turn the fabric off
    provider: str | None = None  # the one that MPI must use, where nothing else drives the fabric

    def can_hold(self, job: Job) -> bool:
        """Return False where a guard would stop a job that works."""
        return True

    def enroot_variables(self, job: Job) -> Variables:
        return {}

    def mpiexec(self, job: Job) -> "Mpi | None":
        """Return the launcher of PBS jobs, where that is not an MPI's own."""
        return None

    def needed_roles(self, job: Job) -> tuple[str, ...]:
        """Return the roles of which the image needs one."""
        return ()

    def tuning(self, job: Job) -> Variables:
        return {}

    def guard(self, job: Job) -> Variables:
        """Return the variables without which the GPUs' collectives go on over TCP."""
        return {}

    def kubernetes_resources(self, job: Job) -> dict[str, str | int]:
        return {}

    def check_pods(self, job: Job) -> Iterable[Diagnostic]:
        return ()


def mpi_named(name: str) -> Mpi:
    """Return how a built-in MPI is started."""
    mpi = BUILT_IN.package(name).mpi
    assert mpi
    return mpi
