"""Reading the `job` of a host and of a spec, and the flags of `stackc job`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stackc.config.launchers import find_launcher, launcher_named, simple_commands
from stackc.config.schema import document_schema
from stackc.config.steps import read_command, read_settings
from stackc.config.targets import Target
from stackc.config.validate import validate
from stackc.config.values import Problems, invalid
from stackc.diagnostics import InputError, Location
from stackc.model.host import Host
from stackc.model.job import (
    InitContainer,
    JobSettings,
    KubernetesSettings,
    Volume,
    Word,
    parse_mount,
)
from stackc.model.node import Node
from stackc.model.spec import Spec
from stackc.sdk.job import Launcher

# The keys that have no place in a test of the image.
OF_THE_WORK = ("command", "launcher", "deepspeed_config", "allow_tcp", "workdir", "port")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def with_flags(
    target: Target,
    flags: Mapping[str, str | None],
    command: Sequence[str] = (),
    without: Collection[str] = (),
) -> Target:
    """The target, as if its spec's `job` said what the command line says, and not `without`."""
    document = target.spec.document
    entries = dict(document["job"].entries)
    entries = {key: node for key, node in entries.items() if key not in without}
    for key, text in flags.items():
        if text is not None:
            flag = "--" + key.replace("_", "-")
            entries[key] = Node(text, Location(flag, 1, 1, len(text), text))
    if command:
        at = Location("COMMAND")
        entries["command"] = Node([Node(word, at, quoted=True) for word in command], at)
    entries.setdefault("nodes", Node("1", document["job"].location))
    job = replace(document["job"], value=entries)
    typed = {key: entries[key] for key, text in flags.items() if text is not None}
    problems: Problems = []
    schema = {"properties": document_schema("spec")["properties"]}
    validate(Node({"job": replace(job, value=typed)}, job.location), schema, problems)
    if problems:
        raise InputError(problems)
    document = replace(document, value=document.entries | {"job": job})
    return replace(target, spec=replace(target.spec, document=document))


def read_job_settings(spec: Spec, host: Host | None) -> JobSettings:
    """Raises `InputError`."""
    job = spec.document["job"]
    if host and host.document["job"]:
        job = _add_up(host.document["job"], job)
    problems: Problems = []
    command = read_command(job["command"], problems) or ()
    if command and not command[0]:
        invalid(job["command"], "the command's first word is empty", "name a program", problems)
    launcher, invocation = _launcher(command, job["launcher"], problems)
    mounts = (parse_mount(item.text, item.location) for item in job["mounts"].items)
    settings = JobSettings(
        command=command,
        launcher=launcher,
        invocation=invocation,
        nodes=job["nodes"].count,
        ranks_per_node=job["ranks_per_node"].count,
        gpus_per_node=job["gpus_per_node"].count,
        cpus_per_rank=job["cpus_per_rank"].count,
        model_parallel=job["model_parallel"].count or 1,
        memory=_size(job["memory"].text),
        seconds=read_seconds(job["time"].text) or None,
        account=job["account"].text,
        queue=job["queue"].text,
        workdir=job["workdir"].text,
        port=job["port"].count,
        cache=job["cache"].text.rstrip("/"),
        address_suffix=job["address_suffix"].text,
        proxy=job["proxy"].text,
        no_proxy=job["no_proxy"].text,
        select=job["select"].text,
        srun_mpi=job["srun_mpi"].text,
        verify=job["verify"].text or "breakage",
        allow_tcp=job["allow_tcp"].flag,
        modules=job["modules"].texts,
        edf=job["edf"].flag,
        gres=not job["gres"] or job["gres"].flag,
        flags={
            program: tuple(Word(word.text, word.location) for word in words.items)
            for program, words in job["flags"].entries.items()
        },
        env=read_settings(job["env"]),
        # One for each target: the spec's replaces the host's.
        mounts=tuple({mount.target.rstrip("/"): mount for mount in mounts}.values()),
        kubernetes=_kubernetes(job["kubernetes"], problems),
        document=job,
    )
    if problems:
        raise InputError(problems)
    return settings


