"""pip, uv and conda."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from stackc.detect.recipe.command import Command
from stackc.detect.recipe.image import (
    ContextCopy,
    Image,
    ListedPackage,
    RecipeSoftware,
    Requirements,
    Unread,
    WrittenFile,
)
from stackc.detect.recipe.recognise.builds import as_part, build, extension_archs
from stackc.detect.recipe.recognise.downloads import add_clone
from stackc.detect.recipe.recognise.names import part_of, usual_prefix
from stackc.detect.recipe.text import Text

_PYTHON = re.compile(r"python[\d.]*|\0PYTHON\w*\x01")
_PIP = re.compile(r"pip[\d.]*|\0PIP\w*\x01")
_CONDAS = ("conda", "mamba", "micromamba")
# The commands that install what a lock or an environment file lists.
_FROM_LOCK = re.compile(
    r"(uv|poetry|pdm|pipenv|pixi|rye|conda-lock) (sync|install|add)|(uv|pixi) run|pip-sync"
    r"|uv pip sync|(conda|mamba|micromamba) env (create|update)"
)
# With these, `uv sync` installs another part of a lock, or another lock.
_OTHER_CHOICES = (
    "--all-extras", "--all-groups", "--package", "--only-group", "--only-dev", "--script",
    "--upgrade", "-U", "--upgrade-package", "--no-sources", "--dry-run",
)  # fmt: skip
INDEXES = ("-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links")
_WITH_VALUES = (
    *INDEXES, "-r", "--requirement", "-c", "--constraint", "-t", "--target", "--prefix", "-C",
    "--config-settings", "--global-option", "--build-option", "--trusted-host", "--python", "-p",
    "--no-binary", "--only-binary", "--timeout", "--retries", "--upgrade-strategy", "--cache-dir",
    "--index-strategy", "--root-user-action", "--progress-bar", "--torch-backend", "--override",
    "--default-index", "--directory", "--project", "-n", "--name", "--channel", "--file",
    "-w", "--wheel-dir",
)  # fmt: skip
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)(?:\[.*?\])?\s*(?:(===?|[=<>~!@;])\s*(.*))?", re.S)
_GIT_URL = re.compile(r"(?:[\w.\[\]-]+\s*@\s*)?git\+(.+?)(?:@([^@#:]+))?(#.*)?")
_WHEEL = r"(?:^|/)([A-Za-z]\w*)-(\d[^-/]*)-[^/]*\.whl"
_VARIANT = r"(?:\+|%2B|/)(cu\d{2,3}|cpu|xpu|rocm[\d.]+)(?:[/.]|$)"
_INDEX_VARIABLES = ("PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "UV_INDEX", "UV_EXTRA_INDEX_URL")
_TARGET_ENVIRONMENT = "(environment)"  # No variable can have this name.
_COMPONENTS = ("torch", "deepspeed")


def recognise(command: Command, image: Image) -> list[RecipeSoftware]:
    words = command.words
    if _PYTHON.fullmatch(command.name) and (module := command.option("-m")):
        words = command.words_from(module) or words
    inner = replace(command, words=words)
    tool, call = inner.name, inner.operands(_WITH_VALUES)
    if lock := _FROM_LOCK.match(" ".join([tool, *map(str, call)])):
        if lock[0] == "uv sync" and (synced := _synced_lock(inner, image)):
            image.add(synced)
        elif not inner.has("--no-sync", "--no-project", "--dry-run"):
            image.add(Unread(at=words[0], what=f"what `{lock[0]}` installs", is_python_lock=True))
        return []
    if tool == "uv" and call:
        words, variables = inner.words_from(call[0]), _as_for_pip(inner, image)
        inner = replace(inner, words=words, variables={**inner.variables, **variables})
    operands = inner.operands(_WITH_VALUES)
    action, names = operands[0].value if operands else "", operands[1:]
    is_pip = _PIP.fullmatch(inner.name)
    if inner.name == "venv" and not image.installed("python"):
        named = command.option("--python", "-p") or command.words[0]
        version = named.find(r"(?:^|python)(3\.\d+)")
        python = RecipeSoftware(at=words[0], name="python", written_version=version, route="system")
        python.paths = frozenset([command.path(action or ".venv")])
        image.install(python, words[0])
    elif is_pip and action == "install" and not inner.has("--dry-run"):
        _note_extensions(inner, image)
        return [] if _takes_built_wheels(inner, names, image) else _pip_install(inner, names, image)
    elif is_pip and action == "wheel" and inner.has("--no-deps"):
        # It counts as installed into that folder, and goes where a later install takes it.
        into = Text(inner.path(inner.option("-w", "--wheel-dir") or "."))
        inner = replace(inner, variables={**inner.variables, _TARGET_ENVIRONMENT: into})
        _note_extensions(inner, image)
        return _pip_install(inner, names, image)
    elif is_pip and action == "config" and len(names) == 3:  # set KEY VALUE
        key = names[1].value.rpartition(".")[2].upper().replace("-", "_")
        image.pip_config = {**image.pip_config, f"PIP_{key}": names[2]}
    elif is_pip and action == "download":
        return _unpacked_wheels(names, image)
    elif is_pip and action == "uninstall":
        for name in names:
            _uninstall(canonicalize_name(name.value), image)
    elif _PYTHON.fullmatch(inner.name) and action.endswith("setup.py"):
        _note_extensions(inner, image)
        return _from_folder(inner, inner.path(action + "/.."), image)
    elif inner.name in _CONDAS and action in ("install", "create"):
        return _conda_install(inner, names, image)
    elif tool in ("spack", "poetry", "pixi") and inner.has("install"):
        image.add(Unread(at=words[0], what=f"what `{tool}` installs"))
    return []


def _synced_lock(uv: Command, image: Image) -> Requirements | None:
    """Return the lock of the build context that `uv sync` installs, if stackc can follow that."""
    folder = uv.option("--project", "--directory") or Text(".")
    path, torch = uv.path(f"{folder.value}/uv.lock"), image.installed("torch")
    is_unclear = uv.has(*_OTHER_CHOICES) or uv.option(*_OTHER_CHOICES)
    for copied in (
        () if is_unclear or (torch and torch.route != "base") else image.each(ContextCopy)
    ):
        if (source := copied.source_of(path)) and os.path.isfile(copied.context / source):
            flags = {"extras": "--extra", "groups": "--group", "without": "--no-install-package"}
            step: dict[str, object] = {
                key: [each.value for each in uv.options(flag)] for key, flag in flags.items()
            }
            step["workspace"] = str(uv.has("--all-packages"))
            into = uv.variables.get("UV_PROJECT_ENVIRONMENT") or Text(f"{folder.value}/.venv")
            at, paths = Text.at("uv.lock", uv.words[0].start), frozenset([uv.path(into.value)])
            return Requirements(at=at, in_context=source, index={}, paths=paths, step=step)
    return None


def _as_for_pip(uv: Command, image: Image) -> dict[str, Text]:
    """Return the variables with which pip would install where uv does, and from where."""
    variables = uv.variables
    from_variable = variables.get("UV_DEFAULT_INDEX") or variables.get("UV_INDEX_URL")
    index = uv.option("--default-index") or from_variable
    if backend := uv.option("--torch-backend") or variables.get("UV_TORCH_BACKEND"):
        index = Text.at("/", backend.start) + backend
    found = {"PIP_INDEX_URL": index} if index else {}
    named = (uv.option("--python", "-p") or Text()).find(r"^(/.*?)(?:/bin/python[\d.]*)?$")
    python, here = image.installed("python"), uv.path(".venv")
    active = variables.get("VIRTUAL_ENV") or Text(here if python and here in python.paths else "")
    environment = named or (Text() if uv.has("--system") else active)
    return found | {_TARGET_ENVIRONMENT: environment}


def _takes_built_wheels(command: Command, words: list[Text], image: Image) -> bool:
    """Install what `pip wheel` has built, and return whether that is all that the command names."""
    if len(words) != 1:
        return False
    links = command.option("-f", "--find-links") if command.has("--no-index") else None
    if not (folder := links or words[0].find(r"(.*)/\*\.whl$")):
        return False
    held = (*image.software(), *image.each(ListedPackage))
    built = [each for each in held if command.path(folder) in each.paths and not each.is_gone]
    for each in built:
        each.paths |= _site_packages(command)
    return bool(built)


def _pip_install(command: Command, words: list[Text], image: Image) -> list[RecipeSoftware]:
    for file in command.options("-r", "--requirement"):
        if file.value.endswith(".toml"):
            image.add(Unread(at=file, what=f"the lock `{file}`", is_python_lock=True))
            continue
        if written := [
            each for each in image.each(WrittenFile) if command.path(file) in each.paths
        ]:
            words = [*words, *written[-1].at.split(r"(?m)^[\w.-]+==\S+")]
            continue
        sources = (copied.source_of(command.path(file)) for copied in image.each(ContextCopy))
        in_context = next(filter(None, sources), None)
        index, paths = _index_of(command, image), _site_packages(command)
        image.add(Requirements(at=file, in_context=in_context, index=index, paths=paths))
    found = []
    for word in words:
        if match := _GIT_URL.fullmatch(word.value):
            ref = word.group(match, 2) if match[2] else None
            clone = add_clone(word.group(match, 1), ref, "", image)
            if part := part_of(clone.name, word.value.partition("subdirectory=")[2]):
                as_part(clone, part)
            clone.folder, clone.paths = None, _site_packages(command)
            found.append(image.install(clone, word))
        elif wheel := re.search(_WHEEL, word.value):
            pin = word.group(wheel, 1) + Text.at("==", word.start) + word.group(wheel, 2)
            found += _require(pin, command, image)
        elif re.match(r"[./~]|[\w.-]+/", word.value):
            found += _from_folder(command, command.path(word.value.partition("[")[0]), image)
        else:
            found += _require(word, command, image)
    return found


def _unpacked_wheels(words: list[Text], image: Image) -> list[RecipeSoftware]:
    """NVIDIA's wheel is downloaded, and not installed, in order to be unpacked as the library."""
    found = []
    for word in words:
        match = re.match(r"nvidia[-_](nccl|nvshmem)[-_]cu\d+==(\d+\.\d+\.\d+)", word.value)
        if match:
            software = RecipeSoftware(at=word, name=match[1], route="wheel")
            software.written_version = word.group(match, 2)
            software.paths = frozenset([usual_prefix(match[1])])
            found.append(image.install(software, word))
    return found


