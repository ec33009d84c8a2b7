"""What the programs share that start a worker for each GPU themselves, most of them servers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from stackc.config.launchers import find_launcher, simple_commands
from stackc.diagnostics import Diagnostic, error, note, warning
from stackc.emit.job.kubernetes.pod import ADDRESS
from stackc.products.python.job import Ray, check_installed, check_token
from stackc.sdk import quoting
from stackc.sdk.command_line import CommandLine
from stackc.sdk.job import Endpoint, Job, Launcher

CODE = "job-server"
_RAY = Ray()
_FLAGS = "SERVER_FLAGS"
_EVERY_ADDRESS = ("", "0.0.0.0", "::")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")
_COMMON = ("--host", "--port", "--config", "--ssl-certfile")

# The ranges are those of RFC 1918, RFC 6598 and RFC 4193, and loopback.
_OWN_ADDRESS = """\
# It listens on the address that this node has in the cluster, unless that is a public one.
{name}
address=$({{ getent ahostsv4 "$name" || getent ahosts "$name"; }} | sed 's/ .*//; q')
case $address in
10.* | 172.1[6-9].* | 172.2?.* | 172.3[01].* | 192.168.* | f[cd]??:* | 127.* | ::1) ;;
100.6[4-9].* | 100.[7-9]?.* | 100.1[01]?.* | 100.12[0-7].*) ;;
*)
    echo "$name has no private address${{address:+ (it has $address)}}; name one with --host" >&2
    {otherwise} ;;
esac"""


@dataclass(frozen=True)
class Call:
    """The program's own part of a job's command."""

    job: Job
    invocation: tuple[str, ...]
    given: CommandLine
    is_last: bool  # whether the job ends with it, and does not go on beside it or after it

    @property
    def in_script(self) -> bool:
        return not self.job.settings.invocation

    def is_open(self, option: str) -> bool:
        """Return whether a shell has yet to fill in an option's value."""
        return self.in_script and bool(re.search("[$`]", self.given.get(option)))

    def error(self, message: str, fix: str) -> Diagnostic:
        return error(CODE, message, self.job.settings.at("command"), help=fix)

    def warning(self, message: str, fix: str) -> Diagnostic:
        return warning(CODE, message, self.job.settings.at("command"), help=fix)


class OwnWorkers(Launcher, interface=True):
    """A program that is started once on each node, or on the first of a Ray cluster."""

    title: str
    project: str  # as pip and the catalog name it
    options: Sequence[str] = ()  # those that are read, as `CommandLine` takes them
    starts_ranks = True
    has_own_workers = True
    runs_on = (_RAY.name,)

    def call(self, job: Job) -> Call:
        lines = simple_commands(job.command)
        for line in reversed(lines):
            name, invocation = find_launcher(line) or ("", ())
            if name == self.name:
                given = CommandLine(line[len(invocation) :], [*_COMMON, *self.options])
                return Call(job, invocation, given, line is lines[-1])
        raise AssertionError(f"the command does not start {self.name}")

    def uses_ray(self, call: Call) -> bool:
        return call.job.settings.document["launcher"].text == _RAY.name

    def brings_ray(self, job: Job) -> bool:
        return False

    def start_lines(self, call: Call, rank: str) -> list[str]:
        """Return what comes before the program, which is "$@"."""
        return []

    def check_call(self, call: Call) -> Iterator[Diagnostic]:
        if call.job.nodes > 1 and not self.uses_ray(call):
            message = f"each of the {call.job.nodes} nodes runs a copy of {self.title} for itself"
            fix = "use one node, or join them in `sh -c` by $NNODES, $NODE_RANK and $MASTER_ADDR"
            if not any("NODE_RANK" in word for word in call.job.command):
                yield call.warning(message, fix)

    def _base(self, job: Job) -> Launcher:
        return _RAY if self.uses_ray(self.call(job)) else Launcher()

    def exported(self, job: Job) -> tuple[str, ...]:
        return self._base(job).exported(job)

    def rendezvous_lines(self, job: Job) -> list[str]:
        return self._base(job).rendezvous_lines(job)

    def flags_of(self, job: Job) -> tuple[str, ...]:
        return self._base(job).flags_of(job)

    def task_lines(self, job: Job, rank: str, local_rank: str) -> list[str]:
        call = self.call(job)
        lines = [f'export NODE_RANK="{rank}"', *self.start_lines(call, "$NODE_RANK")]
        if self.uses_ray(call):
            return [*lines, *_RAY.task_lines(job, rank, local_rank)]
        # Libraries would take these for a sign that torchrun has started the workers.
        return [*lines, "unset RANK WORLD_SIZE", 'exec "$@"']

    def check(self, job: Job, scheduler: str) -> Iterator[Diagnostic]:
        call = self.call(job)
        if not call.in_script:
            fix = f"add `{self.project}: auto` to `components`"
            yield from check_installed(job, self.project, fix)
        if self.uses_ray(call):
            yield from check_token(job)
            if not self.brings_ray(job):
                yield from check_installed(job, _RAY.name, "add `ray` to `pip`", _RAY.name)
        yield from self.check_call(call)


