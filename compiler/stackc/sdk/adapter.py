"""The one place that touches hpccm's global state."""

import logging
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import hpccm.config
from hpccm.common import container_type
from packaging.version import Version

from stackc.model.distro import Distro
from stackc.model.plan import CopyFromBuild, Instruction, Shell
from stackc.model.value import Reference, Setting
from stackc_recipes import _parts as parts
from stackc_recipes._system import call, install_commands, names_of

_LOCK = threading.RLock()
_HPCCM_FOLDER = hpccm.__path__[0]
# hpccm does not know Debian; this is the Ubuntu with the same package names.
_UBUNTU_FOR_DEBIAN = {10: 18, 11: 20, 12: 22}


def _hpccm_distro(os: Distro) -> str:
    if os.name == "debian":
        return f"ubuntu{_UBUNTU_FOR_DEBIAN.get(os.major, 24)}"
    if os.name == "ubuntu":
        return f"ubuntu{min(os.major // 2 * 2, 26)}"
    major = 9 if os.name == "amzn" else min(os.major, 10)
    return "centos7" if major == 7 else f"rockylinux{major}"


@contextmanager
def configured(os: Distro, arch: str) -> Iterator[list[str]]:
    """Blocks read hpccm's globals, so they are built and read inside this.

    Yields the warnings that they log, which are kept from standard error.
    """
    warnings: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        is_hpccms = record.pathname.startswith(_HPCCM_FOLDER)
        warnings.extend([record.getMessage()] if is_hpccms else [])
        return not is_hpccms

    with _LOCK:
        logging.root.addFilter(keep)
        saved = {name: value for name, value in vars(hpccm.config).items() if name[:2] == "g_"}
        try:
            hpccm.config.g_ctype = container_type.BASH
            hpccm.config.g_cpu_target = None
            hpccm.config.g_singularity_version = Version("3.6")
            hpccm.config.g_singularity_tmp_fallback = True
            hpccm.config.set_working_directory(parts.WORK_DIR)
            hpccm.config.set_cpu_architecture(arch)
            hpccm.config.set_linux_distro(_hpccm_distro(os))
            yield warnings
        finally:
            logging.root.removeFilter(keep)
            vars(hpccm.config).update(saved)


class PartReader:
    """Reads blocks' parts into instructions. One serves one stage, and installs nothing twice.

    Prefixes wait for `search_paths`, which sets them all at once. Until then, a step that compiles
    names those that it depends on.
    """

    def __init__(self) -> None:
        self._installed: set[str] = set()
        self._prefixes: list[parts.Prefix] = []
        self._registrations: list[str] = []

    def read(self, block_parts: Iterable[parts.Part]) -> tuple[Instruction, ...]:
        return tuple(found for part in block_parts if (found := self._instruction(part)))

    def compiling(self, part: parts.Run, under: Collection[parts.Part]) -> Shell:
        """Return a step that uses those of the waiting prefixes which are among `under`."""
        used = [each.path for each in self._prefixes if each in under]
        use = [call("stackc_use", used)] if used else []
        prelude, self._registrations = (*self._registrations, *use), []
        return replace(_shell(part), prelude=prelude)

    def search_paths(self) -> list[Instruction]:
        """Return what puts the waiting prefixes in place."""
        folders: dict[str, list[str]] = {}
        for path in (path for prefix in self._prefixes for path in prefix.search_paths):
            folders.setdefault(path.name, [])[:0] = path.folders
        register = [Shell(tuple(self._registrations))] if self._registrations else []
        self._prefixes, self._registrations = [], []
        return [*register, *self.read(parts.SearchPath(*each) for each in folders.items())]

    def _instruction(self, part: parts.Part) -> Instruction | None:
        match part:
            case parts.Packages():
                names = [name for name in names_of(part) if name not in self._installed]
                self._installed.update(names)
                commands = install_commands(parts.Packages.named(*names))
                return Shell(tuple(commands)) if commands else None
            case parts.Register():
                self._registrations += part.commands
            case parts.Prefix():
                self._prefixes.append(part)
            case parts.Run():
                return _shell(part)
            case parts.Variable():
                return Setting(part.name, (part.value,))
            case parts.SearchPath():
                folders = ":".join(part.folders)
                if part.name == "PATH":
                    return Setting("PATH", (f"{folders}:", Reference("PATH")))
                return Setting(part.name, (folders, Reference(part.name, tail=True)))
            case parts.Carry():
                return CopyFromBuild(part.path, part.to)
        return None


def _shell(part: parts.Run) -> Shell:
    inputs = tuple((file, parts.input_path(file)) for file in part.files)
    return Shell(tuple(part.commands), inputs=inputs)


def needs_search_paths(block_parts: Iterable[parts.Part]) -> bool:
    """Return whether the earlier components' search paths must be set before these parts."""
    kinds = (parts.Run, parts.SearchPath, parts.BuildWheel, parts.InstallWheel)
    return any(type(part) in kinds for part in block_parts)
