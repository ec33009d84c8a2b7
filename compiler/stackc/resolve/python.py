"""What a stack asks of pip and of micromamba, as one request for each."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from stackc import versions
from stackc.diagnostics import Location
from stackc.hashes import digest
from stackc.markers import marker_holds
from stackc.model.component import with_role
from stackc.model.distro import system_of
from stackc.model.python import EnvironmentRequest, Open, PipCall, key_of_url
from stackc.model.stack import Stack
from stackc.model.steps import Copy, Index, Pip, Requirement, Script, Step
from stackc.model.value import Setting
from stackc.sdk.build import Build
from stackc.sdk.pip import has_own_python

_INDEX_VARIABLES: Mapping[str, Literal["index", "extra", "links"]] = {
    "PIP_INDEX_URL": "index",
    "PIP_EXTRA_INDEX_URL": "extra",
    "PIP_FIND_LINKS": "links",
}
# The other variables of pip's that decide what it takes.
_CHOOSING = re.compile(r"PIP_(CONFIG_FILE|CONSTRAINT|NO_(INDEX|BINARY|DEPS)|ONLY_BINARY|PRE)")
_CONFIGURES_PIP = re.compile(r"pip\.conf|pip3? config .*(index|find.links)")
_OPTION = re.compile(r"--pre|--(only|no(?!.*:))-binary[=\s]+([\w.,-]+|:all:)")
_NAMED_BY_URL = re.compile(r"[#&]egg=([\w.-]+)|/(\w+)-[^/]+\.whl(?:#.*)?$")


@dataclass(frozen=True)
class PythonRequest:
    """All calls of pip in a build, in their order, and the image that they are for."""

    calls: Sequence[PipCall]
    version: str | None  # X.Y. None where only the base's files can tell.
    is_assumed: bool
    arch: str
    glibc: str
    under: Sequence[str]  # what stands for the packages that are there before the first call

    @property
    def asked(self) -> tuple[str, ...]:
        """What a lock records, to notice a change. An order or a comment is none."""
        lines = [f"for {self.arch} with glibc {self.glibc}", *self.under]
        lines += [f"for Python {self.version}"] if self.version else []
        for call in self.calls:
            lines += (each.text + " --no-deps" * call.no_deps for each in call.requirements)
            lines += (f"{each.text} as a constraint" for each in call.constraints)
            lines += (f"{each.kind} {key_of_url(each.url)}" for each in call.indexes)
            lines += (f"{project} from source" for project in call.from_source)
            lines += (f"{project} as a wheel" for project in call.only_wheels)
            lines += ["with pre-releases"] * call.takes_prereleases
            allowed = [digits for listed in call.hashes.values() for digits in listed]
            lines += [f"hashes {digest(sorted(allowed))}"] if allowed else []
            lines += (f"without {project}" for project in call.excluded)
            lines += [f"the stack's own {call.replaced}"] if call.replaced else []
            given = [" ".join([pin.text, *files.values()]) for pin, files in call.given.items()]
            lines += [f"pins {digest(given)}"] if given else []
        return tuple(sorted({*lines}))

    @property
    def open(self) -> list[Open]:
        return [each for call in self.calls for each in call.open]

    def applies(self, requirement: Requirement, python: str) -> bool:
        parsed = requirement.parsed
        return not parsed or marker_holds(parsed.marker, self.arch, python) is not False


def glibc_of(stack: Stack) -> str:
    """A system that the catalog lacks is newer than any wheel asks for."""
    return str(system_of(stack.base.os, stack.catalog).get("glibc", "2.28"))


def python_request(stack: Stack) -> PythonRequest | None:
    """Return None if the build never calls pip. The stack must have upstream's addresses."""
    own = with_role(stack.own_components, ["python-package"], stack.catalog)
    builds = (Build(each, stack) for each in own if each.installs)
    calls = [*_of_steps(stack.contents.setup, stack, ())]
    calls += filter(None, (build.package.pip_call(build) for build in builds))
    calls += [_of_pip(Pip(stack.contents.pip), stack, ())] if stack.contents.pip else []
    steps = sorted(stack.contents.steps, key=lambda s: stack.stages == 2 and not s.in_build_stage)
    calls += _of_steps(steps, stack, stack.contents.env)
    if at := next(_configuring_pip(stack), None):
        reason = "the build changes pip's configuration, which stackc does not read"
        fix = "name the index as `mirrors.pip_index` in the site file, or as a step's `index`"
        left = [Open("what pip installs", reason, at, fix)]
        calls = [PipCall(call.key, open=left) for call in calls]
    python = stack.components.get("python")
    solved = (pin.version for pin in stack.environment if pin.name == "python")
    assumed = python.options.get("assumed") if python else None
    version = next(solved, None) or (python and python.version) or assumed
    series = versions.series(version) if version else None
    facts = series, bool(assumed), stack.arch, glibc_of(stack), [*_under(stack)]
    return PythonRequest(calls, *facts) if calls else None


def uses_python_of_base(stack: Stack) -> bool:
    return not any(map(has_own_python, stack.chain))


def removed_projects(stack: Stack) -> list[str]:
    """Return those that the base has lost before pip installs anything."""
    return sorted({n for each in stack.chain for n in each.contents.removed_from_base.projects})