def _note_extensions(command: Command, image: Image) -> None:
    """Whatever pip compiles against torch is for these."""
    for archs in filter(None, extension_archs(command)):
        extensions = RecipeSoftware(at=command.words[0], archs=archs, paths=_site_packages(command))
        extensions.route = "repository"
        image.install(extensions, command.words[0])


def _site_packages(command: Command) -> frozenset[str]:
    if into := command.variables.get(_TARGET_ENVIRONMENT):
        return frozenset([into.value])
    program, path = command.words[0].value, command.variables.get("PATH", Text()).value
    folders = [program.rpartition("/")[0], *path.split(":")]
    own = (f for f in folders if f.endswith("/bin") and re.search(r"env|conda|mamba|forge", f))
    return frozenset([next(own, "/usr/local/bin").removesuffix("/bin")])


def _from_folder(command: Command, folder: str, image: Image) -> list[RecipeSoftware]:
    found = build(command, folder, image, may_guess=False)
    for software in found:
        software.paths |= _site_packages(command)
    return found


def _uninstall(name: str, image: Image) -> None:
    image.remove(p for p in image.each(ListedPackage) if p.is_python and p.name == name)
    image.remove(s for s in image.software() if name in _COMPONENTS and s.name == name)


def _require(word: Text, command: Command, image: Image) -> list[RecipeSoftware]:
    match = _REQUIREMENT.fullmatch(word.value)
    if not match:
        if not word.is_known:
            image.add(Unread(at=word, what=f"the Python package `{word}`"))
        return []
    name, paths = canonicalize_name(match[1]), _site_packages(command)
    upgrades = command.has("-U", "--upgrade", "--force-reinstall")
    present = image.installed(name) if name in _COMPONENTS else None
    held = present or any(p.name == name and not p.is_gone for p in image.each(ListedPackage))
    if held and not match[2] and not upgrades:
        return []
    _uninstall(name, image)
    if name not in _COMPONENTS:
        index = _index_of(command, image)
        image.add(ListedPackage(at=word, name=name, is_python=True, index=index, paths=paths))
        return []
    software = RecipeSoftware(at=word, name=name, route="repository", paths=paths)
    if match[2] in ("==", "==="):
        software.written_version = word.group(match, 3).find(r"^(.*?)(?:[+;]|%2B|$)")
    if name == "torch":
        variant = word.find(_VARIANT)
        software.details = {"variant": variant.value} if variant else _index_of(command, image)
    return [image.install(software, word)]


