"""Reading any of hpccm's blocks into parts, with downloads that are retried and checked."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from hpccm.building_blocks import apt_get, yum
from hpccm.building_blocks.base import bb_instructions
from hpccm.primitives import copy, environment, shell

from stackc_recipes._download import ARCHIVE_TOOLS, CLEAN_UP, UPSTREAM, Source
from stackc_recipes._from_source import NOTHING, shell_commands
from stackc_recipes._parts import (
    WORK_DIR,
    Block,
    Carry,
    Compile,
    Housekeeping,
    Packages,
    PackageSource,
    Part,
    Run,
    SearchPath,
    Variable,
)
from stackc_recipes._repository import REPOSITORY_TOOLS

# The commands that hpccm's templates write.
_WGET = re.compile(r"mkdir -p (\S+) && wget -q -nc (?:-O (\S+) )?-P \S+ (\S+)")
_UNTAR = re.compile(r"mkdir -p (\S+) && tar -x -f (\S+) -C \S+( -\w)?")
_CLONE = re.compile(
    r"mkdir -p \S+ && cd (\S+) && git clone (?:--depth=1 )?(?:--branch (\S+) )?(?:--recursive )?"
    r"\s*(\S+) (\S+) && cd -(?: && cd \S+ && git checkout (\S+) && cd -)?"
)
_KEY = re.compile(r"(?:wget -qO -|rpm --import) (\S+)(?: \| (?:apt-key add -|gpg .* -o (\S+)))?")
_REPOSITORY = re.compile(r'(?:echo "deb (?:\[.*\] )?|yum-config-manager --add-repo )(https?://\S+)')
# What stackc's own way of installing packages does too.
_PLAIN_INSTALL = re.compile(
    r"apt-get update|DEBIAN_FRONTEND=\S+ apt-get install -y --no-install-recommends \\\n"
    r"|yum install -y (\\\n|dnf-utils|centos-release-stream)|yum-config-manager --set-enabled"
    r"|rm -rf /var"
)
_HANDOVER = "/stackc-handover"


@dataclass
class Fetches:
    """What a block asks servers for."""

    files: list[str] = field(default_factory=list)
    checkouts: list[tuple[str, str | None]] = field(default_factory=list)  # with their refs
    key: str | None = None
    repository: str | None = None


def fetches_of(block: Any) -> Fetches:
    found = Fetches()
    for line in _lines(shell_commands(block)):
        if match := _WGET.fullmatch(line):
            found.files.append(match[3].replace("\\", ""))
        elif match := _CLONE.fullmatch(line):
            found.checkouts.append((match[3], match[5] or match[2]))
        elif match := _KEY.fullmatch(line):
            found.key = match[1]
        elif match := _REPOSITORY.match(line):
            found.repository = match[1]
    return found


def _package_source(block: Any, url: str | None) -> PackageSource | None:
    for leaf in (each for each in _leaves(block) if isinstance(each, apt_get | yum)):
        for line in _lines(shell_commands(leaf)):
            if match := _REPOSITORY.match(line):
                suite = line[match.end() :].partition('"')[0].strip(" /") if "deb " in line else ""
                return PackageSource(url or match[1], leaf.ospackages, suite)
    return None


def _lines(commands: Any) -> list[str]:
    lines = (line for command in commands if command for line in re.split(r"(?<!\\)\n", command))
    return [line.strip() for line in lines]


def _private(primitive: Any, name: str) -> Any:
    return getattr(primitive, f"_{type(primitive).__name__}__{name}")


def _leaves(tree: Any) -> Iterator[Any]:
    for part in tree:
        is_branch = isinstance(part, bb_instructions) and not isinstance(part, apt_get | yum)
        yield from _leaves(part) if is_branch else [part]


def runtime_leaves(block: Any) -> list[Any] | None:
    """Return the primitives of a block's runtime half, or None if it only gives their text."""
    text = block.runtime() if hasattr(block, "runtime") else ""
    if not len(block.rt):
        return [] if not text else list(_leaves(block)) if text == str(block) else None
    # A block prints the runtime half of the generic block inside it, which keeps the primitives.
    inner = (part.rt for part in block if len(getattr(part, "rt", ())))
    return list(_leaves(next(inner) if isinstance(part, str) else part for part in block.rt))