class Server(OwnWorkers, interface=True):
    """One that takes requests. It gets the flags for its address and for joining the nodes."""

    port: int  # its default
    address_variable: str  # names the address at which the other nodes reach this one
    sizes: Sequence[str]  # the options that multiply to the number of its workers
    of_one_node: Sequence[str] = ("--node-rank",)  # the options whose value differs by node
    first_node: Sequence[str]  # those that name the first node
    advice: str  # the sizes for `{gpus}` on each of `{nodes}`, which are `{total}`

    def joining(self, call: Call, rank: str) -> Mapping[str, str]:
        """Return the options by which the nodes meet. The values are shell text without spaces."""
        raise NotImplementedError

    def for_others(self, call: Call) -> Sequence[str]:
        """Return the further flags of each node but the first."""
        return ()

    def listening(self, call: Call) -> Endpoint | None:
        """Return how it takes requests, but for the port. None if not over the network."""
        return Endpoint(None, "/health", "https" if "--ssl-certfile" in call.given else "http")

    def workers(self, call: Call) -> int | None:
        """Return how many it starts on all nodes, if the command line tells."""
        total = 1
        for size in (call.given.number(option, 1) for option in self.sizes):
            total *= size or 0
        return None if "--config" in call.given else total or None

    def check_own(self, call: Call) -> Iterator[Diagnostic]:
        """Report what this server alone cannot do on several nodes."""
        yield from ()

    def endpoint(self, job: Job) -> Endpoint | None:
        call = self.call(job)
        if not call.is_last or not (endpoint := self.listening(call)):
            return None
        is_local = bool(_LOOPBACK.fullmatch(call.given.get("--host")))
        return replace(endpoint, port=self._port(call), is_local=is_local)

    def _port(self, call: Call) -> int | None:
        """None where only the running job knows it."""
        job = call.job
        if "--port" in call.given:
            return call.given.number("--port") or job.settings.port
        return job.settings.port or (None if may_share_node(job) else self.port)

    def arguments(self, job: Job) -> tuple[str, ...]:
        if self._ends_script(self.call(job)) and _FLAGS not in job.command[2]:
            return (*job.command[:2], f"{job.command[2].rstrip()} ${_FLAGS}", *job.command[3:])
        return job.command

    def _ends_script(self, call: Call) -> bool:
        """Return whether words at the end of a script would be the server's."""
        if not call.in_script or not call.is_last:
            return False
        return not re.search(r"(\s#.*|[;&)\\])\Z", call.job.command[2].rstrip())

    def start_lines(self, call: Call, rank: str) -> list[str]:
        job, endpoint = call.job, self.listening(call)
        lines = self._listen_lines(call, endpoint, rank) if endpoint else []
        options = {"--host": "$SERVER_HOST", "--port": "$SERVER_PORT"} if endpoint else {}
        options |= self.joining(call, rank) if job.nodes > 1 else {}
        flags = (f"{name} {value}" for name, value in options.items() if name not in call.given)
        lines.append(f'export {_FLAGS}="{" ".join(flags).strip()}"')
        if job.nodes > 1 and (more := self.for_others(call)):
            lines.append(f'[ "{rank}" = 0 ] || {_FLAGS}="${_FLAGS} {" ".join(more)}"')
        if not call.in_script:
            lines += [
                "# shellcheck disable=SC2086 # Its words are flags.",
                f'set -- "$@" ${_FLAGS}',
            ]
        return lines

    def _listen_lines(self, call: Call, endpoint: Endpoint, rank: str) -> list[str]:
        job, given = call.job, call.given
        if call.is_open("--host") or call.is_open("--port"):
            given = CommandLine((), ())  # It may well be one of the variables that are set here.
        lines, shown = [], "$SERVER_HOST"
        if "--host" in given or (job.kind and not job.settings.kubernetes.host_network):
            host = given.get("--host", "0.0.0.0")
            lines.append(f"export SERVER_HOST={quoting.quote(host)}")
            shown = "$MASTER_ADDR" if host in _EVERY_ADDRESS else shown
        else:
            lines += self._own_address(call, rank)
        if port := self._port(call):
            lines.append(f"export SERVER_PORT={port}")
        else:
            lines.append("export SERVER_PORT=$((MASTER_PORT - 10000)) # Jobs may share a node.")
        # A server may warm up by a request to itself.
        lines.append('export no_proxy="${no_proxy:-${NO_PROXY:-localhost}},127.0.0.1,$SERVER_HOST"')
        if call.is_open("--host") or call.is_open("--port") or not self._gets_flags(call):
            return lines
        if endpoint.on_every_node:
            shown = shown.replace("$MASTER_ADDR", "$(uname -n)")
        url = f"{endpoint.scheme}://{shown}:$SERVER_PORT"
        say = f'echo "stackc: {self.title} will listen at {url}, on $(uname -n)"'
        return [*lines, say if endpoint.on_every_node else f'[ "{rank}" != 0 ] || {say}']

    def _own_address(self, call: Call, rank: str) -> list[str]:
        job = call.job
        if job.starts_mpi:
            suffix = "" if job.kind else job.settings.address_suffix
            name = ["name=$(uname -n)", *[f"name=${{name%%.*}}{suffix}"] * bool(suffix)]
            name.append(f'[ "{rank}" != 0 ] || name=$MASTER_ADDR')
        else:
            name = [f"name=${ADDRESS}"]
        # Loopback still serves the node's own users and a tunnel, but no Service.
        otherwise = "exit 1" if job.keeps_running else "address="
        lines = _OWN_ADDRESS.format(name="\n".join(name), otherwise=otherwise).split("\n")
        lines.append('export SERVER_HOST="${address:-127.0.0.1}"')
        if (job.nodes > 1 or self.has_peers(job)) and not self.uses_ray(call):
            # Left alone it takes the address of the default route, which may be public, or absent.
            own = self.address_variable
            export = f'export {own}="${{{own}:-$SERVER_HOST}}"'
            lines.append(f"case $SERVER_HOST in 127.* | ::1) ;; *) {export} ;; esac")
        return lines

    def _gets_flags(self, call: Call) -> bool:
        return not call.in_script or self._ends_script(call) or _FLAGS in call.job.command[2]

    def check_call(self, call: Call) -> Iterator[Diagnostic]:
        job, given = call.job, call.given
        counts = ("--port", "--nnodes", *self.sizes)
        wrong = [o for o in counts if not given.number(o, 1) and not call.is_open(o)]
        for option in wrong:
            message = f"`{option}` must be a whole number above 0, not {given.get(option)[:40]!r}"
            yield call.error(message, "correct it; only under `sh -c` are variables filled in")
        if wrong:
            return
        yield from self._check_address(call)
        if job.nodes == 1 and any(option in given for option in self.of_one_node):
            return  # The user joins this job to others.
        if found := [*self._check_joining(call), *(self.check_own(call) if job.nodes > 1 else ())]:
            yield from found
        if not any(each.severity == "error" for each in found):
            yield from self._check_workers(call)

    def _check_address(self, call: Call) -> Iterator[Diagnostic]:
        job, given, port = call.job, call.given, call.given.number("--port")
        if port and port > 65535:
            yield call.error(f"there is no port {port}", "take one up to 65535")
        elif port and job.settings.port not in (None, port):
            message = f"the command has `--port {port}`, but `job.port` is {job.settings.port}"
            yield call.error(message, "remove one of the two")
        is_on_node = not job.kind or job.settings.kubernetes.host_network
        if is_on_node and given.get("--host", "none") in _EVERY_ADDRESS:
            message = f"{self.title} listens on every address of its node, also outside the cluster"
            yield call.warning(message, "remove `--host`, and it gets the address in the cluster")
        if "--config" in given:
            message = (
                f"stackc does not read {given.get('--config')[:60]!r}: the sizes in it are not "
                "checked, and the job's address, port and nodes win over it"
            )
            yield note(CODE, message, job.settings.at("command"))
        is_told = "--host" in given and (job.nodes == 1 or "--nnodes" in given)
        if not self._gets_flags(call) and not is_told:
            message = (
                f"the script goes on after {self.title}, so the job cannot tell that where to "
                f"listen{', or how the nodes meet' * (job.nodes > 1)}"
            )
            yield call.warning(message, f"write `${_FLAGS}` among its arguments")

    def _check_joining(self, call: Call) -> Iterator[Diagnostic]:
        job, given = call.job, call.given
        if given.number("--nnodes") not in (None, job.nodes):
            message = f"the command has `--nnodes {given.get('--nnodes')}`, "
            message += f"but the job has {_count(job.nodes, 'node')}"
            yield call.error(message, "remove it, and give stackc `--nodes`")
        fixed = [o for o in (*self.of_one_node, *self.first_node) if o in given]
        for option in (o for o in fixed if job.nodes > 1 and not call.is_open(o)):
            fix = "remove it, since the job sets it"
            if option in self.of_one_node:
                yield call.error(f"all {job.nodes} nodes would get the same `{option}`", fix)
            else:
                yield call.warning(f"`{option}` may not be the node that the job gets first", fix)

    def _check_workers(self, call: Call) -> Iterator[Diagnostic]:
        job, workers = call.job, self.workers(call)
        if not workers:
            return
        gpus = job.nodes * job.gpus_per_node
        starts = f"{self.title} would start {_count(workers, 'worker')}"
        each = job.gpus_per_node or 1
        sizes = self.advice.format(gpus=each, nodes=job.nodes, total=each * job.nodes)
        sizes = sizes if job.nodes > 1 else f"{self.sizes[0]} {each}"
        fix = f"give it `{sizes}`, or change `--nodes` or `--gpus-per-node`"
        has = f"{_count(gpus, 'GPU')} ({job.nodes} x {job.gpus_per_node})"
        if workers > gpus > 0:
            yield call.error(f"{starts}, but the job has {has}", fix)
        elif workers % job.nodes and not self.uses_ray(call):
            yield call.error(f"{starts}, which {job.nodes} nodes cannot share evenly", fix)
        elif workers < gpus:
            yield call.warning(f"{starts}, and leave {gpus - workers} of the {has} idle", fix)


def may_share_node(job: Job) -> bool:
    """Return whether another job may want the same ports."""
    all_gpus = job.stack.host.gpus_per_node if job.stack.host else None
    has_node = job.kind or (job.gpus_per_node and job.gpus_per_node == all_gpus)
    return job.settings.gres and not has_node


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"