def _index_of(command: Command, image: Image) -> dict[str, str]:
    variables = {**image.pip_config, **command.variables}
    main = command.option("-i", "--index-url") or variables.get("PIP_INDEX_URL", Text())
    if variant := main.find(_VARIANT):
        return {"variant": variant.value}
    further = [*command.options(*INDEXES), *(variables.get(n, Text()) for n in _INDEX_VARIABLES)]
    return index_details([index.value for index in (main, *further) if index])


def index_details(indexes: Sequence[str]) -> dict[str, str]:
    """Return the build of torch that pip may find in these, beside those of its default index."""
    named = re.search(_VARIANT, "/".join(indexes))
    return {"index": named[1] if named else "other"} if indexes else {}


def _conda_install(command: Command, words: list[Text], image: Image) -> list[RecipeSoftware]:
    prefix = command.option("-p", "--prefix")
    paths = frozenset([command.path(prefix)]) if prefix else _site_packages(command)
    for file in command.options("-f", "--file"):
        image.add(Unread(at=file, what=f"the environment in `{file}`", is_python_lock=True))
    if not image.installed("conda") and command.name == "micromamba":
        fetched = (s for s in image.software() if s.name == "conda")
        conda = next(fetched, None) or RecipeSoftware(at=command.words[0], name="conda")
        conda.route, conda.paths = "installer", conda.paths | paths
        image.install(conda, command.words[0])
    pins = {}
    for word in words:
        if match := re.fullmatch(r"(?:[\w/.-]+::)?([\w.-]+)(?:==?([^=]*).*|[<>].*)?", word.value):
            pins[match[1]] = word, word.group(match, 2) if match[2] else None
    found = []
    for package, name in (("pytorch", "torch"), ("python", "python")):
        if package in pins:
            word, version = pins[package]
            software = RecipeSoftware(at=word, name=name, route="repository", paths=paths)
            software.written_version = version
            found.append(image.install(software, word))
    if "pytorch" in pins:
        channel = next(iter(command.options("-c", "--channel")), None)
        found[0].details["channel"] = channel.value if channel else "defaults"
        toolkit = pins.get("pytorch-cuda", pins.get("cudatoolkit", (None, None)))[1]
        if toolkit and re.fullmatch(r"\d+\.\d+", toolkit.value):
            found[0].details["variant"] = "cu" + toolkit.value.replace(".", "")
    return found
