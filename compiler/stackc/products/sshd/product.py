"""OpenSSH."""

import re
from collections.abc import Iterator

from stackc.diagnostics import warning
from stackc.model.component import Component
from stackc.model.node import Node
from stackc.model.plan import Section, Shell
from stackc.model.spec import Request
from stackc.model.stack import Stack
from stackc.sdk.build import Block, Build
from stackc.sdk.context import Context, refuse
from stackc.sdk.facts import Files, Option, Recognise, switch
from stackc.sdk.package import Package
from stackc.sdk.sources import refuse_options
from stackc_recipes.sshd import save_environment, sshd

_FIRST_UNPRIVILEGED_PORT = 1024
_ARGUMENTS = ("port", "user", "uid", "keep_alive", "server", "check_host_keys", "peers")


class Sshd(Package):
    title = "OpenSSH"
    summary = (
        "An ssh server and client for launchers such as the MPI operator, with no key in the image."
    )
    order = 95
    provides = ("ssh-server",)
    has_row = False
    recognise = Recognise(packages="openssh-server|ssh")
    route = "system"
    files = Files("sbin/sshd", unversioned=True)
    options = {
        "port": Option(
            "For the server, and for logins to peers. By default 2222, or 22 without a server.",
            type="integer",
            minimum=1,
            maximum=65535,
        ),
        "user": Option(
            "Who runs the server and logs in; created if missing. By default the spec's "
            "`user`, or root.",
            type="string",
            pattern="^[a-z_][a-z0-9_-]{0,31}$",
            error_help="write a user's name in lower case, such as `mpiuser`",
        ),
        "uid": Option(
            "The number of a user other than root. By default 1000.",
            type="integer",
            minimum=1,
            maximum=2147483647,
        ),
        "keep_alive": Option(
            "Seconds between keep-alive messages; 0 sends none. By default 30.",
            type="integer",
            minimum=0,
            maximum=86400,
        ),
        "server": switch("`false` installs and configures only the client."),
        "check_host_keys": switch("`true` checks the host keys of peers too."),
        "peers": Option(
            "Patterns of more hosts that are a job's peers, such as `gpu*`. An MPIJob's "
            "pods always are.",
            type="array",
            items=Option(
                type="string",
                pattern="^[A-Za-z0-9*?][A-Za-z0-9*?._:-]*$",
                error_help="write one name or address an item, with `*` and `?` as wildcards",
            ),
        ),
    }
    sources = ("https://github.com/kubeflow/mpi-operator/tree/v0.8.0/build/base",)

    def resolve(self, request: Request, context: Context) -> Component:
        if request.version != "auto":
            message = "`sshd` is the distribution's, and takes no version"
            fix = "write `sshd: auto`"
            if request.version.isdigit():
                fix = f"for a port, write `sshd: {{port: {request.version}}}`"
            raise refuse("sshd-setting", message, request.location, help=fix)
        given = request.options
        server = given["server"].flag or not given["server"]
        if not server:
            refuse_options(request, ("user", "uid"), "there is no server")
        port = _number(given["port"], 2222 if server else 22)
        user, uid = _account(request, context) if server else ("root", 0)
        if uid and port < _FIRST_UNPRIVILEGED_PORT:
            message = f"`{user}` can listen on port {port} only where the runtime allows low ports"
            at = given["port"].location
            context.diagnostics.append(warning("sshd-setting", message, at, help="use port 2222"))
        options = {
            "port": port,
            "user": user,
            "uid": uid,
            "home": f"/home/{user}" if uid else "/root",
            "config": "/etc/ssh/sshd_config",
            "keep_alive": _number(given["keep_alive"], 30),
            "server": server,
            "check_host_keys": given["check_host_keys"].flag,
            "peers": given["peers"].texts,
        }
        reason = f"a server on port {port}, for {user}" if server else "the client alone"
        return context.component(request, None, reason, options=options)

    def block(self, build: Build) -> Block:
        return sshd(**{key: build.options[key] for key in _ARGUMENTS})

    def closing(self, stack: Stack) -> Iterator[Section]:
        own = stack.components.get("sshd")
        if own and own.installs and own.options["server"]:
            save = Shell(tuple(save_environment().commands), saves_environment=True)
            yield Section("Give ssh logins the image's variables.", (save,))


def _number(node: Node, default: int) -> int:
    return int(node.as_json()) if node else default


def _account(request: Request, context: Context) -> tuple[str, int]:
    """Unless the spec says otherwise, the server is for the user that the container starts as."""
    given = request.options
    starts_as = (context.spec.contents.user or "root").partition(":")[0]
    number = int(starts_as) if re.fullmatch(r"[0-9]{1,9}", starts_as) else None
    name = {None: starts_as, 0: "root"}.get(number, context.spec.contents.user_name or "mpiuser")
    user = given["user"].text or name
    if user == "root":
        refuse_options(request, ("uid",), "the user is root")
    uid = 0 if user == "root" else _number(given["uid"], number or 1000)
    if name != "root" and (uid != number if number else user != name):
        message = f"the container starts as `{starts_as}`, who cannot run a server for `{user}`"
        at = context.spec.document["user"].location
        fix = "remove `sshd`'s `user` and `uid`, which then follow the spec's `user`"
        context.diagnostics.append(warning("sshd-setting", message, request.location, at, help=fix))
    return user, uid
