"""Builds and installers, which turn sources into installed software, and their GPU targets."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from stackc.catalog import BUILT_IN
from stackc.detect.recipe.command import Command
from stackc.detect.recipe.image import Image, ListedPackage, RecipeSoftware, Unread, covers
from stackc.detect.recipe.recognise.names import ARCHIVE, named_in, package_component, part_of
from stackc.detect.recipe.text import Text

_BUILDERS = ("make", "gmake", "cmake", "cmake3", "ninja", "meson", "nvcc", "debuild", "rpmbuild")
_PREPARERS = ("autoreconf", "patch", "libtoolize")
_PROVISIONERS = re.compile(r"ansible-(playbook|pull)|puppet|chef-solo|salt-call|eb|nix(-env)?|guix")
_COMPILER_VARIABLES = ("CC", "CXX", "FC", "CFLAGS", "CXXFLAGS")
_INSTALLERS = {"efa_installer.sh": "efa", "mlnxofedinstall": "mlnx_ofed"}
_PREFIX = re.compile(r"(?:--prefix|prefix|PREFIX|-DCMAKE_INSTALL_PREFIX(?::PATH)?|BUILDDIR)=(.+)")
# What lies in a `bin`, with or without a version in its name, or an interpreter anywhere.
_PROGRAM = re.compile(r".*/s?bin/[^/.]+(\.\d[^/.]*)*|.*/(python|pypy|pip|perl|ruby|node)[\d.]*t?")
_EFA_FLAGS = {
    "minimal": ("--minimal", "-m"),
    "skip_plugin": ("--skip-plugin",),
    "skip_mpi": ("--skip-mpi",),
}
_NVCC_FLAGS = re.compile(r"gencode|generate-code|(^|[\s=])--?(gpu-)?arch(itecture)?[= ]sm_", re.I)
_CMAKE_LIST = r"^-DCMAKE_CUDA_ARCHITECTURES(?::\w+)?=(.*)"


def recognise(command: Command, image: Image) -> list[RecipeSoftware]:
    program = command.words[0]
    if command.name in _INSTALLERS:
        return [_run_installer(command, _INSTALLERS[command.name], image)]
    if _PROVISIONERS.fullmatch(command.name):
        image.add(Unread(at=program, what=f"what `{command.name}` installs"))
        return []
    if command.name in _BUILDERS or command.name in _PREPARERS:
        folder = command.option("-C", "--directory", "-S", "--build", "--install") or "."
        return build(command, command.path(folder), image)
    if "/" not in program.value or _PROGRAM.fullmatch(program.value):
        return []
    path = command.path(program)
    for software in image.software():
        if path in software.paths and software.url:  # A downloaded installer.
            software.route = "installer"
            software.paths |= {command.path(command.option("-p") or "/usr")}
            return [image.install(software, program)]
    found = build(command, posixpath.dirname(path), image, may_guess="configure" in command.name)
    if not found and not re.match(r"configure|autogen|bootstrap", command.name):
        image.add(Unread(at=program, what=f"the script `{posixpath.basename(str(program))}`"))
    return found


def build(
    command: Command, folder: str, image: Image, *, may_guess: bool = True
) -> list[RecipeSoftware]:
    """The command builds whatever lies in the folder."""
    software = _sources_in(folder, command.words[0], image, may_guess=may_guess)
    if not software:
        software = RecipeSoftware(at=command.words[0], folder=folder, paths=frozenset([folder]))
        _note_archs(command, software)
        return [image.install(software, command.words[0])] if software.archs else []
    if part := part_of(software.name, posixpath.basename(folder)):
        software = image.add(as_part(replace(software, folder=folder, installed_at=None), part))
    software.folder = software.folder or folder
    software.paths |= {software.folder}
    _note_archs(command, software)
    _note_destination(command, software)
    if re.match(r"configure|cmake", command.name) and not command.has("--build", "--install"):
        stated = ((name, command.variables.get(name)) for name in _COMPILER_VARIABLES)
        variables = [Text.at(f"{name}=", value.start) + value for name, value in stated if value]
        software.flags = (*command.arguments, *variables)
    elif command.name == "make":
        software.settings += tuple(w for w in command.arguments if re.match(r"\w+=", w.value))
    if command.name in _PREPARERS or command.has("clean", "distclean", "uninstall"):
        return [software]
    return [image.install(software, command.words[0])]


def as_part(software: RecipeSoftware, name: str) -> RecipeSoftware:
    """Make it another component of its sources, of which only a commit can tell the release."""
    software.name, written = name, software.written_version
    is_known = written and BUILT_IN.package(name).release_at(written.value, BUILT_IN)
    software.written_version = written if is_known else None
    return software


def _sources_in(folder: str, at: Text, image: Image, *, may_guess: bool) -> RecipeSoftware | None:
    known = [s for s in image.software() if s.route == "source" and not s.is_gone]
    unplaced = [s for s in known if not s.folder]
    inside = [s for s in known if s.folder and covers(s.folder, folder)]
    found = max(inside, key=lambda software: len(software.folder or ""), default=None)
    parts = folder.split("/")
    for depth in range(len(parts), len(((found and found.folder) or "").split("/")) - 1, -1):
        root = "/".join(parts[:depth])
        name, version = named_in(Text.at(root, at.start))
        named = [s for s in unplaced if (name and s.name == name) or root in s.paths]
        if named and (not found or found.folder != root):
            named[0].folder = root
            return named[0]
        if name and version and not (found and found.name):
            # The archive had another name, or came from the build context.
            found = found or image.add(RecipeSoftware(at=at, folder=root))
            found.name, found.written_version = name, version
            return found
    if found or not may_guess or not known:
        return found
    # An archive may unpack to any name, and a build may be beside its sources.
    newest = known[0]
    is_archive = newest.url and re.search(ARCHIVE, newest.url.value) and not newest.folder
    is_beside = posixpath.basename(folder).startswith("build")
    # Once it has been built somewhere else, this is the build of something unknown.
    is_beside &= not newest.installed_at or folder in newest.paths
    newest.paths |= {folder} if is_beside else set()
    return newest if is_archive or is_beside else None


def _note_destination(command: Command, software: RecipeSoftware) -> None:
    stated = [match[1] for word in command.arguments if (match := _PREFIX.fullmatch(word.value))]
    given = command.option("--prefix") or command.variables.get("PREFIX")
    if stated or (given and not software.prefix):
        software.prefix = command.path(stated[-1] if stated else given or "")
    is_script = "/" in command.words[0].value and not re.match("configure|autogen", command.name)
    if is_script or any(re.search(r"(^|[-_.])install\b", word.value) for word in command.arguments):
        root = next((w.value[8:] for w in command.arguments if w.value.startswith("DESTDIR=")), "")
        software.paths |= {command.path(root + (software.prefix or "/usr/local"))}
    elif command.has_match("BUILDDIR=.*"):
        software.paths |= {software.prefix or ""}


def _run_installer(command: Command, name: str, image: Image) -> RecipeSoftware:
    program = command.words[0]
    # Two branches may each run the one installer.
    routes = ("source", "installer")
    fetched = (s for s in image.software() if s.name == name and s.route in routes)
    software = next(fetched, None) or RecipeSoftware(at=program, name=name)
    folder = posixpath.dirname(command.path(program))
    named, version = named_in(program.find(r"(.*)/") or program)
    if not version:
        named, version = named_in(Text.at(folder, program.start))
    if not software.version and named == name:
        software.written_version = version or software.written_version
    software.route, software.folder = "installer", folder
    software.paths |= {folder, "/opt/amazon/efa" if name == "efa" else "/usr"}
    if name == "efa":
        for verbs in image.software():  # The installer's own take their place.
            verbs.is_gone |= verbs.name == "rdma_core" and verbs.route == "system"
        for package in image.each(ListedPackage):
            package.is_gone |= package_component(package.name) == "rdma_core"
        software.details = {key: "1" for key, flags in _EFA_FLAGS.items() if command.has(*flags)}
        if (mpi := command.option("--mpi")) and mpi.value == "openmpi5":
            software.details["mpi"] = mpi.value
    return image.install(software, program)


def _note_archs(command: Command, software: RecipeSoftware) -> None:
    arguments = Text.join(command.arguments, " ")
    found: list[Text] = []
    for word in command.arguments:
        if listed := word.find(_CMAKE_LIST):
            found += _cmake_archs(listed)
    if command.name.startswith("cmake") and not found and not software.archs:
        found += _cmake_archs(command.variables.get("CUDAARCHS", Text()))
    if _NVCC_FLAGS.search(arguments.value):
        found += _nvcc_archs(arguments)
    elif software.name in ("nccl", "nccl_tests") and "NVCC_GENCODE" in command.variables:
        found += _nvcc_archs(command.variables["NVCC_GENCODE"])
    software.is_conditional |= bool(found) and not command.is_certain
    if any(not arch.is_known for arch in found):
        software.archs_are_known = False
    software.archs = tuple(dict.fromkeys([*software.archs, *found]))


def extension_archs(command: Command) -> Iterator[tuple[Text, ...]]:
    """Yield the list in torch's variable, and in each extension's own."""
    yield torch_archs(command.variables.get("TORCH_CUDA_ARCH_LIST", Text()))
    for name in filter(None, (each.arch_variables.get("cuda") for each in BUILT_IN.packages)):
        entries = command.variables.get(name, Text()).split(r"[^;\s]+")
        if all(re.fullmatch(r"\d{2,3}[af]?", entry.value) for entry in entries):
            yield tuple(_named("sm", entry) for entry in entries)


def torch_archs(listed: Text) -> tuple[Text, ...]:
    """Those of a TORCH_CUDA_ARCH_LIST; none if it has a name such as `Ampere`, or a gap."""
    found = []
    for entry in listed.split(r"[^;\s]+"):
        match = re.fullmatch(r"(\d{1,2})\.(\d[af]?)(\+PTX)?", entry.value)
        if not match:
            return ()
        number = Text.at(match[1] + match[2], entry.start)
        found += [_named(kind, number) for kind in ("sm", "compute")[: 2 if match[3] else 1]]
    return tuple(found)


def _named(kind: str, number: Text) -> Text:
    return Text.at(f"{kind}_{number.value}", number.start)


def _nvcc_archs(flags: Text) -> Iterator[Text]:
    if re.search(r"(GENCODE=|gencode[= ]|sm_|compute_|_\d+[af]? )\0", flags.value):
        yield Text.unknown("", flags.start)
    for code in flags.split(r"""code=["'\\\[]*(?:(?:sm|compute)_\d+[af]?,?)+"""):
        yield from code.split(r"(?:sm|compute)_\d+[af]?")
    # nvcc's shorthand gives both the machine code and the PTX.
    for short in flags.split(r"-(?:gpu-)?arch(?:itecture)?[= ]sm_\d+[af]?"):
        number = short.find(r"sm_(.*)") or short
        yield from (_named("sm", number), _named("compute", number))


def _cmake_archs(listed: Text) -> Iterator[Text]:
    for entry in listed.split(r"[^;\s]+"):
        match = re.fullmatch(r"(\d{2,3}[af]?)(-real|-virtual)?", entry.value)
        if not match:  # Such as `native` or `all`.
            yield Text.unknown("", entry.start)
            continue
        kinds = {"-real": ["sm"], "-virtual": ["compute"]}.get(match[2], ["sm", "compute"])
        yield from (_named(kind, entry.group(match, 1)) for kind in kinds)
