"""Reading a lock."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackc.config import values
from stackc.config.credentials import without_credentials
from stackc.config.schema import Schema, component_schema, document_schema, is_built_in, own_schema
from stackc.config.validate import validate
from stackc.config.yaml_nodes import read_yaml
from stackc.diagnostics import InputError, error
from stackc.model.component import Download
from stackc.model.image import parse_image
from stackc.model.lock import BasePin, GitPin, Lock, ParentPin, Pin, TargetLock
from stackc.model.node import Node
from stackc.model.python import (
    EnvironmentLock,
    EnvironmentPin,
    GpuFile,
    PackagePin,
    PythonLock,
    WheelFacts,
    WheelProblem,
)

_REPAIR = "restore the lock from version control, or make a new one: `stackc lock --upgrade`"


def lock_path(spec_path: Path) -> Path:
    return spec_path.with_name(f"{spec_path.stem}.lock")


def load_lock(path: Path, *, of_image: bool = False) -> Lock | None:
    """An image's lock omits what was asked, so it cannot tell which components are a user's own."""
    if not os.path.lexists(path):
        return None
    problems: values.Problems = []
    try:
        document = read_yaml(path)
    except InputError as problem:
        raise InputError(replace(found, help=_REPAIR) for found in problem.diagnostics) from None
    if not document["stackc_lock"]:
        message, fix = f"{path} is not a lock of stackc's", "rename it, or the spec"
        raise InputError([error("wrong-file", message, document.location, help=fix)])
    if document["stackc_lock"].text != "1":
        message = f"the lock has format {document['stackc_lock'].text}, and this stackc reads 1"
        at = document["stackc_lock"].location
        raise InputError([error("invalid-value", message, at, help="upgrade stackc")])
    # Its pins stay good, and none of them takes a token on into a recipe or the next lock.
    document = without_credentials(document)
    validate(document, document_schema("lock"), problems)
    entries = {} if problems else document["hosts"].entries
    lock = {name: _target(node, problems) for name, node in entries.items()}
    for target in () if of_image else entries.values():
        for key in ("components", "built_against"):
            for name, pin in target[key].entries.items():
                _check_pin(name, pin, problems)
    if problems:
        raise InputError(replace(found, help=_REPAIR) for found in problems)
    return lock


def _target(node: Node, problems: values.Problems) -> TargetLock:
    return TargetLock(
        base=_base(node["base"], problems),
        arch=node["arch"].text,
        date=node["date"].text or None,
        updated=node["updated"].text or None,
        runtime_base=_base(node["runtime_base"], problems) if node["runtime_base"] else None,
        parent=ParentPin(**node["parent"].as_text()) if node["parent"] else None,
        gpu_archs=node["gpu_archs"].texts,
        gpus=node["gpus"].text or None,
        cpu_targets=node["cpu_targets"].texts,
        components={name: _pin(pin) for name, pin in node["components"].entries.items()},
        built_against={name: _pin(pin) for name, pin in node["built_against"].entries.items()},
        git=tuple(GitPin(**item.as_text()) for item in node["git"].items),
        images=tuple(_base(item, problems) for item in node["images"].items),
        downloads=tuple(Download(**item.as_text()) for item in node["downloads"].items),
        needs={text: need.text for text, need in node["needs"].entries.items()},
        environment=_environment(node["environment"]) if node["environment"] else None,
        python=_python(node["python"], problems) if node["python"] else None,
        location=node.key_location,
    )


def _environment(node: Node) -> EnvironmentLock:
    packages = (
        EnvironmentPin(**each.as_text() | {"is_python": each["is_python"].flag})
        for each in node["packages"].items
    )
    return EnvironmentLock(node["asked"].texts, tuple(packages))


def _python(node: Node, problems: values.Problems) -> PythonLock:
    packages, no_deps = (
        {name: _package(name, each, problems) for name, each in node[key].entries.items()}
        for key in ("packages", "no_deps")
    )
    return PythonLock(
        version=node["version"].text,
        asked=node["asked"].texts,
        packages=packages,
        no_deps=no_deps,
        read=node["read"].text,
        wheels={name: _wheel(each) for name, each in node["wheels"].entries.items()},
    )


def _package(name: str, node: Node, problems: values.Problems) -> PackagePin:
    if not (node["file"] and node["sha256"]) and not node["url"].text.startswith("git+"):
        values.invalid(node, f"`{name}` lacks its `file` or its `sha256`", "", problems)
    flags = {key: node[key].flag for key in ("is_open", "is_guessed")}
    lists = {key: node[key].texts for key in ("needs", "requires")}
    return PackagePin(**node.as_text() | flags | lists)


def _wheel(node: Node) -> WheelFacts:
    def gpu_file(each: Node) -> GpuFile:
        units = {targets: int(count.text) for targets, count in each["units"].entries.items()}
        return GpuFile(each["file"].text, each["platform"].text, units, each["needed"].texts)

    return WheelFacts(
        version=node["version"].text,
        component=node["component"].text,
        is_main=node["is_main"].flag,
        gpu_code=tuple(map(gpu_file, node["gpu_code"].items)),
        problems=tuple(WheelProblem(**each.as_text()) for each in node["problems"].items),
    )


def _base(node: Node, problems: values.Problems) -> BasePin:
    if not parse_image(node["image"].text):
        values.invalid(node["image"], "this is not an image name", "", problems)
    values.read_distro(node["os"], problems)
    flags = {key: node[key].flag for key in ("inspected", "nvcc")}
    return BasePin(**node.as_text() | flags | {"cpu_targets": node["cpu_targets"].texts})


def _check_pin(name: str, node: Node, problems: values.Problems) -> None:
    is_own = bool(node["asked_options"]["build"])
    if is_own or is_built_in(name):
        schema = own_schema() if is_own else component_schema(name)
        for options in filter(None, (node["options"], node["asked_options"])):
            validate(_as_written(options, schema), schema, problems)
    elif node["route"].text != "base":
        problems.append(error("unknown-key", f"there is no component `{name}`", node.key_location))
    if node["version"] and not is_own and not node["version"].text[:1].isdigit():
        values.invalid(node["version"], "this is not a version", "", problems)


def _pin(node: Node) -> Pin:
    fields: dict[str, Any] = node.as_text()
    downloads = {key: Download(**each) for key, each in fields.pop("downloads", {}).items()}
    return Pin(**fields, downloads=downloads)


def _as_written(options: Node, schema: Schema) -> Node:
    """A lock holds every option as text, also one that a spec gives as a flag or a number."""
    declared = schema["properties"]
    entries = {
        key: replace(node, quoted=declared.get(key, {}).get("type") not in ("boolean", "integer"))
        for key, node in options.entries.items()
    }
    return replace(options, value=entries)
