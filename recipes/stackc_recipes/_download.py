"""Downloads that are retried, and checked before they are used."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass

from stackc_recipes._parts import WORK_DIR, Packages, input_path
from stackc_recipes._system import with_words

DOWNLOAD_TOOLS = Packages.named("ca-certificates", "wget")
ARCHIVE_TOOLS = DOWNLOAD_TOOLS + Packages(
    apt=["bzip2", "gzip", "tar", "xz-utils"], rpm=["bzip2", "gzip", "tar", "xz"]
)
GIT = Packages.named("ca-certificates", "git")
_TAR = re.compile(r"\.(tar(\.\w+)?|t[bgx]z2?)$")


def retried(command: str) -> str:
    """Return a simple command with five tries."""
    return f"stackc_retry {command}"


def checkout(
    url: str,
    ref: str | None,
    folder: str,
    submodules: bool,
    quote: Callable[[str], str] = shlex.quote,
) -> list[str]:
    """Return the commands that check out a ref in a folder, and stay there."""
    folder, wanted = quote(folder), quote(ref or "HEAD")
    commands = [f"git init -q {folder} && cd {folder}", f"git remote add origin {quote(url)}"]
    if re.fullmatch(r"[0-9a-f]{7,64}", wanted):
        # Not every server hands out a commit by its name, and none by a short one.
        everything = retried("git fetch -q --tags origin")
        fetch = f"{{ git fetch -q --depth 1 origin {wanted} || {everything}; }}"
        if len(wanted) < 40:  # It may as well be a tag or a branch, such as 20240101.
            refs = "'+refs/heads/*:refs/heads/*'"
            fetch = retried(f"git fetch -q --tags --update-head-ok origin {refs}")
        commands += [fetch, f"git checkout -q --detach {wanted}"]
    else:
        fetch = f"git fetch -q --depth 1 origin {wanted}"
        commands += [retried(fetch), "git checkout -q FETCH_HEAD"]
    if submodules:
        commands.append(retried("git submodule update -q --init --recursive"))
    return commands


@dataclass(frozen=True)
class Source:
    """A file from a URL or from the build context, or a `ref` of a `git` repository.

    With none of these, the block's own URL applies. `patches` are files of the build context.
    """

    url: str | None = None
    file: str | None = None
    sha256: str | None = None
    git: str | None = None
    ref: str | None = None
    submodules: bool = True
    patches: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return (self.file, *self.patches) if self.file else self.patches

    @property
    def tools(self) -> Packages:
        """What `unpack` needs beside `ARCHIVE_TOOLS`."""
        names = ["patch"] * bool(self.patches) + ["unzip"] * self._is_zip
        return Packages.named(*names) + (GIT if self.git else Packages())

    @property
    def _is_zip(self) -> bool:
        return (self.file or self.url or "").partition("?")[0].endswith(".zip")

    def fetch(self, default_url: str, name: str) -> tuple[list[str], str]:
        """The commands that get and check the file, and its quoted path afterwards."""
        if not self.file:
            path = f"{WORK_DIR}/{name}"
            return [self.call("stackc_download", path, default_url)], path
        path = shlex.quote(input_path(self.file))
        check = [f"stackc_verify {path} {self.sha256}"] if self.sha256 else []
        return [f"mkdir -p {WORK_DIR}", *check], path

    def call(self, function: str, path: str, default_url: str) -> str:
        """Return the call of a shell function that takes a path, a URL and a checksum."""
        words = [f"{function} {path}", shlex.quote(self.url or default_url), self.sha256]
        return " \\\n    ".join(filter(None, words))

    def unpack(self, default_url: str, folder: str) -> list[str]:
        """Put the patched sources in `folder`, whatever the archive's top folder is named."""
        if self.git:
            commands = checkout(self.git, self.ref, folder, self.submodules)
        else:
            commands = self._extract(default_url, folder)
        for patch in map(input_path, self.patches):
            commands.append(f"patch -p1 --batch --forward -d {folder} -i {shlex.quote(patch)}")
        return commands

    def _extract(self, default_url: str, folder: str) -> list[str]:
        if not self.file and not self._is_zip:
            return [self.call("stackc_sources", folder, default_url)]
        commands, path = self.fetch(default_url, "archive")
        extract, scratch = f"stackc_unpack {folder} {path}", f"{WORK_DIR}/unpacked"
        if self._is_zip:
            extract = f"unzip -q {path} -d {scratch} && mv {scratch}/* {folder}"
        elif self.file and not self.sha256 and not _TAR.search(self.file):  # It may be a folder.
            # A checkout's umask must not reach the result, which other checkouts share.
            copy = f"cp -a {path} {folder} && chmod -R u=rwX,go=rX {folder}"
            extract = f"if [ -d {path} ]; then \\\n    {copy}; \\\n    else {extract}; fi"
        return [*commands, extract]


UPSTREAM = Source()
CLEAN_UP = f"cd / && rm -rf {WORK_DIR}"


def wheel_tools(*, has_pip: bool) -> Packages:
    return DOWNLOAD_TOOLS if has_pip else DOWNLOAD_TOOLS + Packages.named("python3-pip")


def unpack_wheel(
    name: str, requirement: str, platform: str | None, sha256: str | None, prefix: str
) -> list[str]:
    """`platform` is the tag of the file that `sha256` belongs to."""
    options = ["--no-cache-dir", "--no-deps", "--only-binary=:all:", "-d", WORK_DIR]
    options += ["--platform", platform] if platform else []
    return [
        # A base's own constraints would name the base's release.
        "unset PIP_CONSTRAINT",
        with_words("python3 -m pip download", [*options, requirement]),
        f"cd {WORK_DIR}",
        *([f"stackc_verify *.whl {sha256}"] if sha256 else []),
        "python3 -m zipfile -e *.whl .",
        f"mkdir -p {prefix} && mv nvidia/{name}/include nvidia/{name}/lib {prefix}",
    ]