class UpstreamBlock(Block):
    """Runs an hpccm block's commands. `sources` stand for its downloads and checkouts, in order.

    `repository` and `key` replace those of a block that installs a vendor's packages. A line that
    holds one of `without` is left out, and so is a folder of a search path.
    """

    def __init__(
        self,
        block: Any,
        *,
        sources: Sequence[Source] = (),
        key: Source = UPSTREAM,
        repository: str | None = None,
        build_packages: Packages = NOTHING,
        runtime_packages: Packages = NOTHING,
        without: Sequence[str] = (),
        is_compiled: bool = False,
    ) -> None:
        self._name, self._key, self._without = type(block).__name__, key, without
        self._repository = fetches_of(block).repository, repository
        self._handover: list[Part] = []
        build = self._parts(list(_leaves(block)), sources)
        if is_compiled:
            build = [each for part in build for each in _as_compiled(part)]
        runtime = self._parts(runtime_leaves(block) or [], sources)
        tools = sum((ARCHIVE_TOOLS + source.tools for source in sources), NOTHING)
        # A block's runtime half may install again, where it copies nothing.
        downloads_again = any(map(_works_in_folder, runtime))
        super().__init__(
            _one_install([tools + build_packages + runtime_packages, *build]),
            _one_install([(tools if downloads_again else NOTHING) + runtime_packages, *runtime]),
            self._handover,
        )
        self.package_source = _package_source(block, repository)

    def _parts(self, leaves: Sequence[Any], sources: Sequence[Source]) -> list[Part]:
        self._sources = list(sources)
        self._copied: dict[str, Source] = {}
        parts: list[Part] = []
        for leaf in leaves:
            if isinstance(leaf, apt_get | yum):
                parts += self._packages(leaf)
            elif isinstance(leaf, shell):
                parts += self._run(_lines(leaf.commands))
            elif isinstance(leaf, environment):
                parts += self._variables(_private(leaf, "variables"))
            elif isinstance(leaf, copy):
                parts += self._copy(leaf)
        return parts

    def _packages(self, installer: Any) -> list[Part]:
        lines = _lines(shell_commands(installer))
        own = [line for line in lines if not _PLAIN_INSTALL.match(line)]
        first = [line.split()[-1] for line in own if re.fullmatch(r"yum install -y \S+", line)]
        if len(first) < len(own):
            return [REPOSITORY_TOOLS, *self._run(lines)]
        # These are repositories, such as EPEL, which must be there before the rest is asked for.
        return [*(Run([line]) for line in own), Packages.named(*installer.ospackages)]

    def _run(self, lines: list[str]) -> list[Part]:
        commands: list[str] = []
        files: list[str] = []
        for path, source in self._copied.items():
            fetch, mounted = source.fetch("", "")
            commands += [*fetch, f"cp {mounted} {path}"]
            files += source.files
        self._copied = {}
        rest = [line for line in lines if not any(text in line for text in self._without)]
        while rest:
            line, source = rest.pop(0), UPSTREAM
            if match := _WGET.fullmatch(line):
                source = self._next_source()
                commands += _download(match, source, rest)
            elif match := _CLONE.fullmatch(line):
                source = self._next_source()
                commands += source.unpack("", f"{match[1]}/{match[4]}")
            elif match := _KEY.fullmatch(line):
                source = self._key
                commands += self._trust(match)
            else:
                old, new = self._repository
                commands.append(line.replace(old, new) if old and new else line)
            files += source.files
        uses_folder = any(WORK_DIR in command for command in commands)
        return [Run([*commands, *[CLEAN_UP] * uses_folder], files)] if commands else []

    def _next_source(self) -> Source:
        return self._sources.pop(0) if self._sources else UPSTREAM

    def _trust(self, match: re.Match[str]) -> list[str]:
        commands, path = self._key.fetch(match[1], "key")
        if match[0].startswith("rpm"):
            return [*commands, f"rpm --import {path}"]
        keyring = match[2] or f"/etc/apt/trusted.gpg.d/{self._name}.gpg"  # apt-key is gone.
        return [*commands, f"gpg --homedir {WORK_DIR} --dearmor < {path} > {keyring}"]

    def _variables(self, variables: Mapping[str, str]) -> Iterator[Part]:
        for name, text in sorted(variables.items()):
            value = " ".join(shlex.split(str(text)))
            folders = [each for each in value.split(":") if each != f"${name}"]
            if f"${name}" not in value:
                yield Variable(name, value)
            elif kept := [f for f in folders if not any(text in f for text in self._without)]:
                yield SearchPath(name, kept)

    def _copy(self, primitive: Any) -> Iterator[Part]:
        source, destination = _private(primitive, "src"), _private(primitive, "dest")
        if not _private(primitive, "from"):
            is_archive = bool(self._sources) and self._sources[0].file == source
            self._copied[destination] = self._next_source() if is_archive else Source(file=source)
        elif isinstance(source, str) and source == destination:
            yield Carry(source)
        else:  # A list or a pattern, which the formats read differently.
            staged = f"{_HANDOVER}/{self._name}/{len(self._handover) + 1}"
            paths = source if isinstance(source, str) else " ".join(source)
            is_file = isinstance(source, str) and not destination.endswith("/")
            name = posixpath.basename(destination) if is_file else ""
            self._handover.append(Run([f"mkdir -p {staged}", f"cp -aL {paths} {staged}/{name}"]))
            yield Carry(staged, posixpath.dirname(destination) if is_file else destination)


def _works_in_folder(part: Part) -> TypeGuard[Run]:
    return isinstance(part, Run) and CLEAN_UP in part.commands


def _as_compiled(part: Part) -> list[Part]:
    """All blocks add to one file of the loader's, so each stage that has the prefix does that."""
    if not _works_in_folder(part):
        return [part]
    shared = [command for command in part.commands if "/etc/ld.so.conf.d/" in command]
    own = Compile([command for command in part.commands if command not in shared], part.files)
    return [own, Housekeeping(shared)] if shared else [own]


def _download(match: re.Match[str], source: Source, rest: list[str]) -> list[str]:
    """Replace a download and, if the next command unpacks it into one folder, that command too."""
    url = match[3].replace("\\", "")
    path = match[2] or f"{match[1]}/{posixpath.basename(url)}"
    untar = _UNTAR.fullmatch(rest[0]) if rest else None
    if untar and (top := re.search(rf"{re.escape(untar[1])}/[^/\s]+", "\n".join(rest[1:]))):
        del rest[0]
        return [f"mkdir -p {untar[1]}"] * (untar[1] != WORK_DIR) + source.unpack(url, top[0])
    commands, fetched = source.fetch(url, "download")
    return [*commands, f"mkdir -p {match[1]} && cp {fetched} {path}"]


def _one_install(parts: Sequence[Part]) -> list[Part]:
    """Join lists of packages that follow each other."""
    joined: list[Part] = []
    for part in parts:
        if isinstance(part, Packages) and joined and isinstance(joined[-1], Packages):
            joined[-1] += part
        else:
            joined.append(part)
    return joined
