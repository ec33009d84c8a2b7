"""A first spec: for a host, from a recipe, or from a built image."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from stackc import pipeline, yaml_text
from stackc.actions.images.inspect import scan_for_host
from stackc.actions.lock.online import LookUps
from stackc.actions.lock.update import update_locks, write_locks
from stackc.config.targets import Inputs, load_target, load_targets
from stackc.detect.image import split_scheme
from stackc.detect.image.judge import as_inspected, judge_image
from stackc.detect.image.report import long_form
from stackc.detect.policy import Policy
from stackc.detect.recipe.draft import draft_spec
from stackc.detect.recipe.draft.plan import comment, review
from stackc.detect.recipe.recipe import BuildOptions
from stackc.diagnostics import Diagnostic, InputError, RefusedError, error, warning
from stackc.model.host import ABSENT, INBOX
from stackc.model.image import ImageRef, parse_image
from stackc.model.lock import BasePin
from stackc.model.machine import Machine
from stackc.products.gpus.cuda.models import geforce_of, lacks_nvidia
from stackc.resolve.lock.preferences import Relock
from stackc.sdk.hardware import all_platforms
from stackc.sdk.rule import Case
from stackc.system.net.download import Progress

_SILENT = Progress(lambda _: None, lambda *_: None)
_PLACEHOLDER = "registry.example/base:1"
# What the host's own fabric software cures.
_OF_THE_FABRIC = (
    "verbs-missing", "verbs-mismatch", "verbs-provider", "ofed-lockstep", "efa-missing",
    "efa-plugin-missing", "efa-lockstep", "slingshot-missing",
)  # fmt: skip


def first_spec(
    name: str, inputs: Inputs, host_as_written: str | None
) -> tuple[str, list[Diagnostic]]:
    """The spec's text and what `check` will say of it. Raises `RefusedError` if none passes."""
    machine = inputs.machine()
    with _saved(_text("draft", None, "auto", machine)) as path:
        target = pipeline.with_base(load_target(path, inputs))
    base, found = str(target.base.image), _without(path, pipeline.judge(target).diagnostics)
    if errors := [each for each in found if each.severity == "error"]:
        message = f"no stack fits {machine.the_host}; the nearest, on {base}, fails as follows"
        fix = "correct the profile, or write a spec by hand with `lockstep: compatible`"
        chains = [each for each in found if each.code == "no-version-fits"]
        raise RefusedError([error("no-version-fits", message, help=fix), *errors, *chains])
    return _text(name, host_as_written, base, machine), found


def _components(machine: Machine) -> tuple[bool, dict[str, str]]:
    """Whether the profile says enough for `fabric: host`, and the components."""
    has_cuda = not lacks_nvidia(machine)
    has_collectives = has_cuda or any(each.has_collectives for each in machine.platforms)
    on_efa = machine.has_fabric("efa")
    follows = machine.host_version("efa" if on_efa else "ofed") or (
        machine.stated("ofed") == INBOX and not on_efa
    )
    follows = follows or any(fabric.needs_no_version(machine) for fabric in machine.fabrics)
    bound = machine.host.binds if machine.host else ()
    components = {}
    if on_efa and not follows:
        components = {"efa": "auto", **({"aws_ofi_nccl": "auto"} if has_cuda else {})}
    elif machine.has_fabric("verbs") and not follows:
        components["rdma_core"] = "auto"
    if has_cuda and machine.host_version("gdrcopy") and not geforce_of(machine):
        components["gdrcopy"] = "host"
    if machine.has_fabric("verbs") and not on_efa:
        components["ucx"] = "auto"
    if all_platforms()["xpu"] in machine.platforms:
        components |= {"intel_gpu": "auto", "mpich": "auto"}
    # srun starts MPICH without PMIx.
    elif (machine.stated("pmix") == ABSENT and not on_efa) or "mpich" in bound:
        components["mpich"] = "auto"
    else:
        components["openmpi"] = "auto"
    if has_collectives:
        components |= {"nccl": "auto", "nccl_tests": "auto"}
    return bool(follows), components


def _text(name: str, host: str | None, base: str, machine: Machine) -> str:
    follows_host, components = _components(machine)
    lines = [
        "# `stackc check` judges this spec, and `stackc compile` prints its recipe.",
        "stackc: 1",
        f"name: {yaml_text.inline(name)}",
        *([f"host: {yaml_text.inline(host)}"] if host else []),
        f"base: {base}",
        *(["fabric: host"] if follows_host else []),
        "components:",
        *(f"  {component}: {version}" for component, version in components.items()),
        "  # torch: auto",
        "# packages: [git]",
        "# pip: [numpy]",
        "# steps:",
        "#   - copy: {from: train.py, to: /opt/app/train.py}",
    ]
    return "\n".join(lines) + "\n"


def from_recipe(
    path: Path, inputs: Inputs, options: BuildOptions, name: str, folder: Path
) -> tuple[str, list[Diagnostic]]:
    text, diagnostics, differences = draft_spec(path, inputs, options, name, folder)
    errors = (found for found in _trial(text, inputs) if found.severity == "error")
    refusals = [f"it does not compile yet: {found.message}" for found in errors]
    heading = [f"Drafted from {path.name}. Settle each REVIEW, then run `stackc check`."]
    if reasons := list(dict.fromkeys([*refusals, *differences])):
        heading.append("As it stands, it will NOT build the same image:")
        heading += (f"- {each}" for each in reasons)
        more = f", and {len(reasons) - 1} more at its top" * (len(reasons) > 1)
        message = f"the draft will not build the same image: {reasons[0]}{more}"
        diagnostics.append(warning("draft-review", message))
    return comment("\n".join(heading)) + "\n" + text, diagnostics