def _under(stack: Stack) -> Iterator[str]:
    if uses_python_of_base(stack):
        base = stack.all_pins.base
        yield f"on the base {digest([base.image, base.digest or ''])}"
        yield from (f"without the base's {name}" for name in removed_projects(stack))
    held = [pin.sha256 for each in stack.chain for pin in each.environment]
    held += (f"{n} {v}" for each in stack.chain[:-1] for n, v in each.python_versions.items())
    yield from [f"on the packages {digest(held)}"] if held else []


def _configuring_pip(stack: Stack) -> Iterator[Location]:
    for step in (step for each in stack.chain for step in each.contents.all_steps):
        action = step.action
        text = f"{action.source} {action.destination}" if isinstance(action, Copy) else ""
        if _CONFIGURES_PIP.search(action.text if isinstance(action, Script) else text):
            yield step.location


def _of_steps(steps: Iterable[Step], stack: Stack, env: Sequence[Setting]) -> Iterator[PipCall]:
    for step in steps:
        if isinstance(step.action, Pip):
            is_left_behind = stack.stages == 2 and step.in_build_stage and not has_own_python(stack)
            yield replace(_of_pip(step.action, stack, env), lasts=not is_left_behind)


def _of_pip(pip: Pip, stack: Stack, env: Sequence[Setting]) -> PipCall:
    if pip.lock:
        given = {pin: pip.lock.hashes[pin] for pin in pip.listed}
        return PipCall(pip.requirements, given=given, has_own_hashes=True)
    settings = {each.name: each for each in (*env, *stack.contents.build_env, *pip.env)}
    indexes = [*pip.indexes]
    for name, kind in _INDEX_VARIABLES.items():
        indexes += (Index(url, kind) for url in settings.get(name, Setting("", ())).literal.split())
    named = {each: _named(each) for each in pip.requirements}
    if reason := _why_open(settings, indexes):
        fix = "write plain requirements, with an `index` if they need one"
        places = [each.location for each in pip.requirements] or [stack.base.location]
        return PipCall(pip.requirements, open=[Open("this step", reason, places[0], fix)])
    options = {each: _OPTION.fullmatch(each.text) for each in pip.other_lines}
    unknown = (*(o for o in options if not options[o]), *(r for r in pip.listed if not named[r]))
    if line := next(iter(unknown), None):
        reason = f"its requirements file has `{line.text}`"
        fix = "remove that line, or give it a step of its own"
        return PipCall(pip.requirements, open=[Open("this step", reason, line.location, fix)])

    def projects_after(option: str) -> list[str]:
        texts = (each[2] for each in options.values() if each and each[1] == option)
        return [canonicalize_name(name) for text in texts for name in text.split(",")]

    unnamed = (each for each in pip.packages if not named[each])
    reason, fix = "it is a path, or a URL without a name", "write `NAME @ URL`, or `build: pip`"
    return PipCall(
        pip.requirements,
        requirements=[*filter(None, named.values())],
        constraints=pip.constraints,
        indexes=indexes,
        no_deps=pip.no_deps,
        ignore_installed=pip.ignore_installed,
        from_source=["mpi4py"] * stack.holds("mpi") + projects_after("no"),
        only_wheels=projects_after("only"),
        takes_prereleases=any(each.text == "--pre" for each in options),
        hashes=pip.listed_hashes,
        open=[Open(f"`{each.text}`", reason, each.location, fix) for each in unnamed],
        has_own_hashes=bool(pip.listed_hashes),
    )


def _why_open(settings: Mapping[str, Setting], indexes: Sequence[Index]) -> str:
    for name, setting in settings.items():
        if _CHOOSING.fullmatch(name) or (name in _INDEX_VARIABLES and setting.references):
            return f"only the build knows what {name} makes pip take"
    if any("://" not in each.url or each.url.startswith("file:") for each in indexes):
        return "it takes wheels from a folder of the image"
    return ""


def _named(requirement: Requirement) -> Requirement | None:
    """Return it with its project's name, unless it is something that only the build can get."""
    parsed, text = requirement.parsed, requirement.text
    url = (parsed.url or "") if parsed else text
    if "${" in text or (url and not re.match(r"(git\+)?https?://|git\+ssh://", url)):
        return None
    if parsed:
        return None if text.endswith((".whl", ".tar.gz", ".zip")) and not url else requirement
    match = _NAMED_BY_URL.search(unquote(text))
    return replace(requirement, text=f"{match[1] or match[2]} @ {text}") if match else None


def environment_request(stack: Stack) -> EnvironmentRequest | None:
    own = with_role(stack.own_components, ["python-environment"], stack.catalog)
    builds = (Build(each, stack) for each in own if each.installs)
    return next(filter(None, (build.package.environment(build) for build in builds)), None)


def environment_asked(request: EnvironmentRequest, stack: Stack, folder: Path) -> tuple[str, ...]:
    """Return what a lock records, to notice a change. `folder` is the spec's."""
    channels = " ".join(key_of_url(each) if "://" in each else each for each in request.channels)
    lines = [f"for {stack.arch} with glibc {glibc_of(stack)}", f"from {channels or 'its channels'}"]
    lines += sorted(
        re.sub(r"\S+://\S+(?=::)", lambda m: key_of_url(m[0]), p) for p in request.packages
    )
    if request.file:
        text = ""
        with suppress(OSError):  # Its absence is reported with the build's other files.
            text = (folder / request.file).read_text("utf-8-sig", "replace")
        lines.append(f"{request.file} {digest(re.sub('(?m)(^|[ ])#.*', '', text).split())}")
    return tuple(lines)
