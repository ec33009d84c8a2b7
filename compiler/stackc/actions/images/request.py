"""What `stackc build` is asked for: its targets in order, and what must be in place first."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TextIO

from stackc.actions.images.engine_options import EngineOptions
from stackc.config.targets import Target
from stackc.diagnostics import Diagnostic, InputError, error
from stackc.formats import FORMATS, Format
from stackc.hashes import digest, short_hash
from stackc.model.image import ImageRef, parse_image
from stackc.model.spec import Spec
from stackc.model.stack import Stack
from stackc.pipeline.materials import Materials, materials_of
from stackc.system.buildx import Builder
from stackc.system.context import Exclusions
from stackc.system.engines import SIF_ENGINES
from stackc.system.files import SCRATCH, write_errors
from stackc.system.images.built import LOG_HEADER
from stackc.system.side_by_side import SideBySide

Key = tuple[str, str]


@dataclass(frozen=True)
class BuildRequest:
    formats: Sequence[Format]
    engine: str | None = None
    push: bool = False
    force: bool = False
    cache: str | None = None  # a folder, or a repository in a registry
    jobs: int = 1
    on: str | None = None  # the scheduler whose jobs build
    secrets: Path | None = None  # a folder with a file for each
    log: Path | None = None
    digests: bool = False  # whether to find them out, which reads each file
    options: EngineOptions = field(default_factory=EngineOptions)

    @property
    def is_forced(self) -> bool:
        """Whether an image is built even if it is up to date."""
        return self.force or self.options.refreshes

    @cached_property
    def cache_folder(self) -> Path | None:
        """A path such as `team/cache` may as well be meant for Docker Hub, unless it exists."""
        text = self.cache or ""
        is_path = text.startswith(("/", ".", "~")) or not {*"/:"} & {*text}
        is_there = not self.cache_repository and os.path.isdir(text)
        return Path(os.path.expanduser(text)).absolute() if text and (is_path or is_there) else None  # noqa: PTH111

    @cached_property
    def cache_repository(self) -> ImageRef | None:
        found = parse_image(self.cache or "")
        return found if found and found.registry and not found.tag and not found.digest else None

    def check(self) -> None:
        """Raises `InputError`."""
        if self.cache is not None and not self.cache_folder and not self.cache_repository:
            message = f"--cache: `{self.cache}` is not a repository in a registry, or a folder"
            fix = "write REGISTRY/NAME without a tag, or a path that starts with / or ./"
            raise InputError([error("usage", message, help=fix)])
        if self.cache_folder and self.cache_folder.exists() and not self.cache_folder.is_dir():
            message = f"--cache: `{self.cache}` is a file"
            raise InputError([error("usage", message, help="name a folder")])
        if self.on and (
            [*self.formats] != ["singularity"] or self.engine not in (None, *SIF_ENGINES)
        ):
            message = f"--on {self.on} builds only SIFs, with Apptainer: it needs no root on a node"
            fix = "pass --format singularity, and no other format or engine"
            raise InputError([error("usage", message, help=fix)])
        if self.on and self.jobs > 1:
            message = f"--jobs is for this machine, and with --on {self.on} the cluster decides"
            raise InputError([error("usage", message, help="leave one of them out")])
        if self.log:
            with self.open_log("") as log:
                # By its header, a log in a copied folder is known to be no input.
                if self.log.is_file() and not log.tell():
                    log.write(LOG_HEADER)

    def check_target(self, stack: Stack, spec: Spec) -> None:
        """Refuse whatever would otherwise fail only after a long build. Raises `InputError`."""
        if self.push and not stack.image.registry:
            message = f"--push has nowhere to go: `{stack.image}` names no registry"
            at, fix = spec.document["image"].location, "write `image: REGISTRY/NAME:TAG`"
            raise InputError([error("usage", message, at, help=fix)])
        if [*self.formats] != ["singularity"] or stack.bootstrap == "base":
            self.check_secrets(stack)
        for format in self.formats:
            if format != "docker":
                writable(file_of(stack, format))

    def check_secrets(self, stack: Stack) -> None:
        for name in stack.contents.secrets:
            if not self.secrets or not os.access(self.secrets / name, os.R_OK):
                at = next(s.location for s in stack.contents.all_steps if name in s.secrets)
                fix = f"pass --secrets FOLDER, with a readable file `{name}` in it"
                raise InputError([error("usage", f"the secret `{name}` is missing", at, help=fix)])

    @contextmanager
    def log_of(self, name: str, *, is_mixed: bool) -> Iterator[TextIO]:
        """Where several engines run at once, `--log` gets each one's output whole, at its end."""
        if not (self.log and is_mixed):
            with self.open_log(name) as log:
                yield log
            return
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape") as own:
            try:
                yield own
            finally:
                own.seek(0)
                with self.open_log(name) as log, write_errors(self.log):
                    shutil.copyfileobj(own, log)

    def open_log(self, name: str) -> TextIO:
        """Raises `InputError`."""
        path = self.log
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                return path.open("a", encoding="utf-8", errors="surrogateescape")
            path = state_folder()
            path.mkdir(parents=True, exist_ok=True)
            descriptor, file = tempfile.mkstemp(".log", f"{name}-", path)
            os.close(descriptor)
            return Path(file).open("a", encoding="utf-8", errors="surrogateescape")
        except OSError as problem:
            message = f"the log cannot be written to {path}: {problem.strerror}"
            raise InputError([error("write-failed", message, help="pass --log FILE")]) from None


def file_of(stack: Stack, format: Format) -> Path:
    return Path(stack.sif if format == "singularity" else stack.sqsh).absolute()