def from_image(
    image: str, inputs: Inputs, name: str, output: Path | None, progress: Progress
) -> tuple[str, list[Diagnostic], BasePin | None]:
    """Return the spec that adds what the host needs, and what it cannot mend.

    What a registry's image holds goes into a lock, if the spec is to be a file. So the spec stays
    true when its tag is changed. The last value is then for `lock_draft`.
    """
    pinned = _at_its_digest(image, inputs, progress) if output else None
    scan = scan_for_host(f"docker://{pinned}" if pinned else image, inputs, progress)
    verdict = judge_image(replace(scan, name=image), inputs.machine().host, Policy(()))
    problems = [found for found in verdict.diagnostics if found.severity != "note"]
    mended = [found for found in problems if found.code in _OF_THE_FABRIC]
    base = {key: value for key, value in long_form(scan).items() if value not in (None, "", {})}
    keys: dict[str, object] = {"stackc": 1, "name": name or "stack"}
    if inputs.host:
        keys["host"] = os.path.relpath(inputs.host, output.parent if output else Path())
    keys["base"], pin = {"image": _PLACEHOLDER} | base, None
    if pinned:
        keys["base"] = named = str(_registry_image(image))
        pin = replace(BasePin.of(named, as_inspected(scan)), digest=pinned.digest)
        inputs = _knowing(inputs, pin)
    keys |= {"user": scan.tree.user} if scan.tree.user not in ("", "root", "0") else {}
    choices = _additions(verdict.case) if mended and verdict.case else [{}]
    texts = [yaml_text.dump(keys | each) for each in choices]
    text, said = min(((each, _trial(each, inputs)) for each in texts), key=lambda t: _cost(t[1]))
    left = [found for found in problems if found not in mended]
    known = {"checksum-missing", *(each.code for each in left)}  # `lock --online` mends that.
    left += (found for found in said if found.code not in known)
    if "image" not in base:
        message = f"{image} does not tell a name that a build could start from"
        fix = "push it to a registry, and write that name as `base.image`"
        left.append(warning("draft-review", message, help=fix))
    marked = (review(f"{d.message}; {d.help}") for d in left if d.severity != "note")
    return "\n".join([comment(f"Drafted from {image}."), *marked, text]), left, pin


def lock_draft(path: Path, pin: BasePin, inputs: Inputs) -> None:
    """Write a first lock, with what was read of the base. A spec that is refused gets none."""
    try:
        targets = load_targets(path, _knowing(Inputs(site=inputs.site), pin))
    except InputError:  # `from_image` has reported it.
        return
    changes = update_locks(targets, Relock(), LookUps(_SILENT), all_hosts=True).changes
    for file, change in changes.items():
        hosts = change.new.items()
        new = {host: replace(e, base=replace(e.base, digest=pin.digest)) for host, e in hosts}
        write_locks({file: replace(change, new=new)})


def _registry_image(image: str) -> ImageRef | None:
    scheme, rest = split_scheme(image)
    return parse_image(rest.replace("#", "/", 1)) if scheme == "docker" else None


def _at_its_digest(image: str, inputs: Inputs, progress: Progress) -> ImageRef | None:
    """Return None for one that is in no registry. If the look-up fails, reading it says why."""
    if not (named := _registry_image(image)):
        return None
    site = inputs.site_of(inputs.machine().host)[0]
    digest = named.digest or LookUps(progress).digest_of(named, site)
    return replace(named, digest=digest) if digest else None


def _knowing(inputs: Inputs, pin: BasePin) -> Inputs:
    contents = pin.contents
    return replace(inputs, inspect_base=lambda *_: contents) if contents else inputs


def _additions(case: Case) -> list[dict[str, object]]:
    """Return the ways to give an image the host's fabric, the plainest first."""
    keys: dict[str, object] = {"fabric": "host"}
    components: dict[str, str] = {}
    is_stated = (
        fabric.needs_no_version(case) or case.stated(fabric.host_fact or "") not in (None, ABSENT)
        for fabric in case.fabrics
    )
    if not any(is_stated):
        components = {"efa" if case.has_fabric("efa") else "rdma_core": "auto"}
        keys = {"components": components}
    # A plugin that has to be compiled takes a toolkit, which a base of wheels lacks.
    return [keys, keys | {"stages": 2, "components": components | {"cuda_toolkit": "auto"}}]


def _cost(found: list[Diagnostic]) -> tuple[int, int]:
    unmended = (each.code in (*_OF_THE_FABRIC, "cuda-toolkit-missing") for each in found)
    return sum(each.severity == "error" for each in found), sum(unmended)


def _trial(text: str, inputs: Inputs) -> list[Diagnostic]:
    """Return what `check` will say of a draft, but for its places, since it has no file yet."""
    with _saved(text) as path:
        try:
            return _without(path, pipeline.judge(load_target(path, inputs)).diagnostics)
        except InputError as problem:
            return _without(path, problem.diagnostics)


@contextmanager
def _saved(draft: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draft.yaml")
        path.write_text(draft, encoding="utf-8")
        yield path


def _without(path: Path, found: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Drop the places in a draft's file, which is gone when they are shown."""
    return [
        replace(d, locations=tuple(at for at in d.locations if at.file != str(path))) for d in found
    ]
