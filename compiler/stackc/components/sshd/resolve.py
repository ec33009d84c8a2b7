import re

from stackc.diagnostics import warning
from stackc.model.component import Component
from stackc.model.node import Node
from stackc.model.spec import Request
from stackc.resolve.context import Context, refuse
from stackc.resolve.sources import refuse_options

_FIRST_UNPRIVILEGED_PORT = 1024


def resolve(request: Request, context: Context) -> Component:
    if request.version != "auto":
        message, fix = "`sshd` is the distribution's, and takes no version", "write `sshd: auto`"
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
    title = context.catalog.component("sshd")["title"]
    return Component("sshd", title, None, "system", reason, request.location, options=options)


def _number(node: Node, default: int) -> int:
    return int(node.as_json()) if node else default


def _account(request: Request, context: Context) -> tuple[str, int]:
    """Unless the spec says otherwise, the server is for the user that the container starts as."""
    given = request.options
    starts_as = (context.spec.contents.user or "root").partition(":")[0]
    number = int(starts_as) if re.fullmatch(r"[0-9]{1,9}", starts_as) else None
    name = {None: starts_as, 0: "root"}.get(number, "mpiuser")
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