def _launcher(
    command: tuple[str, ...], stated: Node, problems: Problems
) -> tuple[str, tuple[str, ...]]:
    """Return its name, and the command's first words if they start it."""
    if not (found := find_launcher(command)):
        in_script = filter(None, map(find_launcher, reversed(simple_commands(command))))
        for each in (launcher_named(name) for name, _ in in_script):
            if each.has_own_workers and stated.text in ("", *each.runs_on):
                return each.name, ()
        return stated.text or Launcher.name, ()
    launcher, words = launcher_named(found[0]), " ".join(found[1])
    if launcher.has_own_workers and stated.text == Launcher.name:
        return stated.text, ()  # The user wants a copy for each rank.
    if stated.text not in ("", launcher.name, *launcher.runs_on):
        message = f"the launcher is `{stated.text}`, but the command starts with `{words}`"
        fix = f"take `{words}` out of the command"
        if launcher.has_own_workers:
            fix = f"remove the launcher, since `{words}` starts its own workers"
        invalid(stated, message, fix, problems)
    return found


def _kubernetes(node: Node, problems: Problems) -> KubernetesSettings:
    return KubernetesSettings(
        namespace=node["namespace"].text,
        service_account=node["service_account"].text,
        pull_secrets=tuple(dict.fromkeys(node["pull_secrets"].texts)),
        labels=node["labels"].as_text() or {},
        annotations=node["annotations"].as_text() or {},
        node_selector=node["node_selector"].as_text() or {},
        tolerations=tuple(map(_toleration, node["tolerations"].items)),
        clean_pod_policy=node["clean_pod_policy"].text or "Running",
        retries=node["retries"].count or 0,
        shared_memory=_size(node["shared_memory"].text),
        gpu_resource=node["gpu_resource"].text,
        rdma_resource=node["rdma_resource"].text,
        resources={
            name: int(amount.text) if amount.text.isdigit() else amount.text
            for name, amount in node["resources"].entries.items()
        },
        volumes=tuple(
            Volume(path, source.plain(_as_kubectl_reads), source.key_location or source.location)
            for path, source in node["volumes"].entries.items()
        ),
        init_containers=tuple(
            InitContainer(item["image"].text, read_command(item["command"], problems) or ())
            for item in node["init_containers"].items
        ),
        kind=node["kind"].text,
        training_runtime=node["training_runtime"].text,
        host_network=node["host_network"].flag,
        affinity=node["affinity"].plain(_as_kubectl_reads) or {},
        labelled_by=node["labelled_by"].texts,
        sidecars=_by_name(node["sidecars"]),
        resource_claims=_by_name(node["resource_claims"]),
    )


def _toleration(node: Node) -> dict[str, Any]:
    return {k: v.as_json() if k == "tolerationSeconds" else v.text for k, v in node.entries.items()}


def _by_name(node: Node) -> tuple[Any, ...]:
    """Return one item for each name: the spec's replaces the host's."""
    return tuple({item["name"].text: item.plain(_as_kubectl_reads) for item in node.items}.values())


def _size(text: str) -> str:
    """Return 64G for 64G, 64Gi, 64GB or 64 GiB. Schedulers count all of them in powers of two."""
    return text.upper().replace(" ", "").rstrip("IB")


def _add_up(under: Node, over: Node) -> Node:
    if isinstance(under.value, list) and isinstance(over.value, list):
        return replace(over, value=under.value + over.value)
    if isinstance(under.value, dict) and isinstance(over.value, dict):
        both = {
            # A volume has one source, so the spec's replaces the host's.
            key: node if key.startswith("/") else _add_up(under[key], node)
            for key, node in over.value.items()
        }
        return replace(over, value=under.value | both)
    return over or under


def read_seconds(text: str) -> int | None:
    if not text:
        return None
    if text[-1] in _SECONDS:
        return int(text[:-1]) * _SECONDS[text[-1]]
    days, _, clock = text.rpartition("-")
    hours, minutes, seconds = map(int, [*clock.split(":"), "0", "0"][:3])
    return ((int(days or 0) * 24 + hours) * 60 + minutes) * 60 + seconds


def _as_kubectl_reads(node: Node) -> Any:
    """There, a mode such as 0400 is octal."""
    is_octal = re.fullmatch("0[0-7]+", node.text) and not node.quoted
    return int(node.text, 8) if is_octal else node.as_json()