def writable(path: Path) -> Path:
    with write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.is_dir():
            raise IsADirectoryError(0, "it is a folder")
    return path


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "stackc")


@dataclass(frozen=True, eq=False)
class WantedImage:
    """A target that was accepted."""

    target: Target
    stack: Stack

    @property
    def parent(self) -> "WantedImage | None":
        target, stack = self.target.parent, self.stack.parent
        return WantedImage(target, stack) if target and stack else None

    @property
    def key(self) -> Key:
        return self.target.key

    @property
    def title(self) -> str:
        return self.target.title.replace("`", "")

    @property
    def cache_tag(self) -> str:
        """Docker keeps its layers in a registry under this."""
        return digest([self.stack.name, self.stack.host.name if self.stack.host else ""])

    @property
    def unpinned_images(self) -> dict[str, ImageRef]:
        """Those of its images that no digest pins, by their keys in a record."""
        images = (each for each in self.stack.images if not each.digest)
        own = str(self.stack.image)
        return {short_hash(name_of(each), 8): each for each in images if name_of(each) != own}


def name_of(image: ImageRef) -> str:
    return str(image if image.tag or image.digest else replace(image, tag="latest"))


class Batch:
    """`named` are the targets that the call names. Each follows those that it is made from."""

    def __init__(self, request: BuildRequest, named: Sequence[WantedImage]) -> None:
        self.request = request
        self.named: dict[Key, WantedImage] = {}
        self.findings: list[Diagnostic] = []  # the warnings about the images that were built
        self.side_by_side = SideBySide()
        self.builder = Builder(request.options.value("--builder"), lambda: self.scratch)
        self.clean_up = ExitStack()  # for the end of the call
        self._by_key = {each.key: each for each in named}
        self._by_image = {str(each.stack.image): each for each in named}
        self._suppliers: dict[Key, dict[str, WantedImage]] = {}
        self._materials: dict[tuple[Key, bool], Materials] = {}
        for each in named:
            self._place(each)

    @cached_property
    def scratch(self) -> Path:
        """A folder for the whole call. A cluster's nodes see the current one, and not $TMPDIR."""
        where = Path.cwd() if self.request.on else Path(tempfile.gettempdir())
        with write_errors(where):
            folder = tempfile.TemporaryDirectory(f".{SCRATCH}", ".stackc-build-", where, True)
            return Path(self.clean_up.enter_context(folder))

    def own_images(self, wanted: WantedImage) -> list[str]:
        """Return the names of those that a target is made from, and that this call answers for."""
        parent = [str(wanted.parent.stack.image)] if wanted.parent else []
        direct = {
            *map(
                name_of,
                (*wanted.stack.contents.images, wanted.stack.first_image, wanted.stack.last_image),
            )
        }
        return [*parent, *(name for name in self.suppliers(wanted) if name in direct)]

    def _place(self, wanted: WantedImage) -> None:
        if wanted.key in self._suppliers:
            return
        own = self._suppliers[wanted.key] = {}
        for under in wanted.target.chain[:-1]:
            if under.key in self._by_key:
                self._place(self._by_key[under.key])
        for name in map(name_of, wanted.stack.images):
            if supplier := self._by_image.get(name):
                self._place(supplier)
                # One that is not placed by now closes a circle.
                own |= {name: supplier} if supplier.key in self.named else {}
        self.named[wanted.key] = wanted

    def suppliers(self, wanted: WantedImage) -> dict[str, WantedImage]:
        """Return the named targets whose images it uses as a plain base or copies from, by name."""
        return self._suppliers.get(wanted.key, {})

    def needs(self, wanted: WantedImage) -> list[Key]:
        """Return the targets without which it cannot be built."""
        parents = [each.key for each in wanted.target.chain[:-1]]
        return parents + [each.key for each in self.suppliers(wanted).values()]

    def materials(self, wanted: WantedImage, *, follows_links: bool) -> Materials:
        """Raises `InputError`."""
        key, parent = (wanted.key, follows_links), wanted.parent
        if key not in self._materials:
            self._materials[key] = materials_of(
                wanted.target,
                wanted.stack,
                self.materials(parent, follows_links=follows_links) if parent else None,
                exclusions=self._exclusions(wanted.target.spec.path.parent),
                follows_links=follows_links,
            )
        return self._materials[key]

    def _exclusions(self, context: Path) -> Exclusions:
        """The engine runs in `context`, so the paths in its options start from there."""
        request, options = self.request, self.request.options
        stacks = [stack for each in self.named.values() for stack in each.stack.chain]
        secrets = [context / file for file in options.secret_files()]
        closed: list[Path] = []
        if folder := request.secrets:
            secrets += [folder / name for stack in stacks for name in stack.contents.secrets]
            # A folder that holds the spec too cannot be left out, and may hold others' secrets.
            (closed if _real(context).is_relative_to(_real(folder)) else secrets).append(folder)
        secrets += [stack.site.sign.key for stack in stacks if stack.site.sign]
        outputs = [file_of(stack, format) for stack in stacks for format in FORMATS[1:]]
        channels = [each for stack in stacks for each in stack.site.channels.values()]
        places = filter(None, (path for each in channels for path in (each.folder, each.modules)))
        outputs += [path for path in places if not _real(context).is_relative_to(_real(path))]
        outputs += filter(None, [request.log, request.cache_folder])
        outputs += [context / p for p in options.paths("--iidfile", "--logfile", "--metadata-file")]
        ignore_files = [context / path for path in options.paths("--ignorefile")]
        groups = secrets, closed, outputs, ignore_files
        return Exclusions(*({*map(_real, paths)} for paths in groups))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
